package reading

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"assay/internal/background"
	"assay/internal/budget"
	"assay/internal/command"
	"assay/internal/command/commandtest"
	"assay/internal/diff"
	"assay/internal/git/gittest"
	"assay/internal/model/modeltest"
	"assay/internal/report"
	"assay/internal/secret"
	"assay/internal/slash"
)

type said struct {
	Text string `json:"text"`
}

var task = Task[said]{
	Command: slash.Describe, System: "Say what it does.", Closing: "Answer now.",
	Schema: []byte(`{"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"], "additionalProperties": false}`),
}

var fine, broken = modeltest.Reply{Text: `{"text": "fine"}`}, modeltest.Reply{Status: 400, Error: "no"}

func newJob(t *testing.T, replies ...modeltest.Reply) (command.Job, *modeltest.Server) {
	server := modeltest.New(t, modeltest.InTurn(replies...))
	base := gittest.Files{"gone.py": "was_here()\n", "less.py": "keep()\nguard()\n"}
	return commandtest.Job(t, base, gittest.Files{"less.py": "keep()\n", "go.sum": "x\n"}, server), server
}

func begin(t *testing.T, job command.Job) *Session {
	t.Helper()
	job.Change = job.Change.Clone()
	s, err := Begin(t.Context(), job, slash.Describe)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func finish(t *testing.T, s *Session, err error) *report.Report {
	t.Helper()
	r, finishErr := s.Finish()
	if err := errors.Join(err, finishErr); err != nil {
		t.Fatal(err)
	}
	return r
}

func read(t *testing.T, job command.Job, task Task[said]) ([]Part[said], *report.Report) {
	t.Helper()
	s := begin(t, job)
	parts, err := Read(t.Context(), s, task)
	return parts, finish(t, s, err)
}

func wantCoverage(t *testing.T, r *report.Report, want string) {
	t.Helper()
	words := []string{string(r.Verdict)}
	for _, c := range r.Coverage {
		words = append(words, c.Path+":"+string(c.Status))
	}
	if got := strings.Join(words, " "); got != want {
		t.Errorf("got %q, want %q; failures: %q", got, want, r.Failures)
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func TestDeletionsAreRead(t *testing.T) {
	job, server := newJob(t, fine)
	parts, r := read(t, job, task)
	wantCoverage(t, r, "pass go.sum:skipped gone.py:reviewed less.py:reviewed")
	wantIn(t, server.Requests()[0].Prompt, "-was_here()", "-guard()", "Answer now.")
	if len(parts) != 1 || parts[0].Answer.Text != "fine" || len(parts[0].Files) != 2 || r.Command != slash.Describe {
		t.Errorf("got %+v for %q", parts, r.Command)
	}
}

func TestSeveralReadingsCoverEachFileOnce(t *testing.T) {
	only := func(path string) Task[said] {
		narrow := task
		narrow.Wants = func(file *diff.File) bool { return file.Path == path }
		return narrow
	}
	job, _ := newJob(t, fine, broken, fine)
	s := begin(t, job)
	for _, step := range []struct {
		task Task[said]
		want string
	}{
		{only("gone.py"), "pass go.sum:skipped gone.py:reviewed less.py:skipped"},
		{only("less.py"), "incomplete go.sum:skipped gone.py:reviewed less.py:unread"},
		{task, "incomplete go.sum:skipped gone.py:reviewed less.py:unread"},
	} {
		_, err := Read(t.Context(), s, step.task)
		wantCoverage(t, finish(t, s, err), step.want)
	}
}

func TestOnlyAReviewCanDoWithoutAModel(t *testing.T) {
	job, _ := newJob(t, fine)
	job.Model, job.RulesOnly, job.NoModel = nil, true, "set a model"
	_, r := read(t, job, task)
	wantCoverage(t, r, "incomplete go.sum:skipped gone.py:unread less.py:unread")
	wantIn(t, fmt.Sprint(r.Failures), job.NoModel)

	s := begin(t, job)
	_, ok, err := Once(t.Context(), s, task)
	if wantIn(t, fmt.Sprint(finish(t, s, err).Failures), job.NoModel); ok {
		t.Error("got an answer")
	}
}

func TestASessionCountsItsOwnSpendAndPlansWithWhatIsLeft(t *testing.T) {
	costly := fine
	costly.Usage = &modeltest.Usage{Input: 60_000, Output: 10}
	job, server := newJob(t, costly, fine)
	job.Settings.Ceiling = budget.Ceiling{Tokens: 100_000}
	job.Model, job.Deep = commandtest.Client(t, server, job.Settings.Ceiling), true
	var worst []int64
	job.BeforeSpend = func(_ context.Context, c budget.Ceiling) error {
		worst = append(worst, c.Tokens)
		return nil
	}
	deep := task
	deep.Context = true
	_, first := read(t, job, deep)
	_, second := read(t, job, deep)
	if total := job.Model.Usage(); second.Usage.Calls != 1 || first.Usage.InputTokens+second.Usage.InputTokens != total.InputTokens {
		t.Errorf("%+v and %+v do not make %+v", first.Usage, second.Usage, total)
	}
	if !slices.Equal(worst, []int64{100_000, 39_990}) {
		t.Errorf("reserved %v", worst)
	}
}

func TestNoCallIsMadeInADryRunOrAgainstTheHostsWord(t *testing.T) {
	job, server := newJob(t, fine)
	refusal := errors.New("not today")
	job.BeforeSpend = func(context.Context, budget.Ceiling) error { return refusal }
	for dry, want := range map[bool]error{false: refusal, true: nil} {
		job.DryRun = dry
		s := begin(t, job)
		_, readErr := Read(t.Context(), s, task)
		_, ok, onceErr := Once(t.Context(), s, task)
		if !errors.Is(readErr, want) || !errors.Is(onceErr, want) || ok || len(server.Requests()) > 0 || dry && len(s.Report.Preview.Calls) != 2 {
			t.Errorf("dry %v: %v, %v, after %d calls", dry, readErr, onceErr, len(server.Requests()))
		}
	}
}

func TestEveryPromptHoldsWhatTheSettingsAndTheHostAdd(t *testing.T) {
	const key = "a-key-of-the-host"
	job, server := newJob(t, fine)
	job.Secrets = secret.NewScanner(secret.NewMasker(key))
	job.Settings.Commands.Language = "de-DE"
	job.Settings.Commands.Instructions = map[slash.Name]string{slash.Describe: "Be brief. " + key, slash.Review: "Be harsh."}
	job.Equip = func(context.Context) (command.Equipment, error) {
		return command.Equipment{
			Guides:     []command.Guide{{Name: "skill tidy", Text: "Keep it tidy. " + key}},
			Background: []background.Item{{Where: "a log", Text: "3 tests failed"}},
		}, nil
	}
	asking := task
	asking.Blocks = []Block{{"QUESTION", "Why " + key}}
	s := begin(t, job)
	_, readErr := Read(t.Context(), s, asking)
	answer, ok, err := Once(t.Context(), s, asking)
	r := finish(t, s, errors.Join(readErr, err))
	if !ok || answer.Text != "fine" || !slices.Equal(r.Guidance, []string{"skill tidy"}) || r.Usage.Calls != 2 {
		t.Errorf("got %v, and %+v", answer, r)
	}
	for i, request := range server.Requests() {
		wantIn(t, request.System, "Say what it does.", "Be brief.", "de-DE", "Keep it tidy.")
		wantIn(t, request.Prompt, "<<<QUESTION", "<<<BACKGROUND", "3 tests failed")
		if all := request.System + request.Prompt; strings.Contains(all, key) || strings.Contains(all, "harsh") || strings.Contains(all, "<<<DIFF") != (i == 0) {
			t.Errorf("call %d was given:\n%s", i, all)
		}
	}
}

func TestBlocksThatOverflowTheWindowAreAFailure(t *testing.T) {
	job, server := newJob(t, fine)
	job.Settings.Model.ContextTokens = 4096
	long := task
	long.Blocks = []Block{{"PARTS", strings.Repeat("word ", 4000)}}
	s := begin(t, job)
	_, _, err := Once(t.Context(), s, long)
	if wantIn(t, fmt.Sprint(finish(t, s, err).Failures), "ASSAY_CONTEXT_TOKENS"); len(server.Requests()) > 0 {
		t.Error("the prompt was sent")
	}
}

func TestEachPartOfASplitFileGetsItsOwnContext(t *testing.T) {
	var before, after strings.Builder
	for _, name := range []string{"first", "second"} {
		opening := fmt.Sprintf("def %s():\n    only_in_%s()\n%s", name, name, strings.Repeat("    step()\n", 20))
		before.WriteString(opening + "    return 1\n\n")
		after.WriteString(opening + "    return 2\n\n")
	}
	job := commandtest.Job(t, gittest.Files{"a.py": before.String()}, gittest.Files{"a.py": after.String()}, modeltest.New(t, modeltest.InTurn(fine)))
	wide, s := task, begin(t, job)
	wide.Context = true
	file := s.job.Change.Files[0]
	rd, err := prepare(t.Context(), s, wide, []*diff.File{file})
	if err != nil || len(file.Hunks) != 2 {
		t.Fatalf("%d hunks: %v", len(file.Hunks), err)
	}
	rd.extras.contextBytes = contextBytes
	for i, own := range []string{"only_in_first", "only_in_second"} {
		around := rd.surround(t.Context(), group{pieces: []piece{newPiece(file, file.Hunks[i:i+1], partRemark)}})
		if !strings.Contains(around.text, own) || strings.Count(around.text, "only_in_") != 1 {
			t.Errorf("part %d was given:\n%s", i, around.text)
		}
	}
}
