package seal

import (
	"fmt"
	"io/fs"
	"regexp"

	"assay/internal/warrant"
)

// The first files have dorian's names, so its scripts still work and its users get no second set.
const (
	StarterClaims   = "claims.json"
	StarterNote     = "dorian-change-note.md"
	StarterWorkflow = ".github/workflows/dorian.yml"
	StarterCommand  = "assay warrant verify " + StarterNote + " --claims " + StarterClaims
)

// File is something to write, named from the top of the repository.
type File struct{ Path, Content string }

const starterNote = `# Change note

- %s

Each line above has a claim in ` + "`" + StarterClaims + "`" + `, with a checker that can show it false.
Replace the example with what your change relies on, then seal it:

    ` + StarterCommand + "\n"

const starterWorkflow = `name: Warrants

on: pull_request

permissions: {}

concurrency:
  group: warrants-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  recheck:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      pull-requests: write
      checks: write
    steps:
      - uses: OWNER/assay@COMMIT # fill in
        with:
          warrants_only: true
`

// Starter returns a note, a claim of it that holds now, and a workflow.
func (r *Repo) Starter() []File {
	claim := r.starterClaim()
	return []File{
		{StarterClaims, string(warrant.MarshalClaims([]warrant.Claim{claim}))},
		{StarterNote, fmt.Sprintf(starterNote, claim.Text)},
		{StarterWorkflow, starterWorkflow},
	}
}

func (r *Repo) starterClaim() warrant.Claim {
	fact := func(id, text, program string) warrant.Claim {
		return warrant.Claim{ID: id, Text: text, Kind: warrant.Fact, Checkers: []warrant.Checker{warrant.NewChecker("C3", program)}}
	}
	var file struct{ Project struct{ Name string } }
	if err := r.readPyproject(&file); err == nil && regexp.MustCompile(`^[\w.-]+$`).MatchString(file.Project.Name) {
		name := file.Project.Name
		return fact("package-name", "The package is called "+name+".", fmt.Sprintf("config-value:%s:project.name:%q", pyproject, name))
	}
	present := StarterNote
	for _, name := range []string{"README.md", "README.rst", "README", "LICENSE", "LICENSE.md"} {
		if info, err := fs.Stat(r.Files, name); err == nil && info.Mode().IsRegular() {
			present = name
			break
		}
	}
	return fact("file-present", "The repository has a file called "+present+".", "path:"+present)
}
