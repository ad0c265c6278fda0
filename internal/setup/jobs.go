package setup

import (
	"embed"
	"fmt"
	"slices"
	"strings"
)

// The pages in docs show these templates, without the lines that are marked report-only.
//
//go:embed templates
var templates embed.FS

const (
	fillIn = " # fill in"

	gitlabFile     = ".gitlab-ci.yml"
	gitlabIncluded = ".gitlab/assay.yml"
)

func template(name string) string {
	content, _ := templates.ReadFile("templates/" + name) // The tests read each one.
	return strings.ReplaceAll(string(content), "\r\n", "\n")
}

// workflowFolders are in the order in which Forgejo looks for them, and Gitea from the second.
// Each reads only the first that it finds.
var workflowFolders = []string{".forgejo/workflows", ".gitea/workflows", ".github/workflows"}

// jobs chooses the forge's files, given those that it already has.
func (p *Plan) jobs(tree workTree, existing []File, address string) []File {
	file := func(path, name string) File {
		content := template(name)
		if address != "" {
			content = strings.ReplaceAll(content, p.Forge.addressForm().placeholder+fillIn, address)
		}
		return File{Path: path, Content: content}
	}
	switch p.Forge {
	case GitHub:
		return []File{file(".github/workflows/assay.yml", "github.yml"), file(".github/workflows/assay-forks.yml", "github-forks.yml")}
	case GitLab:
		runsAssay := func(f File) bool { return f.Path == gitlabFile && strings.Contains(f.Content, "assay action") }
		if tree.has(gitlabFile) && !slices.ContainsFunc(existing, runsAssay) {
			return []File{file(gitlabIncluded, "gitlab.yml")}
		}
		return []File{file(gitlabFile, "gitlab.yml")}
	default:
		folders := workflowFolders
		if p.Forge == Gitea {
			folders = folders[1:]
		}
		inUse := max(0, slices.IndexFunc(folders, tree.has))
		if inUse > 0 {
			p.Notes = append(p.Notes, fmt.Sprintf("The workflow belongs in %s: a new %s would turn off the workflows there.", folders[inUse], folders[0]))
		}
		return []File{file(folders[inUse]+"/assay.yml", "gitea.yml")}
	}
}

// nextSteps are none when no job is new.
func (p Plan) nextSteps(unfilled bool) (steps []string) {
	var written []string
	for _, file := range p.Files {
		if !file.Exists {
			written = append(written, file.Path)
		}
	}
	if len(written) == 0 {
		return nil
	}
	if unfilled {
		steps = append(steps, fmt.Sprintf("In %s, complete the line marked `fill in`. It takes %s.", strings.Join(written, " and "), p.Forge.addressForm().want))
	}
	blocking := "require the check `Assay`, never the job"
	switch p.Forge {
	case GitHub:
		steps = append(steps, "In the repository's Actions settings, add the variables MODEL and MODEL_URL, and the secret MODEL_KEY.")
	case GitLab:
		steps, blocking = append(steps, gitlabSteps(written[0])...), `turn on "Pipelines must succeed"`
	default:
		steps = append(steps,
			"If strangers can open pull requests here, stop and use `assay serve`: Actions may not keep secrets from them (docs/gitea.md).",
			"Give a bot's account admin rights here, and a token with write:repository, write:issue and read:user.",
			"In the repository's Actions settings, add the variables MODEL and MODEL_URL, and the secrets MODEL_KEY and BOT_TOKEN.")
	}
	return append(steps,
		"Run `assay doctor`, then commit the files to the default branch.",
		"For now Assay only reports. To have it block a merge, delete each line marked `report-only` and "+blocking+".")
}

func gitlabSteps(written string) (steps []string) {
	if written == gitlabIncluded {
		steps = []string{
			"Add this line to " + gitlabFile + ", or its entry to the list that is there (to vouch for forks too, see docs/setup.md):\n" +
				"include: [{ local: " + gitlabIncluded + " }]",
			"See that your stages include `test`, and that your tests run in merge request pipelines. Else Assay's job alone decides a merge.",
		}
	}
	return append(steps,
		"In the CI/CD settings, add the variables ASSAY_MODEL and ASSAY_MODEL_URL, and the masked ASSAY_MODEL_KEY and GITLAB_TOKEN (scope api, role Developer).",
		"Allow no one to use pipeline variables, and set ci_allow_fork_pipelines_to_run_in_parent_project to false (docs/gitlab.md).")
}
