package recheck

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"pgregory.net/rapid"
)

func TestTheCommentNamesTheClaimItsLineAndTheWayOut(t *testing.T) {
	head := start.with(tree{"src/a.py": "pass\n"}, sealed("n.md", holds("timeout", "src/a.py", "pass"), retries))
	got := mustRun(t, input(TrustBase, start, head)).Markdown(Style{Limit: 60_000, Head: "abc1234"}).String()
	for _, want := range []string{
		Marker + "\n", "### dorian: this change breaks 1 claim(s) in warranted artifacts\n", "**Status:** Blocked", "| REVOKED | 1 |", "#### `n.md`",
		"| `timeout` | BROKEN | C3: ", "the line is the base's", "has TIMEOUT = 30 | `src/a.py:2` |", "edited (text, checkers)", "has pass",
		"`/accept-claim timeout abc1234`", "WARRANTED -> REVOKED", "1 checker(s) run, 1 broken, 0 errored; exit 4 (a touched warrant is REVOKED)",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("lacks %q:\n%s", want, got)
		}
	}
	if got := (Result{}).Markdown(Style{}).String(); got != "<!-- dorian -->\ndorian: no warranted claims affected." {
		t.Error(got)
	}
}

func TestTheStatusAgreesWithTheJob(t *testing.T) {
	for _, test := range []struct {
		state  State
		exit   Exit
		failOn FailOn
		want   string
		fails  bool
	}{
		{Verified, ExitOK, FailOnDegraded, "Passed", false},
		{Accepted, ExitOK, FailOnRevoked, "Accepted", false},
		{Broken, ExitDegraded, FailOnRevoked, "Degraded", false},
		{Broken, ExitDegraded, FailOnDegraded, "Blocked", true},
		{Broken, ExitRevoked, FailOnRevoked, "Blocked", true},
		{Broken, ExitRevoked, FailNever, "Report only", false},
		{Errored, ExitUnknown, FailOnRevoked, "Errored", true},
		{Errored, ExitUnknown, FailNever, "Report only", false},
	} {
		got := Result{Claims: []Claim{{State: test.state}}, Exit: test.exit}.Markdown(Style{FailOn: test.failOn}).String()
		if !strings.Contains(got, "**Status:** "+test.want) || test.failOn.Fails(test.exit) != test.fails {
			t.Errorf("%+v:\n%s", test, got)
		}
	}
}

func TestWhatDoesNotFitIsWhatMattersLeast(t *testing.T) {
	result := Result{Exit: ExitRevoked}
	for i := range 5000 {
		result.Claims = append(result.Claims, Claim{Sidecar: fmt.Sprint(i % 50), ID: fmt.Sprint(i), Text: strings.Repeat("word ", 99), State: Verified})
	}
	result.Claims = append(result.Claims, Claim{ID: "last", State: Broken, Decisive: true}, Claim{ID: "dropped", State: Verified, Alteration: Deleted})
	for _, limit := range []int{1000, 5000, 60_000} {
		got := result.Markdown(Style{Limit: limit})
		for _, want := range []string{"`last` | BROKEN", "`dropped`: deleted", "did not fit", "5002 checker(s) run"} {
			if got.Len() > limit || !strings.Contains(got.String(), want) {
				t.Errorf("%d characters for a limit of %d, with %q wanted", got.Len(), limit, want)
			}
		}
	}

	result.Claims = result.Claims[len(result.Claims)-20:]
	whole := result.Markdown(Style{Limit: 60_000})
	for past := range 2 {
		limit := whole.Len() - past
		if got := result.Markdown(Style{Limit: limit}); got.Len() > limit || strings.Contains(got.String(), "did not fit") != (past > 0) {
			t.Errorf("%d characters for a limit of %d, of %d in all", got.Len(), limit, whole.Len())
		}
	}
}

func TestTheCommentIsInertMaskedAndBounded(t *testing.T) {
	const credential = "hunter2hunter2"
	pieces := rapid.SampledFrom([]string{
		credential, strings.Repeat("x", 152), "`", "|", "\n", "\n/close", " ", "<img src=x>", "![a](https://example.com/a)", Marker, "\x1b[2J", "\\",
	})
	rapid.Check(t, func(t *rapid.T) {
		hostile := func() string { return strings.Join(rapid.SliceOfN(pieces, 0, 5).Draw(t, ""), "") }
		result := Result{
			Claims: []Claim{{
				WarrantID: "w", Sidecar: hostile(), Artifact: hostile(), ID: hostile(), Text: hostile(), Detail: hostile(), NewText: hostile(),
				AcceptAs: hostile(), AcceptedBy: hostile(), State: pick(t, Broken, Errored, Accepted), Alteration: pick(t, Unchanged, Edited),
			}},
			Folds: []Fold{{Artifact: hostile(), To: Revoked}}, Recalls: []Recall{{Artifact: hostile()}}, Notes: []Note{{Path: hostile(), Text: hostile()}},
		}
		result.Claims[0].Place.Path = hostile()
		limit := pick(t, 1000, 60_000)
		got := result.Markdown(Style{Limit: limit, Head: "abc", Mask: func(text string) string { return strings.ReplaceAll(text, credential, "MASKED") }})
		body := strings.TrimPrefix(got.String(), Marker)
		var html bytes.Buffer
		if err := goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(body), &html); err != nil {
			t.Fatal(err)
		}
		for _, banned := range []string{"hunter", "<!--", "<a ", "<img", "\x1b"} {
			if strings.Contains(html.String(), banned) || strings.Contains(body, "\n/") || got.Len() > limit {
				t.Fatalf("%q, a command or too much in:\n%s", banned, body)
			}
		}
	})
}
