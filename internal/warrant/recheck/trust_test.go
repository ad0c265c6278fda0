package recheck

import (
	"strings"
	"testing"

	"assay/internal/warrant"
)

func TestWhatAChangeDoesToItsClaims(t *testing.T) {
	reworded := timeout
	reworded.Text = "There is a timeout."
	for _, test := range []struct {
		name                 string
		change               tree
		underBase, underHead string
		note                 string
	}{
		{name: "nothing", change: tree{"other": "x"}, underBase: "exit 0", underHead: "exit 0"},
		{name: "breaks one", change: breaks, underBase: "timeout BROKEN; exit 4", underHead: "timeout BROKEN; exit 4"},
		{
			name: "updates it", change: breaks.with(sealed("n.md", holds("timeout", "src/a.py", "TIMEOUT = 5"), retries)),
			underBase: "timeout BROKEN edited (text, checkers); exit 4",
			underHead: "retries VERIFIED; timeout VERIFIED edited (text, checkers); exit 0",
		},
		{
			name: "unwatches it", change: breaks.with(sealed("n.md", watching(timeout, "src/b.py"), retries)),
			underBase: "timeout BROKEN edited (watch); exit 4", underHead: "retries VERIFIED; timeout BROKEN edited (watch); exit 4",
		},
		{
			name: "makes it minor", change: breaks.with(sealed("n.md", minor(timeout), retries)),
			underBase: "timeout BROKEN edited (load_bearing); exit 4", underHead: "retries VERIFIED; timeout BROKEN edited (load_bearing); exit 3",
		},
		{
			name: "only rewords it", change: sealed("n.md", reworded, retries),
			underBase: "timeout VERIFIED edited (text); exit 0", underHead: "retries VERIFIED; timeout VERIFIED edited (text); exit 0",
		},
		{
			name: "deletes it", change: breaks.with(sealed("n.md", retries)),
			underBase: "timeout BROKEN deleted; exit 4", underHead: "retries VERIFIED; timeout RETIRED deleted; exit 0",
		},
		{
			name: "deletes the sidecar", change: tree{"src/a.py": "", "n.md.warrant": deleted}, note: "deletes the sidecar",
			underBase: "retries VERIFIED deleted; timeout BROKEN deleted; exit 4", underHead: "retries RETIRED deleted; timeout RETIRED deleted; exit 0",
		},
		{
			name: "moves the sidecar out of sight", change: tree{"src/a.py": "", "n.md.warrant": deleted, ".venv/n.md.warrant": start["n.md.warrant"]},
			underBase: "retries VERIFIED deleted; timeout BROKEN deleted; exit 4", underHead: "retries RETIRED deleted; timeout RETIRED deleted; exit 0",
		},
		{
			name: "moves the sidecar", change: tree{"src/a.py": "", "n.md.warrant": deleted, "m.md.warrant": start["n.md.warrant"]},
			underBase: "retries VERIFIED edited (location); timeout BROKEN edited (location); exit 4",
			underHead: "retries VERIFIED edited (location); timeout BROKEN edited (location); exit 4", note: "moves the sidecar to m.md.warrant",
		},
		{
			name: "copies the sidecar", change: breaks.with(tree{"a.warrant": start["n.md.warrant"]}),
			underBase: "timeout BROKEN; exit 4", underHead: "timeout BROKEN; exit 4",
		},
		{
			name: "adds a false claim", change: sealed("n.md", timeout, retries, holds("new", "src/b.py", "nothing")),
			underBase: "new ERRORED added; exit 5", underHead: "new BROKEN added; retries VERIFIED; timeout VERIFIED; exit 4",
		},
		{
			name: "adds a false sidecar", change: sealed("m.md", holds("new", "src/b.py", "nothing")),
			underBase: "new ERRORED added; exit 5", underHead: "new BROKEN added; exit 4",
		},
		{
			name: "corrupts the sidecar", change: breaks.with(tree{"n.md.warrant": "{}"}),
			underBase: "n.md.warrant ERRORED; timeout BROKEN; exit 4", underHead: "n.md.warrant ERRORED; exit 4",
		},
		{
			name: "hides an edit behind a repeated id", change: sealed("n.md", timeout, retries, minor(timeout)),
			underBase: "n.md.warrant ERRORED; exit 4", underHead: "n.md.warrant ERRORED; exit 4",
		},
		{name: "rewrites the prose", change: tree{"n.md": "All is well."}, underBase: "exit 0", underHead: "exit 0", note: "no longer matches"},
		{name: "deletes the prose", change: tree{"n.md": deleted}, underBase: "exit 0", underHead: "exit 0", note: "artifact is gone"},
	} {
		t.Run(test.name, func(t *testing.T) {
			head := start.with(test.change)
			expect(t, input(TrustBase, start, head), test.underBase, test.note)
			expect(t, input(TrustHead, start, head), test.underHead, test.note)
		})
	}
}

