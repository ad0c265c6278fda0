package tool

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"assay/internal/safetext"
)

const (
	maxIssueBodyBytes = 3000
	maxPostBytes      = 1500
	maxThreadBytes    = 10_000
)

type issueArguments struct {
	Number   int
	RepoHint string `json:"repo_hint"`
}

func readIssue() entry {
	return define("read_issue", "Read an issue of this repository, with maintainers' comments.",
		`"number":{"type":"integer"},"repo_hint":{"type":"string","description":"owner/name, if the link has one"}`, []string{"number"}, (*Box).issue)
}

func (b *Box) issue(ctx context.Context, a issueArguments) (string, error) {
	issues := b.options.Issues
	switch {
	case a.Number < 1 || a.Number > math.MaxInt32:
		return "", errors.New("number must be an issue's, from 1")
	case a.RepoHint != "" && !strings.EqualFold(a.RepoHint, issues.Repo()):
		return "", fmt.Errorf("only the issues of %s can be read", issues.Repo())
	}
	thread, err := issues.Read(ctx, a.Number)
	if err != nil {
		return "", err
	}
	body, err := b.mask(ctx, thread.Title+"\n\n"+thread.Body)
	if err != nil {
		return "", err
	}
	state := "closed"
	if thread.Open {
		state = "open"
	}
	text := fmt.Sprintf("#%d (%s), by %s: %s", a.Number, state, thread.Author.Login, safetext.Clip(body, maxIssueBodyBytes))
	left := thread.Comments
	for _, post := range thread.Posts {
		if body, err = b.mask(ctx, post.Body); err != nil {
			return "", err
		}
		longer := fmt.Sprintf("%s\n\nA comment by %s:\n%s", text, post.Author.Login, safetext.Clip(body, maxPostBytes))
		if len(longer) > maxThreadBytes {
			break
		}
		text, left = longer, left-1
	}
	if left > 0 {
		text += fmt.Sprintf("\n\n(comments left out, as too many or not known to be maintainers': %d)", left)
	}
	return text, nil
}
