package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"assay/internal/git"
	"assay/internal/report"
	"assay/internal/rule"
)

const maxWorkflows = 500

var workflowRoots = []string{".github", ".gitea", ".forgejo", ".gitlab", ".gitlab-ci.yml"}

// workflow is a file that has been read.
type workflow struct {
	path string
	rule.Standing
}

func (v *visit) workflows(ctx context.Context) []Finding {
	if v.site.Files == nil {
		return []Finding{note("Not checked, because there is no work tree.", "")}
	}
	paths, findings := workflowPaths(v.site.Files)
	var read []workflow
	for _, path := range paths {
		w := workflow{path: path}
		source, err := git.OnDisk{FS: v.site.Files}.ReadFile(path, rule.MaxStandingBytes)
		if err = cmp.Or(err, ctx.Err()); err == nil {
			w.Standing, err = rule.ReadStanding(path, source, v.settings.Repo.Rules)
		}
		if err != nil {
			findings = append(findings, unread(path, err))
		} else {
			read = append(read, w)
		}
	}

	names := checkNames(read, v.settings.Publishing.CheckName)
	for _, w := range read {
		findings = append(findings, w.findings(names)...)
	}
	findings = append(findings, notIncluded(read)...)
	if len(read) > 0 && !slices.ContainsFunc(findings, func(f Finding) bool { return f.Status == Problem }) {
		findings = slices.Insert(findings, 0, ok(fmt.Sprintf("No dangerous wiring was found; files read: %d.", len(read))))
	}
	if slices.ContainsFunc(paths, rule.IsPipeline) {
		findings = append(findings, note("The rules do not know GitLab's pipelines, so only Assay's own job was checked.", ""))
	}
	if !slices.ContainsFunc(read, workflow.runsAssay) {
		findings = append(findings, note("No workflow that was read runs Assay.", "Unless a server reviews this repository, run `assay init`."))
	}
	return findings
}

func unread(path string, err error) Finding {
	return problem("It could not be checked: "+err.Error(), "Make it a valid YAML file of at most 1 MiB, inside the repository.").at(path, 0)
}

func workflowPaths(files fs.FS) (paths []string, findings []Finding) {
	for _, root := range workflowRoots {
		// What goes wrong is a finding, so the walk itself cannot fail.
		_ = fs.WalkDir(files, root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				findings = append(findings, unread(path, err))
			} else if err == nil && !entry.IsDir() && rule.IsStanding(path) {
				paths = append(paths, path)
			}
			if len(paths) > maxWorkflows {
				return fs.SkipAll
			}
			return nil
		})
	}
	if len(paths) > maxWorkflows {
		text := fmt.Sprintf("Only the first %d workflows and actions were checked.", maxWorkflows)
		return paths[:maxWorkflows], append(findings, problem(text, "Remove those that are not in use."))
	}
	return paths, findings
}

// findings lets what is said of Assay's own wiring stand for a rule's finding on the same line.
func (w workflow) findings(checkNames []string) []Finding {
	findings, said := w.wiring(checkNames), map[int]bool{}
	for _, f := range findings {
		said[f.Line] = true
	}
	for _, found := range w.Findings {
		if said[found.Line] {
			continue
		}
		f := note(fmt.Sprintf("%s (%s). %s", found.Title, found.Rule, found.Body), found.Fix)
		if found.Severity == report.Blocker {
			f = problem(f.Text, cmp.Or(f.Fix, "Correct those above, and run this again."))
		}
		findings = append(findings, f.at(w.path, found.Line))
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return a.Line - b.Line })
	if len(w.Waived) > 0 {
		findings = append(findings, note(fmt.Sprintf("Findings that .assay.toml waives: %d.", len(w.Waived)), "").at(w.path, 0))
	}
	return findings
}
