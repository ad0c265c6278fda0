package followup

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"assay/internal/budget"
	"assay/internal/check"
	"assay/internal/check/all"
	"assay/internal/command"
	"assay/internal/diff"
	"assay/internal/model"
	"assay/internal/model/modeltest"
	"assay/internal/model/openai"
	"assay/internal/report"
	"assay/internal/slash"
	"assay/internal/state"
)

const (
	risky     = "    return total / count"
	guard     = "    if not count: return 0"
	rewritten = "    return total / max(count, 1)"
	opening   = "def mean(values):\n    total, count = sum(values), len(values)\n"
	closing   = "\ndef other():\n    pass\n"
)

func calc(lines ...string) string { return opening + strings.Join(lines, "\n") + "\n" + closing }

func blocker(quote, title string) []claim {
	return []claim{{Path: "calc.py", Quote: quote, Severity: "blocker", Title: title, Body: "It can fail."}}
}

// flagged has had one review, which found a blocker.
func flagged(t *testing.T) *pull {
	p := newPull(t, tree{}, tree{"calc.py": calc(risky), "notes.txt": "One.\n"})
	p.finds = blocker(risky, "Divides by zero")
	return p.run().gives("1+0 changes calc.py:3")
}

func TestOnlyALookThatQuotesNewCodeResolves(t *testing.T) {
	for name, c := range map[string]struct {
		code        string
		sees        *judgement
		want, rerun string
	}{
		"a guard":              {calc(guard, risky), &judgement{Status: "fixed", Quote: guard}, "1+1 pass [fixed]", "0+0 pass [fixed]"},
		"a rewrite":            {calc(rewritten), &judgement{Status: "fixed", Quote: rewritten}, "1+1 pass [fixed]", "0+0 pass [fixed]"},
		"a quote of old code":  {calc(guard, risky), &judgement{Status: "fixed", Quote: risky}, "1+1 changes calc.py:4", "0+0 changes calc.py:4"},
		"an invented quote":    {calc(rewritten), &judgement{Status: "fixed", Quote: guard}, "1+1 changes calc.py:0", "0+0 changes calc.py:0"},
		"no quote":             {calc(rewritten), &judgement{Status: "fixed", Quote: " \n"}, "1+1 changes calc.py:0", "0+0 changes calc.py:0"},
		"doubt":                {calc(guard, risky), &judgement{Status: "unsure", Quote: guard}, "1+1 changes calc.py:4", "0+0 changes calc.py:4"},
		"reworded, not fixed":  {calc(guard, rewritten), &judgement{Status: "open", Quote: rewritten}, "1+1 changes calc.py:4", "0+0 changes calc.py:4"},
		"a failed look":        {calc(rewritten), nil, "1+1 changes calc.py:0", "0+1 changes calc.py:0"},
		"a twin of a lost one": {calc(rewritten) + "\n\n\n" + risky + "\n", nil, "1+1 changes calc.py:0", "0+1 changes calc.py:0"},
	} {
		t.Run(name, func(t *testing.T) {
			p := flagged(t)
			id := p.id()
			p.head["calc.py"], p.sees = c.code, c.sees
			if p.run().gives(c.want); p.last.Report.Complete() != (c.sees != nil) {
				t.Errorf("failures: %q", p.last.Report.Failures)
			}
			if fixed := strings.HasSuffix(c.want, "]"); fixed != slices.Equal(p.last.Closed, []string{id}) || !fixed && p.id() != id {
				t.Errorf("%s became %+v", id, p.last)
			}
			if p.run().gives(c.rerun); p.last.Closed != nil {
				t.Errorf("closed again: %q", p.last.Closed)
			}
		})
	}
}

