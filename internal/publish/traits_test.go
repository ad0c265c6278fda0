package publish

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"assay/internal/audit"
	"assay/internal/command"
	"assay/internal/forge"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/state"
)

func TestWhatAForgeLacksIsLeftOutAndSaid(t *testing.T) {
	r, closed := concluded(nil, finding(report.Blocker, report.Head, 2, 2)), []string{"abc"}
	for traits, notes := range map[forge.Traits]int{{Name: "Plain"}: 2, {Resolves: true}: 1, {Resolves: true, RequestsChanges: true}: 0} {
		p := Planner{Style: style, Decision: trusted, Traits: traits}
		plan := p.FollowUp(p.Review(r, twoHunks(t)), state.Memory{}, closed)
		if said := p.Substitutes(r, closed); plan.RequestChanges != traits.RequestsChanges || len(plan.Resolve) > 0 != traits.Resolves || len(said) != notes {
			t.Errorf("%+v: asks for changes %v, resolves %v, says %q", traits, plan.RequestChanges, plan.Resolve, said)
		}
	}
}

func suggestion(line, end int) report.Finding {
	f := finding(report.Concern, report.Head, line, end)
	f.Replacement = new(fmt.Sprint("line ", line))
	return f
}

func TestASuggestionIsWrittenAsTheForgeCanCommitIt(t *testing.T) {
	for style, want := range map[forge.Suggestions]string{
		forge.OnTheRange: "```suggestion\n", forge.ByOffset: "```suggestion:-2+0\n", forge.NoSuggestions: "```diff\n",
	} {
		if body := suggestionComments([]report.Finding{suggestion(2, 4)}, twoHunks(t), style)[0].Body.String(); !strings.Contains(body, want) {
			t.Errorf("want %q in %s", want, body)
		}
	}
}

func TestACommentKnowsItsPlaceInTheBase(t *testing.T) {
	file := twoHunks(t).Files[0]
	file.OldPath = "old.go"
	for want, f := range map[string]report.Finding{
		"old.go 0": finding(report.Concern, report.Head, 1, 3), "old.go 4": finding(report.Concern, report.Head, 2, 4),
	} {
		if c, _ := anchor(f, file); fmt.Sprint(c.OldPath, " ", c.OldEndLine) != want {
			t.Errorf("got %+v, want %s", c, want)
		}
	}
}

// choosy refuses the second comment of a review.
type choosy struct {
	*ledger
	comment string
}

func (c *choosy) Writer() forge.Writer { return c }

func (*choosy) CreateReview(context.Context, int, forge.Review) error {
	return &forge.PartlyPostedError{Refused: []int{1}, Err: forge.ErrRejected}
}

func (c *choosy) CreateComment(_ context.Context, _ int, body safetext.Markdown) (forge.CommentID, error) {
	c.comment = body.String()
	return 1, nil
}

func TestOnlyARefusedSuggestionMovesToTheConversation(t *testing.T) {
	f := &choosy{ledger: &ledger{}}
	wanted := command.Post{Suggestions: []report.Finding{suggestion(2, 2), suggestion(21, 21)}}
	post := Planner{Style: style, Decision: trusted}.Post("improve", wanted, twoHunks(t), Origin{})
	p := New(Options{Forge: f, Grant: trusted.Grant, Style: style, Number: 1, Warn: func(string) {}, Record: func(audit.Record) error { return nil }})
	if err := p.Publish(t.Context(), Plan{Posts: []Post{post}}, state.Review{}); err != nil || !strings.Contains(f.comment, "line 21") || strings.Contains(f.comment, "a.go:2-2") {
		t.Errorf("%v: %s", err, f.comment)
	}
}

// forgetful loses its place for a check after the start.
type forgetful struct{ *ledger }

func (f forgetful) Writer() forge.Writer { return f }

func (forgetful) FinishCheck(context.Context, forge.CheckID, forge.Check, forge.CheckResult, safetext.Markdown) error {
	return errors.ErrUnsupported
}

func TestACheckThatLosesItsPlaceIsAWarning(t *testing.T) {
	var warned string
	p := New(Options{Forge: forgetful{&ledger{}}, Grant: trusted.Grant, Style: style, Number: 1, Warn: func(line string) { warned = line }, Record: func(audit.Record) error { return nil }})
	plan := Planner{Style: style, Decision: trusted}.Review(concluded(nil), nil)
	if err := errors.Join(p.Begin(t.Context()), p.Publish(t.Context(), plan, state.Review{})); err != nil || warned == "" || p.Concluded() != "" {
		t.Errorf("error %v, warning %q, conclusion %q", err, warned, p.Concluded())
	}
}
