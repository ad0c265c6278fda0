package patch

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"assay/internal/config"
	"assay/internal/lazy"
	"assay/internal/safetext"
	"assay/internal/secret"
)

const (
	maxPathBytes = 500
	maxLinkHops  = 8
)

// CleanPath gives a path as git spells it, and refuses one that leaves the repository or
// cannot be shown as it is.
func CleanPath(name string) (string, error) {
	clean := path.Clean(name)
	switch {
	case len(name) > maxPathBytes:
		return "", fmt.Errorf("a path is over %d bytes", maxPathBytes)
	case safetext.TerminalLine(name) != name || strings.ContainsAny(name, "\\`") || strings.Contains(name, "<!--") || strings.Contains(name, secret.Placeholder):
		return "", errors.New("a path cannot be shown as it is")
	case clean == "." || !fs.ValidPath(clean):
		return "", fmt.Errorf("`%s` is not inside the repository", name)
	}
	return clean, nil
}

// offLimits are patterns for any one part of a folded path, so a folder stands for all
// that it holds, at any depth.
var offLimits = []struct {
	what     string
	patterns []string
}{
	{"CI configuration", strings.Fields(`
		.github .gitlab* .gitea .forgejo .circleci .buildkite .woodpecker* .drone* .travis* .cirrus* .semaphore .teamcity
		.tekton .harness .prow* .zuul* zuul.d zuul.y*ml .builds .build.yml .ci .ci-operator.yaml .jenkins .evergreen* .taskcluster.yml
		.azure-pipelines* .azuredevops .pipelines .vsts-ci* azure-pipelines* bitbucket-pipelines.y*ml bamboo-specs *.gitlab-ci.y*ml
		jenkinsfile* *.jenkinsfile action.y*ml appveyor.y*ml .appveyor.y*ml cloudbuild*.y*ml cloudbuild*.json buildspec*.y*ml buildkite.y*ml
		codefresh.y*ml codemagic.y*ml bitrise.y*ml wercker.yml .readthedocs.y*ml .pre-commit-*.y*ml .mergify* .husky .lefthook* lefthook.y*ml`)},
	{"git's own configuration", []string{".git*", "git~[0-9]", ".lfsconfig"}},
	{"a list of code owners", []string{"codeowners"}},
	{"a reviewer's settings", []string{".assay*", ".pr_agent*", ".pr-agent*", "pr_agent.toml"}},
	{"a warrant", []string{"*.warrant", "claims.json", "*.claims.json"}},
	{"guidance for reviews", []string{"skill.md"}},
}

// fold spells a path as the most forgiving file system would read it.
func fold(name string) string {
	parts := strings.Split(cases.Fold().String(norm.NFKC.String(name)), "/")
	for i, part := range parts {
		part, _, _ = strings.Cut(part, ":")
		parts[i] = strings.TrimRight(part, ". ")
	}
	return strings.Join(parts, "/")
}

// protected says what a clean path is, if no patch may touch it.
func protected(repo config.Repo, name string) string {
	folded := fold(name)
	for _, class := range offLimits {
		for part := range strings.SplitSeq(folded, "/") {
			if slices.ContainsFunc(class.patterns, func(pattern string) bool {
				matched, err := path.Match(pattern, part)
				return matched || err != nil
			}) {
				return class.what
			}
		}
	}
	if repo.Steers(name) || repo.Steers(folded) {
		return "guidance for reviews"
	}
	return ""
}

// protectedByLink finds a path that a protected symlink leads to, from the root or from a
// folder above the path, as when CLAUDE.md is a link to a page of the manual.
func protectedByLink(head fs.FS, repo config.Repo, name string) (what string, err error) {
	for folder := name; folder != "."; {
		folder = path.Dir(folder)
		entries, err := fs.ReadDir(head, folder)
		if err != nil {
			return "", err
		}
		for _, entry := range entries {
			if entry.Type() != fs.ModeSymlink {
				continue
			}
			link := path.Join(folder, entry.Name())
			if what = protected(repo, link); what == "" {
				continue
			}
			if leads, err := leadsTo(head, link, name); leads || err != nil {
				return what, err
			}
		}
	}
	return "", nil
}

func leadsTo(head fs.FS, link, name string) (bool, error) {
	for range maxLinkHops {
		target, err := fs.ReadLink(head, link)
		if errors.Is(err, fs.ErrInvalid) || errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return false, err
		}
		if link = path.Join(path.Dir(link), target); strings.HasPrefix(fold(name)+"/", fold(link)+"/") {
			return true, nil
		}
	}
	return false, nil
}

// NewChangelog is the one file that a patch may create.
const NewChangelog = "CHANGELOG.md"

var changelogPath = lazy.Regexp(`(?i)\A(?:docs?/)?(?:change-?log|changes|history|news|release[-_]?notes)(?:\.(?:md|markdown|rst|txt|adoc))?\z`)

// IsChangelog reports whether a clean path is a changelog's.
func IsChangelog(name string) bool { return changelogPath().MatchString(name) }