func TestAFindingOutlivesSilenceRewordingAndRenames(t *testing.T) {
	p := flagged(t)
	id := p.id()
	p.head["notes.txt"] = "Two.\n"
	if p.run().gives("1+0 changes calc.py:3"); strings.Contains(p.reads[0].Prompt, "+"+risky) || p.last.Report.Summary != "Account 1" {
		t.Errorf("%q, after reading:\n%s", p.last.Report.Summary, p.reads[0].Prompt)
	}

	p.head["calc.py"], p.finds = "import os\n"+calc(risky), blocker("total / count", "Other words")
	p.run().gives("1+0 changes calc.py:4")

	p.head, p.sees = tree{"stats.py": calc(risky + " + 0")}, &judgement{Status: "open", Quote: risky}
	if p.run().gives("1+1 changes stats.py:3"); p.id() != id {
		t.Errorf("%s became %s", id, p.id())
	}

	reviewed := p.head
	p.head = tree{"notes.txt": "Three.\n"}
	p.run().gives("1+0 pass [the]")
	p.head = reviewed
	p.run().gives("1+0 changes stats.py:3")
}

func TestTwoFindingsOnOneLineStayTwo(t *testing.T) {
	p := newPull(t, tree{}, tree{"calc.py": calc(risky)})
	p.finds = append(blocker(risky, "Divides by zero"), blocker(risky, "Loses precision")...)
	first := p.run().gives("1+0 changes calc.py:3 calc.py:3").last.Report.Findings
	p.head["calc.py"], p.finds = calc(guard, risky), blocker(risky, "Loses precision")
	then := p.run().gives("1+0 changes calc.py:4 calc.py:4").last.Report.Findings
	if first[0].ID == first[1].ID || then[0].ID+then[0].Title != first[0].ID+first[0].Title || then[1].ID != first[1].ID {
		t.Errorf("%+v became %+v", first, then)
	}
}

func TestARemovedGuardIsFollowedUntilItIsBack(t *testing.T) {
	p := newPull(t, tree{"calc.py": calc(guard, risky)}, tree{"calc.py": calc(risky)})
	p.finds = blocker(guard, "The guard is gone")
	p.run().gives("1+0 changes calc.py:3")
	p.head["calc.py"], p.sees = calc(guard, risky)+"# More.\n", &judgement{Status: "fixed", Quote: guard}
	p.run().gives("1+1 pass [fixed]")
}

func TestWhatIsReadAgain(t *testing.T) {
	const block = "a = 1\nb = 2\nc = 3\nd = 4\ne = 5\nf = 6\n"
	edited := strings.Replace(block, "d = 4", "x = 0\nd = 4", 1)
	instruct := func(name slash.Name) func(*command.Job, *Options) {
		return func(j *command.Job, _ *Options) {
			j.Settings.Commands.Instructions = map[slash.Name]string{name: "Be brief."}
		}
	}
	skill := func(context.Context) (command.Equipment, error) {
		return command.Equipment{Guides: []command.Guide{{Name: "skill tidy", Text: "Be tidy."}}}, nil
	}
	adjust := func(edit func(*command.Job, *Options)) func(*pull) { return func(p *pull) { p.adjust = edit } }
	for name, c := range map[string]struct {
		then func(*pull)
		want string
	}{
		"a rebase": {func(p *pull) {
			p.base["one/a.py"], p.head["one/a.py"] = "import os\n"+p.base["one/a.py"], "import os\n"+p.head["one/a.py"]
		}, ""},
		"an edit that moves to its twin": {func(p *pull) { p.head["one/a.py"] = block + edited }, "one/a.py"},
		"a folder's guidance":            {func(p *pull) { p.base["two/AGENTS.md"] = "Mind the units.\n" }, "two/b.py"},
		"a commit message":               {adjust(func(j *command.Job, _ *Options) { j.Change.Commits = []diff.Commit{{Message: "More"}} }), ""},
		"the description":                {adjust(func(j *command.Job, _ *Options) { j.Change.Description = "More" }), "one/a.py two/b.py"},
		"the model":                      {adjust(func(j *command.Job, _ *Options) { j.Settings.Model.Name = "other" }), "one/a.py two/b.py"},
		"the language":                   {adjust(func(j *command.Job, _ *Options) { j.Settings.Commands.Language = "de" }), "one/a.py two/b.py"},
		"its instructions":               {adjust(instruct(slash.Review)), "one/a.py two/b.py"},
		"another command's":              {adjust(instruct(slash.Describe)), ""},
		"a skill":                        {adjust(func(j *command.Job, _ *Options) { j.Outside, j.Equip = skill, skill }), "one/a.py two/b.py"},
		"the grant":                      {adjust(func(j *command.Job, _ *Options) { j.Degraded = true }), "one/a.py two/b.py"},
		"a request":                      {adjust(func(_ *command.Job, o *Options) { o.Reread = true }), "one/a.py two/b.py"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPull(t, tree{"one/a.py": block + block}, tree{"one/a.py": edited + block, "two/b.py": block}).run()
			c.then(p)
			var read []string
			for _, r := range p.run().reads {
				for _, path := range []string{"one/a.py", "two/b.py"} {
					if strings.Contains(r.Prompt, fmt.Sprintf("File %q", path)) {
						read = append(read, path)
					}
				}
			}
			if got := strings.Join(read, " "); got != c.want || p.last.Report.Verdict != report.Pass {
				t.Errorf("read %q, want %q: %s", got, c.want, p.last.Report.Verdict)
			}
		})
	}
}

