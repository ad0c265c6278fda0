package github

import (
	"strings"
	"testing"

	"assay/internal/forge"
	"assay/internal/forge/github/githubtest"
)

func TestACheckRunStartsAndConcludes(t *testing.T) {
	w := newWorld(t)
	client, check := w.workflow(), w.check()
	id := must(client.Writer().StartCheck(t.Context(), check))
	equal(t, w.Checks(check.Commit)[0].Status, "in_progress")
	equal(t, must(client.OwnCheck(t.Context(), check.Commit, check.Name, "")), forge.CheckResult{})

	for _, conclusion := range []forge.Conclusion{forge.Success, forge.Neutral, forge.Failure, forge.Cancelled, forge.TimedOut} {
		result := forge.CheckResult{Conclusion: conclusion, Title: "Title", Outcome: "assay:verdict:x"}
		succeeds(t, client.Writer().FinishCheck(t.Context(), id, check, result, someText))
		equal(t, must(client.OwnCheck(t.Context(), check.Commit, check.Name, "assay:")), result)
	}
	equal(t, w.Checks("")[0].Summary, "hello")
	w.spent(12)

	// GitHub would take "skipped" as a pass.
	for _, unknown := range []forge.Conclusion{"", "skipped"} {
		succeeds(t, client.Writer().FinishCheck(t.Context(), id, check, forge.CheckResult{Conclusion: unknown}, text("")))
		equal(t, w.Checks("")[0].Conclusion, "failure")
	}
}

func TestOwnCheckIsTheNewestOfOursWithThePrefix(t *testing.T) {
	w := newWorld(t)
	check, app := w.check(), w.App("assay", nil)
	add := func(by *githubtest.User, name, outcome, conclusion string) {
		w.AddCheck(by, githubtest.Check{Commit: check.Commit, Name: name, ExternalID: outcome, Conclusion: conclusion})
	}
	find := func(token string) forge.CheckResult {
		return must(w.as(token).OwnCheck(t.Context(), check.Commit, check.Name, "verdict:"))
	}
	add(w.Actions, check.Name, "verdict:pass", "success")
	add(w.Actions, check.Name, "verdict:changes", "failure")
	add(w.Actions, "another name", "verdict:pass", "success")
	add(w.Actions, check.Name, "", "")
	for range 100 {
		add(w.Actions, check.Name, "a job of that name", "success")
	}
	want := forge.CheckResult{Conclusion: forge.Failure, Outcome: "verdict:changes"}
	equal(t, find(w.Actions.Token), want)
	w.spent(2)

	equal(t, must(w.with(Options{AppToken: app.Token}).OwnCheck(t.Context(), check.Commit, check.Name, "")), forge.CheckResult{})
	add(app.User, check.Name, "verdict:minor", "neutral")
	equal(t, find(w.Actions.Token), want)
	equal(t, find(app.Token).Outcome, "verdict:minor")
	fails(t, errOf(w.workflow().OwnCheck(t.Context(), "main", check.Name, "")), nil, "full commit id")
}

func TestAUsersTokenSetsAStatusInstead(t *testing.T) {
	w := newWorld(t)
	client, check := w.as(w.maintainer.Token), w.check()
	last := func() githubtest.Status { return w.Statuses(check.Commit)[len(w.Statuses(check.Commit))-1] }
	id := must(client.Writer().StartCheck(t.Context(), check))
	equal(t, []string{last().Context, last().State}, []string{check.Name, "pending"})
	w.spent(3)

	for conclusion, state := range map[forge.Conclusion]string{
		forge.Success: "success", forge.Neutral: "success", forge.Failure: "failure",
		forge.Cancelled: "error", forge.TimedOut: "error", "": "failure", "skipped": "failure",
	} {
		result := forge.CheckResult{Conclusion: conclusion, Title: strings.Repeat("é", 200), Outcome: "verdict:x"}
		succeeds(t, client.Writer().FinishCheck(t.Context(), id, check, result, someText))
		equal(t, last().State, state)
	}

	ours := forge.CheckResult{Conclusion: forge.Failure, Title: "1 blocker [sic]", Outcome: "verdict:changes"}
	theirs := forge.CheckResult{Conclusion: forge.Success, Outcome: "verdict:pass"}
	succeeds(t, client.Writer().FinishCheck(t.Context(), id, check, ours, someText))
	succeeds(t, client.Writer().FinishCheck(t.Context(), id, forge.Check{Commit: check.Commit, Name: "other"}, theirs, someText))
	succeeds(t, w.as(w.User("other", githubtest.Write, "MEMBER").Token).Writer().FinishCheck(t.Context(), id, check, theirs, someText))
	must(client.Writer().StartCheck(t.Context(), check))
	equal(t, must(client.OwnCheck(t.Context(), check.Commit, check.Name, "verdict:")), ours)
	equal(t, w.Checks(""), nil)

	fails(t, errOf(w.as(w.stranger.Token).Writer().StartCheck(t.Context(), check)), forge.ErrForbidden, "write access")
}

func TestAnInstallationNeverFallsBackToAStatus(t *testing.T) {
	w := newWorld(t)
	client := w.as(w.WorkflowToken(githubtest.Grants{"statuses": "write"}))
	fails(t, errOf(client.Writer().StartCheck(t.Context(), w.check())), forge.ErrForbidden, "`checks: write`")
	w.spent(1)
}
