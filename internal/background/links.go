package background

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"assay/internal/forge"
	"assay/internal/lazy"
	"assay/internal/safetext"
)

const (
	maxLinkedIssues = 2
	// maxLinksTried allows for numbers that turn out to be pull requests.
	maxLinksTried = 4
	maxIssueBytes = 3000
)

func (g *gathering) linkedIssues(ctx context.Context, pr forge.PullRequest) {
	numbers := slices.DeleteFunc(links(pr.Title+"\n"+pr.Description, homeOf(g.reader)), func(n int) bool {
		return n == pr.Number && !g.reader.Traits().NumbersApart
	})
	found := 0
	for _, number := range numbers[:min(len(numbers), maxLinksTried)] {
		issue, err := g.reader.Issue(ctx, number)
		if err != nil {
			g.lacks("a linked issue", err)
		} else if !issue.PullRequest {
			g.add(ctx, fmt.Sprintf("issue %d, by %s", number, issue.Author.Login), issue.Title+"\n\n"+issue.Body, safetext.Clip, maxIssueBytes)
			found++
		}
		if found == maxLinkedIssues {
			return
		}
	}
}

// home is a repository's name, such as "owner/name", and its page without the scheme.
type home struct{ name, page string }

func homeOf(reader Reader) home {
	remote := reader.Remote().URL
	folder := strings.TrimSuffix(remote.Path, ".git")
	return home{name: path.Base(path.Dir(folder)) + "/" + path.Base(folder), page: remote.Host + folder}
}

var (
	// unlinked is where a number is no link: a template's hidden example, or code.
	unlinked = lazy.Regexp("(?s)<!--.*?(?:-->|$)|```.*?(?:```|$)|`[^`\n]*`")
	link     = lazy.Regexp(`(?i)(?:^|[^\w/&#.-])(?P<closes>(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+)?` +
		`(?:(?P<name>[\w.-]+/[\w.-]+)?#|GH-|https?://(?P<page>\S+?)(?:/-)?/issues/)(?P<number>[1-9]\d{0,8})\b`)
)

// Link is a reference to an issue, as it was typed.
type Link struct {
	// Repo is another repository's name or page, and empty for this one.
	Repo   string
	Number int
}

// Numbers lists the number of each link in text, to whichever repository.
func Numbers(text string) (numbers []int) {
	for _, l := range allLinks(text, home{}) {
		numbers = append(numbers, l.Number)
	}
	return numbers
}

// links lists the numbers in the repository that text refers to.
func links(text string, repo home) (numbers []int) {
	for _, l := range allLinks(text, repo) {
		if l.Repo == "" {
			numbers = append(numbers, l.Number)
		}
	}
	return numbers
}

// allLinks lists each issue that text refers to once, those that it closes first.
func allLinks(text string, repo home) []Link {
	const maxMatches = 200
	var closed, mentioned []Link
	for _, match := range link().FindAllStringSubmatch(unlinked().ReplaceAllString(text, " "), maxMatches) {
		closes, name, page := match[1], match[2], match[3]
		var l Link
		l.Number, _ = strconv.Atoi(match[4]) // The pattern allows nine digits.
		if name != "" && !strings.EqualFold(name, repo.name) || page != "" && !strings.EqualFold(page, repo.page) {
			l.Repo = name + page
		}
		if closes != "" {
			closed = append(closed, l)
		} else {
			mentioned = append(mentioned, l)
		}
	}
	var all []Link
	for _, l := range slices.Concat(closed, mentioned) {
		if !slices.Contains(all, l) {
			all = append(all, l)
		}
	}
	return all
}