func TestAnUnreadFileStaysUnreadUntilItIsRead(t *testing.T) {
	p := flagged(t)
	p.head["notes.txt"], p.finds = "Two.\n", []claim{{Severity: "unheard of"}}
	p.run().gives("1+0 changes calc.py:3")
	p.run(p.id()).gives("0+0 incomplete [dismissed]")
	p.run().gives("1+0 pass [dismissed]")
}

func TestARerunSkipsNoStepThatFailed(t *testing.T) {
	p := newPull(t, tree{"AGENTS.md": unreadable}, tree{"calc.py": calc(risky)})
	p.run().gives("1+0 incomplete")
	p.run().gives("1+0 incomplete")
}

func TestAFailedStepIsNotForgottenBesideAnUnreadFile(t *testing.T) {
	down := modeltest.New(t, func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Status: 400, Error: "down"} })
	for _, step := range []string{"guidance", "second opinion"} {
		t.Run(step, func(t *testing.T) {
			p := newPull(t, tree{}, tree{"calc.py": calc(risky), "large.txt": "One.\n"})
			if step == "guidance" {
				p.base["AGENTS.md"] = unreadable
			}
			p.adjust = func(j *command.Job, _ *Options) {
				*j.Change.Files[1] = diff.File{Path: "large.txt", Kind: diff.Added, Problem: "too large"}
				if step == "second opinion" {
					provider := openai.New(openai.Options{BaseURL: must[*url.URL](t)(url.Parse(down.URL)), Model: "second"})
					j.Second = model.NewClient(model.Options{
						Routes: []model.Route{{Name: "second", Provider: provider}}, Budget: budget.New(j.Settings.Ceiling), Timeout: time.Minute,
					})
				}
			}
			p.run().gives("1+0 incomplete")
			p.run().gives("1+0 incomplete")
		})
	}
}

func TestADismissalLastsWhileItsCodeStands(t *testing.T) {
	p := flagged(t)
	if CanDismiss(p.last.Memory, nil) || CanDismiss(p.last.Memory, []string{p.id(), "0a0a0a0a"}) || !CanDismiss(p.last.Memory, []string{p.id()}) {
		t.Error("the wrong ids can be dismissed")
	}
	p.run(p.id()).gives("0+0 pass [dismissed]")
	p.head["calc.py"], p.finds = calc(guard, risky), blocker(risky, "Other words")
	p.run().gives("1+0 pass [dismissed]")
	p.head["calc.py"], p.finds = calc(guard, risky, "    undo()"), blocker("undo()", "Unreachable")
	p.run().gives("1+0 changes calc.py:5 [dismissed]")
	p.head["calc.py"], p.finds = calc(guard, rewritten, "    undo()"), append(blocker(rewritten, "Still"), blocker("undo()", "Unreachable")...)
	p.run().gives("1+0 changes calc.py:4 calc.py:5")
}

