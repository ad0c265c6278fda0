package warrantcmd

import (
	"cmp"
	"fmt"
	"strings"

	"assay/internal/config"
	"assay/internal/warrant/recheck"
)

// maxComment leaves room under GitHub's 65,536 characters.
const maxComment = 60_000

func (a *app) renderer(format string) (func(recheck.Result) error, error) {
	if format == "" && a.json {
		format = "json"
	}
	switch format, err := config.OneOf(cmp.Or(format, "text"), "text", "json", "md"); {
	case err != nil:
		return nil, fmt.Errorf("--format: %w", err)
	case format == "json":
		return a.showRecheckJSON, nil
	case format == "md":
		return a.showRecheckMarkdown, nil
	default:
		return a.showRecheckText, nil
	}
}

func (a *app) showRecheckMarkdown(result recheck.Result) error {
	_, err := fmt.Fprintln(a.Out, result.Markdown(recheck.Style{Limit: maxComment, Mask: a.redact}))
	return err
}

// abbreviate cuts a warrant's id as dorian does.
func abbreviate(id string) string { return fmt.Sprintf("%.23s", cmp.Or(id, "-")) }

const relocated = "RELOCATED"

func rowLabel(claim recheck.Claim) string {
	if claim.Relocated {
		return relocated
	}
	return claim.State.String()
}

func (a *app) showRecheckText(result recheck.Result) error {
	a.line("checked %d candidate claim(s)", len(result.Claims))
	for _, label := range []string{recheck.Broken.String(), recheck.Errored.String(), relocated, recheck.Verified.String()} {
		for _, c := range result.Claims {
			if rowLabel(c) == label {
				row := a.format("%-9s %s %s  %s", []any{label, abbreviate(c.WarrantID), cmp.Or(c.ID, c.Sidecar), c.Detail})
				fmt.Fprintln(a.Out, strings.TrimSpace(row))
			}
		}
	}
	for _, fold := range result.Folds {
		if fold.From != fold.To {
			a.line("fold      %s %s -> %s", abbreviate(fold.WarrantID), fold.From, fold.To)
		}
	}
	recalled := map[string]bool{}
	for _, recall := range result.Recalls {
		recalled[recall.WarrantID] = true
	}
	if len(recalled) > 0 {
		a.line("recalled: %d downstream artifact(s)", len(recalled))
	}
	for _, recall := range result.Recalls {
		a.line("recalled  %s %s  depth=%d", abbreviate(recall.WarrantID), recall.Artifact, recall.Depth)
	}
	for _, c := range result.Claims {
		if c.State == recheck.Broken {
			a.line("note      %s: %s says %q; see %s", c.Artifact, c.ID, c.Text, describePlace(c))
		}
	}
	for _, note := range recheckNotes(result) {
		a.line("note      %s", note)
	}
	return nil
}

func describePlace(c recheck.Claim) string {
	switch where := cmp.Or(c.Where(), c.Sidecar); {
	case c.OnBase:
		return where + " in the base"
	case c.Inherited:
		return where + "; it fails on the base too"
	default:
		return where
	}
}

// recheckNotes adds the alterations to the notes, since dorian's rows have no room for them.
func recheckNotes(result recheck.Result) []string {
	notes := []string{}
	for _, c := range result.Claims {
		if c.Alteration == recheck.Unchanged {
			continue
		}
		note := fmt.Sprintf("%s: %s: %s by this change", c.Artifact, cmp.Or(c.ID, c.Sidecar), c.Altered())
		if result.OnBaseVersion(c) {
			note += "; the verdict is on the base's version"
		}
		notes = append(notes, note)
	}
	for _, note := range result.Notes {
		notes = append(notes, note.String())
	}
	return notes
}

// recheckJSON has dorian's fields, and then Claims.
type recheckJSON struct {
	Broken     [][3]string          `json:"broken"`
	Relocated  [][3]string          `json:"relocated"`
	Errored    [][3]string          `json:"errored"`
	Passed     [][3]string          `json:"passed"`
	Folds      map[string][2]string `json:"folds"`
	Artifacts  map[string]string    `json:"artifacts"`
	Recalled   []recallJSON         `json:"recalled"`
	Notes      []string             `json:"notes"`
	Candidates int                  `json:"candidates"`
	ExitCode   recheck.Exit         `json:"exit_code"`
	Claims     []candidateJSON      `json:"claims"`
}

type recallJSON struct {
	WarrantID string `json:"warrant_id"`
	Artifact  string `json:"artifact_uri"`
	Depth     int    `json:"depth"`
	Via       string `json:"via"`
}

type candidateJSON struct {
	WarrantID   string        `json:"warrant_id"`
	Sidecar     string        `json:"sidecar"`
	ID          string        `json:"id"`
	Text        string        `json:"text"`
	LoadBearing bool          `json:"load_bearing"`
	State       recheck.State `json:"state"`
	Path        string        `json:"path,omitempty"`
	Line        int           `json:"line,omitempty"`
	OnBase      bool          `json:"line_in_base,omitempty"`
	Alteration  string        `json:"alteration"`
	Fields      []string      `json:"fields,omitempty"`
}

func (a *app) showRecheckJSON(result recheck.Result) error {
	out := recheckJSON{
		Folds: map[string][2]string{}, Artifacts: map[string]string{}, Recalled: []recallJSON{}, Claims: []candidateJSON{},
		Notes: recheckNotes(result), Candidates: len(result.Claims), ExitCode: result.Exit,
	}
	rows := func(label string) [][3]string {
		found := [][3]string{}
		for _, c := range result.Claims {
			if rowLabel(c) == label {
				found = append(found, [3]string{c.WarrantID, cmp.Or(c.ID, c.Sidecar), c.Detail})
			}
		}
		return found
	}
	out.Broken, out.Errored = rows(recheck.Broken.String()), rows(recheck.Errored.String())
	out.Relocated, out.Passed = rows(relocated), rows(recheck.Verified.String())
	for _, c := range result.Claims {
		if c.WarrantID != "" {
			out.Artifacts[c.WarrantID] = c.Artifact
		}
		out.Claims = append(out.Claims, candidateJSON{
			c.WarrantID, c.Sidecar, c.ID, c.Text, c.LoadBearing, c.State, c.Place.Path, c.Place.Line, c.OnBase, c.Alteration.String(), c.Fields,
		})
	}
	for _, fold := range result.Folds {
		if fold.From != fold.To {
			out.Folds[fold.WarrantID] = [2]string{fold.From.String(), fold.To.String()}
		}
	}
	for _, recall := range result.Recalls {
		out.Recalled = append(out.Recalled, recallJSON(recall))
	}
	return a.printJSON(out)
}
