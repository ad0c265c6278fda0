package setup

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"assay/internal/config"
)

const (
	maxJobFiles     = 500
	maxJobFileBytes = 1 << 20
)

// jobFiles reads the start of each CI file of any forge. It passes over links and special files.
func (t workTree) jobFiles() ([]File, error) {
	names := []string{gitlabFile}
	for _, folder := range append(slices.Clone(workflowFolders), ".gitlab", ".gitlab/ci") {
		if t.checkFolder(folder) != nil {
			continue
		}
		found, _ := fs.Glob(t.root.FS(), folder+"/*.y*ml") // The pattern is sound.
		names = append(names, found...)
	}
	if len(names) > maxJobFiles {
		return nil, &config.Error{Where: "the workflows", Err: fmt.Errorf("there are over %d; copy Assay's from its manual", maxJobFiles)}
	}
	var files []File
	for _, name := range names {
		content, err := t.readStart(name)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, &config.Error{Where: name, Err: err}
		}
		files = append(files, File{Path: name, Content: withoutComments(content)})
	}
	return files, nil
}

func (t workTree) readStart(name string) (string, error) {
	if info, err := t.root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return "", err
	}
	file, err := t.root.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxJobFileBytes))
	return string(content), err
}

func withoutComments(yaml string) string {
	var text strings.Builder
	for line := range strings.Lines(yaml) {
		code, _, _ := strings.Cut(" "+line, " #")
		text.WriteString(strings.TrimSpace(code) + "\n")
	}
	return text.String()
}

// reviewers are the tools that a job may already run, each with what to do about it.
var reviewers = []struct{ name, sign, advice string }{
	{"cora", `python[\d.]* +-m +cora\b|imlach/cora\b`,
		"Remove that job, or each change is reviewed and paid for twice. To keep its variables and its check, put Assay in its step instead (docs/cora.md)."},
	{"PR-Agent", `/pr-agent(?:[@:"'\s]|\.git)|pr_agent\.cli|install +pr[-_]agent`,
		"Remove that job, or both answer each command. To keep its variables, put Assay in its step instead (docs/pr-agent.md)."},
	{"dorian", `/dorian(?:/action)?@|dorian-vwp|\bdorian +(?:revalidate|sync)\b`,
		"Each review rechecks the same warrants, so that job can go. To keep it, put Assay in its step (docs/warrants-in-review.md)."},
	{"Assay", `uses:.*/assay@|\bassay action\b`,
		"If that job reviews too, keep only one of the two."},
}

// neighbours says what to do about the set-ups that are there besides Assay's own files.
func neighbours(jobs, own []File, tracked []string) (notes []string) {
	for _, r := range reviewers {
		sign := regexp.MustCompile(`(?i)` + r.sign)
		for _, job := range jobs {
			isOwn := r.name == "Assay" && slices.ContainsFunc(own, func(f File) bool { return f.Path == job.Path })
			if !isOwn && sign.MatchString(job.Content) {
				notes = append(notes, fmt.Sprintf("%q runs %s. %s", job.Path, r.name, r.advice))
			}
		}
	}
	isSidecar := func(name string) bool { return path.Ext(name) == ".warrant" }
	if i := slices.IndexFunc(tracked, isSidecar); i >= 0 {
		notes = append(notes, fmt.Sprintf(
			"Warrants such as %q work as they are, dorian's included: each review rechecks those that its change touches.", tracked[i]))
	}
	return notes
}