func TestADismissalCoversOnlyItsLinesAndSeverity(t *testing.T) {
	for _, c := range []struct{ dismissed, severity, quote, want string }{
		{"nit", "blocker", risky, "1+0 changes calc.py:4 [dismissed]"},
		{"concern", "blocker", risky, "1+0 changes calc.py:4 [dismissed]"},
		{"blocker", "blocker", guard + "\n" + risky, "1+0 changes calc.py:3 [dismissed]"},
		{"blocker", "concern", risky, "1+0 pass [dismissed]"},
	} {
		p := newPull(t, tree{}, tree{"calc.py": calc(risky)})
		p.finds = []claim{{Path: "calc.py", Quote: risky, Severity: c.dismissed, Title: "Terse"}}
		p.run(p.run().id())
		p.head["calc.py"], p.finds = calc(guard, risky), []claim{{Path: "calc.py", Quote: c.quote, Severity: c.severity, Title: "Another"}}
		if r := p.run().gives(c.want).last.Report; len(r.Findings)+len(r.Dropped) != 1 {
			t.Errorf("%+v: dropped %+v", c, r.Dropped)
		}
	}
}

func TestANewFindingTakesNoOpenOnesPlace(t *testing.T) {
	for _, c := range []struct{ open, quote, want string }{
		{"blocker", guard + "\n" + risky, "1+1 changes calc.py:3 calc.py:4"},
		{"blocker", risky, "1+0 changes calc.py:4"},
		{"nit", risky, "1+0 changes calc.py:4 calc.py:4"},
	} {
		p := newPull(t, tree{}, tree{"calc.py": calc(risky)})
		p.finds = []claim{{Path: "calc.py", Quote: risky, Severity: c.open, Title: "First"}}
		id := p.run().id()
		p.head["calc.py"], p.finds, p.sees = calc(guard, risky), blocker(c.quote, "Second"), &judgement{Status: "open", Quote: risky}
		r := p.run().gives(c.want).last.Report
		kept := slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.ID == id && f.Title == "First" && string(f.Severity) == c.open })
		if !kept || len(r.Findings)+len(r.Dropped) != 2 {
			t.Errorf("%+v: %+v, dropped %+v", c, r.Findings, r.Dropped)
		}
	}
}

func TestADismissalLeavesALargeReviewComplete(t *testing.T) {
	p := newPull(t, tree{}, tree{"calc.py": calc(risky)})
	for i := range mostRead {
		p.head[fmt.Sprint("f", i)] = "One.\n"
	}
	p.finds = blocker(risky, "Divides by zero")
	id := p.run().id()
	if remembered := len(readings(p.last.Memory)); remembered != mostRead {
		t.Errorf("%d of %d files are remembered", remembered, len(p.head))
	}
	p.run(id).gives("0+0 pass [dismissed]")
	p.head["f0"] = "Two.\n"
	p.run(id).gives("0+0 incomplete [dismissed]")
}

func TestAMoveOutOfSightResolvesNothing(t *testing.T) {
	p := flagged(t)
	p.head = tree{"vendor/calc.py": calc(risky)}
	p.adjust = func(j *command.Job, _ *Options) {
		*j.Change.Files[0] = diff.File{Path: "vendor/calc.py", Kind: diff.Added, Content: diff.Ignored}
	}
	p.run().gives("0+0 changes vendor/calc.py:0")
	p.run(p.id()).gives("0+0 pass [dismissed]")
}

func (p *pull) withCheckers(description string) {
	p.adjust = func(j *command.Job, _ *Options) {
		files := fstest.MapFS{}
		for name, text := range p.head {
			files[name] = &fstest.MapFile{Data: []byte(text)}
		}
		j.Checkers, j.Head, j.Change.Description = all.New(all.Options{}), &check.Snapshot{Files: files}, description
	}
}

