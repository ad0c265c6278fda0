package recheck

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"assay/internal/check"
	"assay/internal/warrant"
)

func TestWhichWatchesFire(t *testing.T) {
	for watch, fires := range map[string]bool{
		"src/a.py": true, "./src/a.py": true, "src": true, "src/": true, ".": true, "*.py": true, "s?c/[a-c].py": true,
		"src/b.py": false, "src/[!a].py": false, "*.md": false, "src-old": false, "src/a": false,
	} {
		base := code.with(tree{"src-old/a.py": "", "src/a/x": ""}, sealed("n.md", watching(timeout, watch)))
		if result := mustRun(t, input(TrustBase, base, base.with(breaks))); (result.Exit == ExitRevoked) != fires {
			t.Errorf("%s: %s", watch, outline(result))
		}
	}
}

func TestFolding(t *testing.T) {
	crash := tested("crash", "src/a.py", "crash")
	unbacked := warrant.Claim{ID: "bare", LoadBearing: true}
	for _, test := range []struct {
		sidecars tree
		want     string
	}{
		{sealed("n.md", minor(timeout)), "timeout BROKEN; exit 3"},
		{sealed("n.md", minor(crash)), "crash ERRORED; exit 5"},
		{sealed("n.md", minor(timeout), minor(crash)), "crash ERRORED; timeout BROKEN; exit 3"},
		{sealed("n.md", minor(timeout), crash), "crash ERRORED; timeout BROKEN; exit 5"},
		{sealed("n.md", minor(timeout)).with(sealed("m.md", crash)), "crash ERRORED; timeout BROKEN; exit 5"},
		{sealed("n.md", timeout, crash), "crash ERRORED; timeout BROKEN; exit 4"},
		{sealed("n.md", unbacked), "exit 0"},
	} {
		base := code.with(test.sidecars)
		expect(t, input(TrustBase, base, base.with(breaks)), test.want)
	}
	expect(t, input(TrustHead, code, code.with(sealed("n.md", unbacked))), "bare UNBACKED added; exit 0")
}

func TestAnEarlierBreakCountsUntilItPasses(t *testing.T) {
	w := draft("n.md", timeout, retries)
	base := code.with(files(w))
	in := input(TrustHead, base, base.with(touches))
	in.Earlier = map[string]Memory{w.ID: {Rechecked: true, Claims: map[string]State{"retries": Broken}}}
	expect(t, in, "timeout VERIFIED; exit 4", "retries is still BROKEN")
	in.All = true
	if folds := expect(t, in, "retries VERIFIED; timeout VERIFIED; exit 0").Folds; !slices.Equal(folds, []Fold{{w.ID, "n.md", Revoked, Trusted}}) {
		t.Error(folds)
	}
}

func TestThePlaceOfABreak(t *testing.T) {
	c := mustRun(t, input(TrustBase, start, start.with(tree{"src/a.py": "pass\n"}))).Claims[0]
	if c.Where() != "src/a.py:2" || !c.OnBase || c.Inherited || c.Text != timeout.Text || !slices.Equal(c.Cause, []string{"src/a.py"}) {
		t.Errorf("%+v", c)
	}
	base := start.with(breaks)
	if c := mustRun(t, input(TrustBase, base, base.with(tree{"src/a.py": "pass\n"}))).Claims[0]; c.OnBase || !c.Inherited {
		t.Errorf("%+v", c)
	}
}

func TestRenames(t *testing.T) {
	moved := start.with(tree{"src/a.py": deleted, "lib/a.py": code["src/a.py"]})
	expect(t, input(TrustBase, start, moved), "timeout VERIFIED; exit 0", "now lib/a.py; rebind")

	later := moved.with(tree{"lib/a.py": "TIMEOUT = 5\n"})
	in := input(TrustBase, moved, later)
	expect(t, in, "timeout ERRORED; exit 5", "src/a.py, which is gone")
	expect(t, input(TrustBase, moved, moved.with(tree{"other": ""})), "exit 0", "src/a.py, which is gone")

	in.SinceSeal = func(context.Context, string, []string) ([]Change, error) { return nil, errors.New("no such commit") }
	expect(t, in, "timeout ERRORED; exit 5")
	in.SinceSeal = func(_ context.Context, commit string, _ []string) ([]Change, error) {
		return map[string][]Change{"sealed-here": {{"src/a.py", "lib/a.py"}}}[commit], nil
	}
	expect(t, in, "timeout BROKEN; exit 4", "rebind")

	in.SinceSeal, in.Head.Renamed = nil, map[string]string{"src/a.py": "lib/a.py"}
	expect(t, in, "timeout BROKEN; exit 4")

	// A rename that the base knows nothing of hides no deletion.
	in = input(TrustBase, start, start.with(tree{"src/a.py": deleted, "lib/a.py": "TIMEOUT = 30"}))
	in.Head.Renamed = map[string]string{"src/a.py": "lib/a.py"}
	expect(t, in, "timeout BROKEN; exit 4")
}

func TestFollow(t *testing.T) {
	renamed := Follow(map[string]string{"a": "b", "x": "y"}, []Change{{"b", "c"}, {"y", "x"}, {"e", "e"}, {"f", ""}})
	if want := map[string]string{"a": "c", "b": "c", "y": "x"}; !maps.Equal(renamed, want) {
		t.Error(renamed)
	}
}

