// Package doctor looks over a set-up, and gives each problem with its fix. It writes to no forge or repository.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"assay/internal/config"
	"assay/internal/forge/all"
	"assay/internal/git"
	"assay/internal/run"
	"assay/internal/safetext"
	"assay/internal/secret"
)

// Status says whether a finding needs action.
type Status string

// The statuses. A note is worth knowing, or is something that could not be tried.
const (
	OK      Status = "ok"
	Note    Status = "note"
	Problem Status = "problem"
)

// Finding is one thing that a check saw.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Path   string `json:"path,omitempty"`
	Line   int    `json:"line,omitempty"`
	Text   string `json:"text"`
	Fix    string `json:"fix,omitempty"`
}

func ok(text string) Finding           { return Finding{Status: OK, Text: text} }
func note(text, fix string) Finding    { return Finding{Status: Note, Text: text, Fix: fix} }
func problem(text, fix string) Finding { return Finding{Status: Problem, Text: text, Fix: fix} }

func (f Finding) at(path string, line int) Finding {
	f.Path, f.Line = path, line
	return f
}

// Report is all that the checks saw, masked.
type Report struct {
	Schema   int       `json:"schema"`
	Problems int       `json:"problems"`
	Findings []Finding `json:"findings"`
}

// Options say what to look over.
type Options struct {
	// Runner needs its Masker and Warn even when HostErr says why it has no Host.
	Runner  run.Runner
	HostErr error
	// Dir is empty for the current folder, and Address nil for its remote.
	Dir     string
	Address *all.RepositoryAddress
}

// visit holds what the checks have learnt so far.
type visit struct {
	Options
	site Site
	// settings are the host's alone where the repository's are wrong.
	settings config.Settings
	// unsettled is set when not even those will do for a model's call.
	unsettled bool
}

var checks = []struct {
	name      string
	run       func(*visit, context.Context) []Finding
	needsHost bool
}{
	{"git", (*visit).git, false},
	{"settings", (*visit).readSettings, false},
	{"token", (*visit).token, true},
	{"model", (*visit).model, true},
	{"sandbox", (*visit).sandbox, true},
	{"workflows", (*visit).workflows, false},
}

// Examine runs every check. Its only error is the context's.
func Examine(ctx context.Context, options Options) (Report, error) {
	v, report := &visit{Options: options}, Report{Schema: 1}
	for _, c := range checks {
		findings := []Finding{note("Not checked, because the host's settings are wrong.", "")}
		if v.HostErr == nil || !c.needsHost {
			findings = c.run(v, ctx)
		}
		for _, f := range findings {
			if f.Check = c.name; f.Status == Problem {
				report.Problems++
			}
			report.Findings = append(report.Findings, f)
		}
	}
	scanner := secret.NewScanner(v.Runner.Masker)
	for i := range report.Findings {
		f := &report.Findings[i]
		for _, text := range []*string{&f.Path, &f.Text, &f.Fix} {
			var err error
			if *text, err = scanner.Redact(ctx, *text); err != nil {
				*text = secret.Placeholder
			}
		}
	}
	return report, ctx.Err()
}

func (v *visit) git(ctx context.Context) []Finding {
	version, err := git.Version(ctx)
	if err != nil {
		return []Finding{problem(err.Error(), "Put git 2.32 or later on PATH.")}
	}
	findings := []Finding{ok("git " + version)}
	if v.site, err = OpenSite(ctx, v.Dir); err != nil {
		f := problem(err.Error(), "Run this in a checkout, or name one with -C DIR.")
		if v.Dir == "" && v.Address != nil { // A server's host has no checkout.
			f.Status = Note
		}
		findings = append(findings, f)
	}
	return findings
}

func (v *visit) readSettings(context.Context) (findings []Finding) {
	wrong := func(err error) {
		fix := "Correct that setting."
		if setting, known := errors.AsType[*config.Error](err); known {
			fix = "Correct " + setting.Where + "."
		}
		findings = append(findings, problem(err.Error(), fix))
	}
	repo, err := v.site.Settings()
	if err != nil {
		wrong(err)
	}
	if v.HostErr != nil {
		wrong(v.HostErr)
		defaults, _ := config.LoadHost("", nil, nil) // With nothing given, nothing can be wrong.
		v.settings = config.Settings{Host: defaults, Repo: repo}
		return findings
	}

	host := v.Runner.Host
	if err := all.CheckCredentials(host); err != nil {
		wrong(err)
	}
	if v.settings, err = config.Combine(host, repo); err != nil {
		wrong(err)
		v.settings, v.unsettled = config.Settings{Host: host, Repo: repo}, true
	}
	if host.Gate.Off {
		findings = append(findings, problem(gateOff, "Remove enforce_gate from the host's settings, and list whom you trust in allowed_authors."))
	}
	if len(findings) == 0 {
		findings = append(findings, ok("The host's settings, and any in the work tree, are valid."))
	}
	for _, text := range slices.Concat(host.Warnings, v.settings.Notes) {
		findings = append(findings, note(text, ""))
	}
	return findings
}

const gateOff = "The gate is off, so anyone who can open a pull request can spend the model's budget."

// WriteText gives a line for each finding, and one for its fix.
func (r Report) WriteText(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, f := range r.Findings {
		place := f.Path
		if f.Line > 0 {
			place += fmt.Sprint(":", f.Line)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", f.Status, f.Check, safetext.TerminalLine(strings.TrimPrefix(place+": "+f.Text, ": ")))
		if f.Fix != "" {
			fmt.Fprintf(table, "\t\tFix: %s\n", safetext.TerminalLine(f.Fix))
		}
	}
	switch r.Problems {
	case 0:
		fmt.Fprintln(table, "\nNo problem found.")
	case 1:
		fmt.Fprintln(table, "\n1 problem.")
	default:
		fmt.Fprintf(table, "\n%d problems.\n", r.Problems)
	}
	return table.Flush()
}
