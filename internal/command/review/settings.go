package review

import (
	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/report"
)

// proposed is a settings file as a change would leave it.
type proposed string

func (p proposed) ReadFile(string, int64) (string, error) { return string(p), nil }

// checkProposedSettings only tries the change's settings; they govern nothing.
func checkProposedSettings(change *diff.Change, r *report.Report) {
	for _, file := range change.Files {
		if file.Path == config.RepoFile && file.Content == diff.Text && file.Mode != diff.Symlink {
			if _, err := config.LoadRepo(proposed(file.New), "the head"); err != nil {
				r.Note("once merged, this change would stop every review: " + err.Error())
			}
		}
	}
}
