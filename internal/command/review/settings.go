package review

import (
	"fmt"
	"io/fs"

	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/report"
)

// proposed is a commit that holds nothing but one file, as a change would leave it.
type proposed struct{ file *diff.File }

func (p proposed) ReadFile(name string, limit int64) (string, error) {
	switch {
	case name != p.file.Path:
		return "", fs.ErrNotExist
	case int64(len(p.file.New)) > limit:
		return "", fmt.Errorf("it is over %d bytes", limit)
	}
	return p.file.New, nil
}

// checkProposedSettings only tries the change's settings; they govern nothing.
func checkProposedSettings(change *diff.Change, r *report.Report) {
	for _, file := range change.Files {
		if (file.Path == config.RepoFile || file.Path == config.PRAgentFile) && file.Content == diff.Text && file.Mode != diff.Symlink {
			if _, err := config.LoadRepo(proposed{file}, "the head"); err != nil {
				r.Note("once merged, this change would stop every review: " + err.Error())
			}
		}
	}
}
