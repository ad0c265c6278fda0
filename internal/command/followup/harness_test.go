package followup

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"assay/internal/budget"
	"assay/internal/command"
	"assay/internal/config"
	"assay/internal/diff"
	"assay/internal/model"
	"assay/internal/model/modeltest"
	"assay/internal/model/openai"
	"assay/internal/report"
	"assay/internal/secret"
	"assay/internal/state"
)

// tree is a commit's files.
type tree map[string]string

func (c tree) ReadFile(name string, _ int64) (string, error) {
	switch text, found := c[name]; {
	case text == unreadable:
		return "", fs.ErrInvalid
	case found:
		return text, nil
	default:
		return "", fs.ErrNotExist
	}
}

const unreadable = "\x00"

func (tree) Prefetch(context.Context, []string) error { return nil }

func (tree) Marked(context.Context, string, []string) (map[string]bool, error) { return nil, nil }

// changed gives a file one hunk, from its first difference to its last.
func changed(path, before, after string) *diff.File {
	old, now := diff.SplitLines(before), diff.SplitLines(after)
	same, tail := 0, 0
	for same < min(len(old), len(now)) && old[same] == now[same] {
		same++
	}
	for tail < min(len(old), len(now))-same && old[len(old)-1-tail] == now[len(now)-1-tail] {
		tail++
	}
	var lines []diff.Line
	for i := max(same-3, 0); i < same; i++ {
		lines = append(lines, diff.Line{Op: diff.Keep, Old: i + 1, New: i + 1, Text: old[i]})
	}
	for i := same; i < len(old)-tail; i++ {
		lines = append(lines, diff.Line{Op: diff.Remove, Old: i + 1, Text: old[i]})
	}
	for i := same; i < len(now)-tail; i++ {
		lines = append(lines, diff.Line{Op: diff.Add, New: i + 1, Text: now[i]})
	}
	for i := tail; i > max(tail-3, 0); i-- {
		lines = append(lines, diff.Line{Op: diff.Keep, Old: len(old) - i + 1, New: len(now) - i + 1, Text: old[len(old)-i]})
	}
	file := &diff.File{
		Path: path, OldPath: path, Kind: diff.Modified, OldMode: diff.Regular, Mode: diff.Regular,
		Content: diff.Text, Old: before, New: after, Hunks: []diff.Hunk{{Lines: lines}},
	}
	if before == "" {
		file.OldPath, file.Kind, file.OldMode = "", diff.Added, diff.Absent
	}
	return file
}

type claim struct {
	Path     string            `json:"path"`
	Quote    string            `json:"quote"`
	Severity string            `json:"severity"`
	Title    string            `json:"title"`
	Body     string            `json:"body"`
	Evidence []report.Evidence `json:"evidence,omitempty"`
}

// pull is a pull request whose reviews share a memory, by way of a comment.
type pull struct {
	t          *testing.T
	base, head tree
	server     *modeltest.Server
	comment    string

	// finds, says and sees are the model's answers in the next run alone. With no sees, a look fails.
	finds []claim
	says  []map[string]string
	sees  *judgement
	// adjust changes every later job.
	adjust func(*command.Job, *Options)

	reads, looks []modeltest.Request
	last         Result
}

var (
	key     = state.NewKey("a secret of the host's", "owner/repo")
	askedID = regexp.MustCompile(`(?m)^Finding (\w+),`)
)

func newPull(t *testing.T, base, head tree) *pull {
	p := &pull{t: t, base: base, head: head, adjust: func(*command.Job, *Options) {}}
	p.server = modeltest.New(t, func(r modeltest.Request) modeltest.Reply {
		answer := map[string]any{"summary": fmt.Sprint("Account ", len(p.server.Requests())), "findings": append([]claim{}, p.finds...), "claims": p.says}
		if r.System == systemPrompt && p.sees != nil {
			var judgements []judgement
			for _, id := range askedID.FindAllStringSubmatch(r.Prompt, -1) {
				judgements = append(judgements, judgement{id[1], "It is so.", p.sees.Quote, p.sees.Status})
			}
			answer = map[string]any{"findings": judgements}
		}
		text, _ := json.Marshal(answer)
		return modeltest.Reply{Text: string(text)}
	})
	return p
}

func must[T any](t *testing.T) func(T, error) T {
	return func(value T, err error) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func (p *pull) run(dismiss ...string) *pull {
	t := p.t
	t.Helper()
	job := command.Job{Change: &diff.Change{}, Policy: p.base, Secrets: secret.NewScanner(secret.NewMasker())}
	for _, path := range slices.Sorted(maps.Keys(p.head)) {
		if p.head[path] != p.base[path] {
			job.Change.Files = append(job.Change.Files, changed(path, p.base[path], p.head[path]))
		}
	}
	job.Settings = config.Settings{Host: must[config.Host](t)(config.LoadHost("", nil, nil)), Repo: must[config.Repo](t)(config.LoadRepo(p.base, "main"))}
	job.Settings.Model.Parallel = 1
	opts := Options{Digest: key.Digester(1), Redact: func(text string) string { return must[string](t)(job.Secrets.Redact(t.Context(), text)) }}
	if p.comment != "" {
		opts.Memory = must[state.State](t)(key.Open(1, p.comment)).Memory
	}
	if opts.Dismissal = (&Dismissal{IDs: dismiss, By: "maintainer"}); dismiss == nil {
		provider := openai.New(openai.Options{BaseURL: must[*url.URL](t)(url.Parse(p.server.URL)), Model: "first"})
		opts.Dismissal, job.Model = nil, model.NewClient(model.Options{
			Routes: []model.Route{{Name: "first", Provider: provider}}, Budget: budget.New(job.Settings.Ceiling), Timeout: time.Minute,
		})
	}
	p.adjust(&job, &opts)

	before := len(p.server.Requests())
	p.last = must[Result](t)(Run(t.Context(), job, opts))
	sealed, err := key.Seal(1, state.State{Memory: p.last.Memory})
	if err != nil {
		t.Fatal(err)
	}
	p.comment, p.finds, p.says, p.sees, p.reads, p.looks = sealed.String(), nil, nil, nil, nil, nil
	for _, r := range p.server.Requests()[before:] {
		if r.System == systemPrompt {
			p.looks = append(p.looks, r)
		} else {
			p.reads = append(p.reads, r)
		}
	}
	if calls := p.last.Report.Usage.Calls; calls != len(p.reads)+len(p.looks) {
		t.Errorf("the usage counts %d calls", calls)
	}
	return p
}

// gives checks the calls, the verdict, and where the findings are.
func (p *pull) gives(want string) *pull {
	p.t.Helper()
	r := p.last.Report
	words := []string{fmt.Sprintf("%d+%d %s", len(p.reads), len(p.looks), r.Verdict)}
	for _, f := range r.Findings {
		words = append(words, fmt.Sprintf("%s%s:%d", f.Path, f.Where, f.Line))
	}
	for _, f := range r.Resolved {
		words = append(words, "["+strings.Fields(f.Reason)[0]+"]")
		if dismissed := strings.HasPrefix(f.Reason, "dismissed"); dismissed != (f.Standing == report.Dismissed) || dismissed == (f.Standing == report.Fixed) {
			p.t.Errorf("%q has the standing %q", f.Reason, f.Standing)
		}
	}
	if got := strings.Join(words, " "); got != want {
		p.t.Fatalf("got %q, want %q; failures: %q", got, want, r.Failures)
	}
	return p
}

func (p *pull) id() string { return p.last.Report.Findings[0].ID }
