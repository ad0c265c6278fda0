package forgetest

import (
	"slices"

	"assay/internal/forge"
)

func (s suite) conclude(writer forge.Writer, check forge.Check, result forge.CheckResult) {
	s.t.Helper()
	s.succeeds(writer.FinishCheck(s.ctx, got(writer.StartCheck(s.ctx, check))(s), check, result, text("Summary")))
}

func (s suite) ownCheck(check forge.Check, prefix string) forge.CheckResult {
	s.t.Helper()
	return got(s.bot.OwnCheck(s.ctx, check.Commit, check.Name, prefix))(s)
}

// forkCheck is on a head that the repository holds on no branch, where a forge may have no safe place for it.
func (s suite) forkCheck() {
	check := forge.Check{Commit: s.fork.Shown().Head, Name: "On a fork", Number: s.fork.Number()}
	var want forge.CheckResult
	if id, err := s.write.StartCheck(s.ctx, check); s.supported(err) {
		want = forge.CheckResult{Conclusion: forge.Failure, Title: "Denied", Outcome: "assay:denied"}
		s.succeeds(s.write.FinishCheck(s.ctx, id, check, want, text("Summary")))
	}
	equal(s, "read back", s.ownCheck(check, ""), want)
}

func (s suite) checks() {
	check := forge.Check{Commit: s.own.Shown().Head, Name: "Assay review", Number: s.own.Number(), Outcome: "assay:running:1"}
	running := func(check forge.Check) forge.CheckID { return got(s.bot.RunningCheck(s.ctx, check))(s) }
	equal(s, "before any", s.ownCheck(check, ""), forge.CheckResult{})
	equal(s, "running before any", running(check), 0)

	id := got(s.write.StartCheck(s.ctx, check))(s)
	equal(s, "it has an id", id != 0, true)
	equal(s, "its conclusion while it runs", s.ownCheck(check, "assay:").Conclusion, "")
	equal(s, "running", running(check), id)
	equal(s, "running with another outcome", running(forge.Check{Commit: check.Commit, Name: check.Name, Outcome: "assay:running:"}), 0)

	// A later process finishes it, with nothing but the id.
	ours := forge.CheckResult{Conclusion: forge.Failure, Title: "1 blocker [sic]", Outcome: "assay:verdict:changes"}
	s.succeeds(s.as(Bot).Writer().FinishCheck(s.ctx, id, check, ours, text("Summary")))
	equal(s, "finished", s.ownCheck(check, "assay:verdict:"), ours)
	equal(s, "running once finished", running(check), 0)
	equal(s, "running with its last outcome", running(forge.Check{Commit: check.Commit, Name: check.Name, Outcome: ours.Outcome}), 0)
	equal(s, "with another prefix", s.ownCheck(check, "other:").Conclusion, "")
	equal(s, "on another commit", s.ownCheck(forge.Check{Commit: s.fork.Shown().Head, Name: check.Name}, ""), forge.CheckResult{})

	pass := forge.CheckResult{Conclusion: forge.Success, Title: "Passed", Outcome: "assay:verdict:pass"}
	s.conclude(s.write, forge.Check{Commit: check.Commit, Name: "Assay review too", Number: check.Number}, pass)
	verdicts := map[string][2]bool{}
	for _, run := range got(s.bot.CheckRuns(s.ctx, check.Commit))(s) {
		verdicts[run.Name] = [2]bool{run.Passed, run.Failed}
	}
	equal(s, "passed and failed", [][2]bool{verdicts[check.Name], verdicts["Assay review too"]}, [][2]bool{{false, true}, {true, false}})

	s.conclude(s.as(Maintainer).Writer(), check, pass)
	equal(s, "after another account's, and another name's", s.ownCheck(check, "assay:verdict:"), ours)
	got(s.write.StartCheck(s.ctx, forge.Check{Commit: check.Commit, Name: check.Name, Number: check.Number}))(s)
	equal(s, "while the next one runs", s.ownCheck(check, "assay:verdict:"), ours)
	// The one before was never finished, as when a run is killed.
	s.conclude(s.write, check, pass)
	equal(s, "the newest", s.ownCheck(check, "assay:verdict:"), pass)

	s.fails("a check on a branch's name", errOf(s.write.StartCheck(s.ctx, forge.Check{Commit: "main", Name: check.Name, Number: check.Number})), nil)
	s.fails("reading a branch's name", errOf(s.bot.OwnCheck(s.ctx, "main", check.Name, "")), nil)
}

// conclusions allows a forge fewer words, but not to turn a pass into a failure or back.
func (s suite) conclusions() {
	passing := []forge.Conclusion{forge.Success, forge.Neutral}
	head := s.own.Shown().Head
	for _, conclusion := range []forge.Conclusion{forge.Success, forge.Neutral, forge.Failure, forge.Cancelled, forge.TimedOut, "", "skipped"} {
		check, outcome := forge.Check{Commit: head, Name: "Ends", Number: s.own.Number()}, "assay:ends:"+string(conclusion)
		s.conclude(s.write, check, forge.CheckResult{Conclusion: conclusion, Title: string(slices.Repeat([]rune("é"), 250)), Outcome: outcome})
		result := s.ownCheck(check, "assay:")
		if result.Outcome != outcome || result.Conclusion == "" || slices.Contains(passing, result.Conclusion) != slices.Contains(passing, conclusion) {
			s.t.Errorf("%q was read back as %q, with the outcome %q", conclusion, result.Conclusion, result.Outcome)
		}
	}
}