func TestEvidenceShowsAFixInAnotherFile(t *testing.T) {
	p := newPull(t, tree{}, tree{"calc.py": calc(risky), "notes.txt": "One.\n"})
	p.withCheckers("")
	p.finds = blocker(risky, "The limit is not documented")
	p.finds[0].Evidence = []report.Evidence{{Check: "string:notes.txt::never empty", Expect: "fail"}}
	p.run().gives("1+0 changes calc.py:3")
	p.head["notes.txt"] = "To do: never empty.\n"
	p.run().gives("1+1 changes calc.py:3")
	p.sees = &judgement{Status: "open", Quote: risky}
	p.run().gives("0+1 changes calc.py:3")
	p.run().gives("0+0 changes calc.py:3")
	p.head["notes.txt"], p.sees = "It is never empty.\n", &judgement{Status: "fixed", Quote: "It is never empty."}
	if prompt := p.run().gives("1+1 pass [its]").looks[0].Prompt; !strings.Contains(prompt, "| It is never empty.") || !strings.Contains(prompt, "string:notes.txt") {
		t.Errorf("the look was shown:\n%s", prompt)
	}
	p.head["notes.txt"] = "Two.\n"
	p.run().gives("1+0 changes calc.py:3")
}

func TestTheDescriptionsClaimsAreCheckedOnEveryHead(t *testing.T) {
	p := newPull(t, tree{}, tree{"notes.txt": "The limit is 50.\n"})
	p.withCheckers("The notes give the limit as 50.")
	p.says = []map[string]string{{"quote": "The notes give the limit as 50.", "check": "string:notes.txt::limit is 50", "expect": "pass"}}
	p.run().gives("1+0 pass")
	p.head["notes.txt"] = "The limit is 60.\n"
	p.run().gives("1+0 minor description:1")
	p.run().gives("0+0 minor description:1")
	p.head["notes.txt"] = "The limit is 50 now.\n"
	p.run().gives("1+0 pass [its]")
}

func TestALookIsReservedOnceAndMasked(t *testing.T) {
	token := "ghp_" + "k3Jq9ZxV7bN2mW5tR8yL4cH6fD1sG0aPuE2o"
	p := flagged(t)
	var reserved []int64
	p.adjust = func(j *command.Job, _ *Options) {
		j.BeforeSpend = func(_ context.Context, worst budget.Ceiling) error {
			reserved = append(reserved, worst.Tokens)
			return nil
		}
	}
	p.base["calc.py"] = "KEY = '" + token + "'\n" + strings.Repeat("\n", 9)
	p.head["calc.py"] = p.base["calc.py"] + calc(rewritten)
	both := p.run().gives("1+1 changes calc.py:0").reads[0].Limit + p.looks[0].Limit
	if p.run().gives("0+1 changes calc.py:0"); len(reserved) != 2 || reserved[0] <= both || reserved[1] <= p.looks[0].Limit {
		t.Errorf("reserved %v", reserved)
	}
	if prompt := p.looks[0].Prompt; strings.Contains(prompt, token) || !strings.Contains(prompt, "KEY = ") {
		t.Errorf("the look was shown:\n%s", prompt)
	}
}

func TestNoCountOfFindingsTurnsTheVerdictGreen(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	noise := func(words int) (text string) {
		for range words {
			text += fmt.Sprintf("%x ", random.Uint64())
		}
		return text
	}
	for _, count := range []int{1, 30, 100, 450} {
		p := newPull(t, tree{}, tree{})
		for range count {
			line := noise(2)
			p.head["calc.py"] += line + "\n"
			p.finds = append(p.finds, claim{Path: "calc.py", Quote: line, Severity: "blocker", Title: noise(3), Body: noise(20)})
		}
		p.run()
		var tracked []string
		for _, f := range p.run().last.Report.Findings {
			tracked = append(tracked, f.ID)
		}
		overflows := slices.Contains(tracked, overflowID)
		if overflows != (len(tracked) < count) || overflows != (count == 450) || len(p.comment) > state.MaxLength {
			t.Errorf("%d findings became %d, in %d characters", count, len(tracked), len(p.comment))
		}
		if overflows {
			p.run(slices.DeleteFunc(tracked, func(id string) bool { return id == overflowID })...)
			if p.run(); p.last.Report.Verdict != report.Changes {
				t.Errorf("the verdict is %s", p.last.Report.Verdict)
			}
		}
	}
}