func TestTheFoldPolicyAndReadSetComeFromTheBase(t *testing.T) {
	claim := minor(watching(timeout, "src/b.py"))
	claim.Supports = []string{"rs-0"}
	strict, lax := draft("n.md", claim), draft("n.md", claim)
	strict.FoldPolicy.RevokeOn = warrant.AnyBroken
	strict.ReadSet = []warrant.Entry{{ID: "rs-0", URI: "src/a.py", Scope: warrant.Project}}
	lax.ReadSet = []warrant.Entry{{ID: "rs-0", URI: "src/b.py", Scope: warrant.Project}}
	base := code.with(files(strict))
	expect(t, input(TrustBase, base, base.with(breaks)), "timeout BROKEN; exit 4")
	expect(t, input(TrustBase, base, base.with(breaks, files(lax))), "timeout BROKEN edited (supports); exit 4", "sets revoke_on")
}

func TestResealingAloneEditsNoClaim(t *testing.T) {
	version := func(entry, commit string, line int) tree {
		claim := timeout
		claim.Supports, claim.Anchor = []string{entry}, &warrant.Anchor{LineStart: warrant.Int(line), LineEnd: warrant.Int(line)}
		w := draft("n.md", claim)
		w.ReadSet, w.SealedAt = []warrant.Entry{{ID: entry, URI: "src/a.py", Version: commit, Scope: warrant.Project}}, commit
		return code.with(files(w))
	}
	expect(t, input(TrustBase, version("rs-0", "one", 1), version("rs-1", "two", 2)), "exit 0")
}

func TestNothingFromTheHeadIsRunUnderBase(t *testing.T) {
	payload := tested("timeout", "src/a.py", "pass")
	tampered := start.with(tree{"n.md.warrant": strings.Replace(sealed("n.md", payload)["n.md.warrant"], "fact", "behavior", 1)})
	for _, test := range []struct {
		base, head tree
		want       string
	}{
		{start, start.with(sealed("n.md", payload, retries)), "timeout VERIFIED edited (text, checkers); exit 0"},
		{code, code.with(sealed("n.md", payload)), "timeout ERRORED added; exit 5"},
		{tampered, start.with(sealed("n.md", payload)), "n.md.warrant ERRORED edited; timeout ERRORED added; exit 5"},
		{tampered, tampered.with(touches), "n.md.warrant ERRORED; exit 4"},
		{tampered, code, "n.md.warrant ERRORED deleted; exit 5"},
	} {
		var runner testRunner
		in := input(Trust(0), test.base, test.head)
		in.Checkers = runner.set()
		if expect(t, in, test.want); runner.runs.Load() != 0 {
			t.Errorf("%s: a checker was executed", test.want)
		}
	}
	if _, err := Run(t.Context(), Input{Head: input(TrustBase, start, start).Head}); err == nil {
		t.Error("base trust ran without a base")
	}
}

func TestAnIgnoredSidecarIsNotTheBases(t *testing.T) {
	ignored := sealed("m.md", holds("local", "src/a.py", "import"))
	for change, want := range map[*tree]string{&touches: "local ERRORED added; timeout VERIFIED; exit 5", {"other": ""}: "exit 0"} {
		in := input(TrustBase, start, start.with(*change, ignored))
		in.Changes = start.changesTo(start.with(*change))
		expect(t, in, want)
	}
}

func TestBranchingFromAnOldCommitEscapesNoClaim(t *testing.T) {
	in := input(TrustBase, code, code.with(breaks))
	in.Tip = start.commit()
	expect(t, in, "timeout BROKEN; exit 4")

	// The branch lacks code that came with the claim, so it cannot be said to have broken it.
	in.Tip = code.with(sealed("n.md", holds("later", "src/a.py", "LATER = 1"))).commit()
	if result := expect(t, in, "later ERRORED; exit 5"); !strings.HasPrefix(result.Claims[0].Detail, "branch_behind") {
		t.Error(result.Claims[0].Detail)
	}

	// Nor does it bring back a checker that has since been withdrawn.
	old := code.with(sealed("n.md", tested("withdrawn", "src/a.py", "fail")))
	in = input(TrustBase, old, old.with(breaks))
	in.Tip = code.commit()
	expect(t, in, "exit 0")
	in.Tip = old.commit()
	expect(t, in, "withdrawn BROKEN; exit 4")
}