func TestAFixtureFromAnotherRepositoryBlocksNothing(t *testing.T) {
	base := start.with(tree{"testdata/x.warrant": sealed("x.md", holds("far", "elsewhere.py", "x"))["x.md.warrant"]})
	if result := expect(t, input(TrustBase, base, base.with(tree{"other": ""})), "exit 0", "files that are not here"); !result.Quiet() {
		t.Error("not quiet")
	}
}

func TestACorruptSidecarStopsNothingElse(t *testing.T) {
	base := start.with(tree{"node_modules/x/a.warrant": "junk", ".venv/b.warrant": "junk"})
	for _, trust := range []Trust{TrustBase, TrustHead} {
		result := expect(t, input(trust, base, base.with(touches)), "node_modules/x/a.warrant ERRORED; timeout VERIFIED; exit 4")
		if c := result.Claims[0]; !c.Corrupt || !c.LoadBearing || !strings.HasPrefix(c.Detail, "corrupt warrant sidecar") {
			t.Errorf("%+v", c)
		}
	}
}

func TestWhatIsNotReachedIsErrored(t *testing.T) {
	base := code.with(sealed("m.md", timeout), sealed("n.md", holds("os", "src/a.py", "TIMEOUT")))
	size := int64(len(base["m.md.warrant"]) + len(base["n.md.warrant"]))
	for limits, want := range map[Limits]int{
		{}: 0, {Sidecars: 2, Bytes: size, Claims: 2}: 0, {Sidecars: 1}: 1, {Bytes: size - 1}: 1, {Bytes: 1}: 2, {Claims: 1}: 1, {Time: -1}: 2,
	} {
		in := input(TrustBase, base, base.with(touches))
		in.Limits = limits
		result := mustRun(t, in)
		if len(result.Claims) != 2 || result.Count(Errored) != want || (result.Exit == ExitUnknown) != (want > 0) {
			t.Errorf("%+v: %s", limits, outline(result))
		}
	}
}

func TestTheHeadCannotUseUpTheBasesLimits(t *testing.T) {
	in := input(TrustBase, start, start.with(breaks, sealed("a.md", holds("a", "src/a.py", "x"), holds("b", "src/a.py", "x"))))
	in.Limits = Limits{Sidecars: 1, Claims: 1}
	expect(t, in, "a.md.warrant ERRORED; timeout BROKEN; exit 4")
}

func TestASlowTestStarvesNoCheapCheck(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		base := code.with(sealed("n.md", tested("a", "src/a.py", "hang"), tested("b", "src/a.py", "pass"), timeout))
		in := input(TrustBase, base, base.with(breaks))
		in.Limits.Time = time.Second
		expect(t, in, "a ERRORED; b ERRORED; timeout BROKEN; exit 4")

		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		if _, err := Run(ctx, in); err == nil {
			t.Error("an interrupted run gave a result")
		}
	})
}

func TestEachTestRunsOnceAndAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spared := tested("spared", "src/a.py", "pass spared")
		spared.Checkers = append(spared.Checkers, timeout.Checkers...)
		claims := []warrant.Claim{spared}
		for i := range 20 {
			claims = append(claims, tested(fmt.Sprint(i), "src/a.py", fmt.Sprint("hang ", i%5)))
		}
		var runner testRunner
		base := code.with(sealed("n.md", claims...))
		in := input(TrustBase, base, base.with(breaks))
		in.Checkers = runner.set()
		if result := mustRun(t, in); runner.runs.Load() != 5 || runner.overlaps.Load() != 0 || result.Count(Errored) != 20 {
			t.Errorf("%d runs, %d overlaps: %s", runner.runs.Load(), runner.overlaps.Load(), outline(result))
		}
	})
}

func TestRecall(t *testing.T) {
	root, child, grandchild := draft("n.md", timeout), draft("child.md"), draft("grandchild.md")
	root.Supersedes, child.DerivesFrom = "sha256:old", []string{"sha256:old"}
	base := code.with(files(root), files(child))
	grandchild.DerivesFrom = []string{child.ID}
	base = base.with(files(grandchild))

	in := input(TrustBase, base, base.with(breaks))
	want := []Recall{{child.ID, "child.md", 1, root.ID}, {grandchild.ID, "grandchild.md", 2, root.ID}}
	if got := mustRun(t, in).Recalls; !slices.Equal(got, want) {
		t.Error(got)
	}
	in.Earlier = map[string]Memory{root.ID: {Claims: map[string]State{"timeout": Broken}}}
	if got := mustRun(t, in).Recalls; got != nil {
		t.Errorf("an old break recalls %v", got)
	}
}

func TestProseThatIsSealedAgainIsStillShownUnderBase(t *testing.T) {
	w := draft("n.md", timeout, retries)
	w.Artifact.ContentHash, _ = check.Hash(strings.NewReader("New."), "")
	head := start.with(files(w), tree{"n.md": "New."})
	expect(t, input(TrustBase, start, head), "exit 0", "rewrites the artifact")
	if notes := mustRun(t, input(TrustHead, start, head)).Notes; len(notes) > 0 {
		t.Error(notes)
	}
}

func TestAClaimIsNotPassedOverWhenTimeEndsDuringSelection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		base := code.with(sealed("n.md", watching(timeout, "*.py"), holds("lost", "gone.py", "x")))
		in := input(TrustBase, base, base.with(breaks))
		in.SinceSeal = func(ctx context.Context, _ string, _ []string) ([]Change, error) {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		expect(t, in, "lost ERRORED; timeout ERRORED; exit 5")
	})
}