func TestOnlyASealOnThisMachineStandsForARun(t *testing.T) {
	w := draft("n.md", timeout, retries)
	in := input(TrustHead, code, code.with(files(w), breaks))
	in.Earlier = map[string]Memory{w.ID: {Rechecked: true}}
	expect(t, in, "retries VERIFIED added; timeout BROKEN added; exit 4")
	in.Earlier = map[string]Memory{w.ID: {Sealed: true}}
	expect(t, in, "timeout BROKEN added; exit 4")
	in.Trust = TrustBase
	expect(t, in, "retries ERRORED added; timeout ERRORED added; exit 5")

	// It was sealed on an edit that has since been undone.
	w = draft("n.md", holds("five", "src/a.py", "TIMEOUT = 5"), retries)
	w.ReadSet = []warrant.Entry{{URI: "src/a.py", Hash: "of the edit", Scope: warrant.Project}}
	in = input(TrustHead, code, code.with(files(w)))
	in.Earlier = map[string]Memory{w.ID: {Sealed: true}}
	expect(t, in, "five BROKEN added; exit 4")
}

func TestAcceptance(t *testing.T) {
	both := tested("both", "src/a.py", "pass")
	both.Checkers = append(both.Checkers, timeout.Checkers...)
	faulty := tested("faulty", "src/a.py", "pass")
	faulty.Checkers = append(faulty.Checkers, warrant.NewChecker("C3", "nonsense"))
	for _, test := range []struct {
		name, accept string
		base, change tree
		execute      bool
		want, note   string
	}{
		{name: "updated", accept: "timeout", base: start, change: breaks.with(sealed("n.md", minor(timeout), retries)), want: "timeout ACCEPTED edited (load_bearing); exit 0"},
		{name: "retired", accept: "timeout", base: start, change: breaks.with(sealed("n.md", retries)), want: "timeout ACCEPTED deleted; exit 0"},
		{name: "added", accept: "timeout", base: code, change: sealed("n.md", timeout), want: "timeout ACCEPTED added; exit 0"},
		{name: "blocked", accept: "t", base: code.with(sealed("n.md", tested("t", "src/a.py", "pass"))), change: touches, want: "t ACCEPTED; exit 0"},
		{name: "no sandbox", accept: "t", base: code.with(sealed("n.md", tested("t", "src/a.py", noSandbox))), change: touches, execute: true, want: "t ACCEPTED; exit 0"},
		{name: "untouched and broken", accept: "timeout", base: start, change: breaks, want: "timeout BROKEN; exit 4", note: "not accepted"},
		{name: "beside an edit", accept: "timeout", base: start, change: breaks.with(sealed("n.md", timeout)), want: "retries VERIFIED deleted; timeout BROKEN; exit 4"},
		{name: "blocked and broken", accept: "both", base: code.with(sealed("n.md", both)), change: breaks, want: "both BROKEN; exit 4"},
		{name: "blocked and faulty", accept: "faulty", base: code.with(sealed("n.md", faulty)), change: touches, want: "faulty ERRORED; exit 5"},
		{name: "crashed", accept: "t", base: code.with(sealed("n.md", tested("t", "src/a.py", "crash"))), change: touches, execute: true, want: "t ERRORED; exit 5"},
		{name: "corrupt", accept: "n.md.warrant", base: start, change: tree{"n.md.warrant": "{"}, want: "n.md.warrant ERRORED; exit 4"},
		{name: "corrupt removed", accept: "x.warrant", base: code.with(tree{"x.warrant": "{"}), change: tree{"x.warrant": deleted}, want: "x.warrant ACCEPTED deleted; exit 0"},
		{
			name: "in two warrants", accept: "timeout", base: code, change: sealed("n.md", timeout).with(sealed("m.md", timeout)),
			want: "timeout ERRORED added; timeout ERRORED added; exit 5", note: "names 2 claims",
		},
		{
			name: "by its full name", accept: "m.md#timeout", base: code, change: sealed("n.md", timeout).with(sealed("m.md", timeout)),
			want: "timeout ACCEPTED added; timeout ERRORED added; exit 5",
		},
		{
			name: "an id that apes a full name", accept: "n.md#timeout", base: code, change: sealed("n.md", timeout, holds("n.md#timeout", "x", "y")),
			want: "n.md#timeout ERRORED added; timeout ERRORED added; exit 5",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			in := input(TrustBase, test.base, test.base.with(test.change))
			if in.Accepted = map[string]string{test.accept: "maintainer"}; !test.execute {
				in.Checkers.Allow = 0
			}
			result := expect(t, in, test.want, test.note)
			for _, fold := range result.Folds {
				if fold.To == Trusted {
					t.Errorf("%s folds to TRUSTED", fold.Artifact)
				}
			}
			for _, c := range result.Claims {
				if (c.State == Accepted) != (c.AcceptedBy == "maintainer") {
					t.Errorf("%s is %s, by %q", c.ID, c.State, c.AcceptedBy)
				}
			}
		})
	}
}
