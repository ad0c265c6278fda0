package recheck

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"assay/internal/warrant"
)

func TestMain(m *testing.M) {
	// The command line can still override these.
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	_ = flag.Set("rapid.checks", "200")
	os.Exit(m.Run())
}

func pick[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "") }

func drawCode(t *rapid.T) tree {
	drawn := tree{}
	for _, name := range []string{"src/a", "src/b", "lib/c"} {
		drawn[name] = pick(t, name+" on", name+" on", name+" off", deleted)
	}
	return tree{}.with(drawn)
}

func drawWarrant(t *rapid.T, artifact string) *warrant.Warrant {
	w := draft(artifact)
	w.FoldPolicy.RevokeOn = pick(t, warrant.LoadBearingBroken, warrant.AnyBroken)
	for _, id := range []string{"x", "y", "z"} {
		file := pick(t, "src/a", "src/b", "lib/c")
		claim := pick(t, holds(id, file, " on"), holds(id, file, " on"), tested(id, file, pick(t, "pass", "fail", "crash")))
		claim = watching(claim, pick(t, file, file, "src", "*/c"))
		if claim.LoadBearing = pick(t, true, false); pick(t, true, true, false) {
			w.Claims = append(w.Claims, claim)
		}
	}
	return w
}

// drawTampering is anything that a change might do to the sidecars of base.
func drawTampering(t *rapid.T, base tree) tree {
	change := tree{}
	for _, artifact := range []string{"n.md", "m.md", "new.md", ".venv/n.md"} {
		forged := files(drawWarrant(t, pick(t, artifact, "n.md")))
		for _, content := range []string{forged[artifact+warrant.Suffix], forged["n.md.warrant"]} {
			if content != "" && pick(t, true, true, false) {
				change[artifact+warrant.Suffix] = pick(t, content, content, deleted, "{", base["n.md.warrant"], base["m.md.warrant"])
			}
		}
	}
	return change
}

func TestUnderBaseOnlyTheCodeDecides(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sidecars := files(drawWarrant(t, "n.md")).with(files(drawWarrant(t, "m.md")))
		base, head := drawCode(t).with(sidecars), drawCode(t).with(sidecars)
		honest := mustRun(t, input(TrustBase, base, head))
		tampered := mustRun(t, input(TrustBase, base, head.with(drawTampering(t, base))))

		worst := func(r Result) (weight Weight) {
			for _, c := range r.Claims {
				weight = max(weight, weigh(c.State, c.Decisive))
			}
			return weight
		}
		if worst(tampered) < worst(honest) || honest.Exit == ExitRevoked && tampered.Exit != ExitRevoked {
			t.Fatalf("honest: %s\ntampered: %s", outline(honest), outline(tampered))
		}
		for _, want := range honest.Claims {
			if !slices.ContainsFunc(tampered.Claims, func(got Claim) bool {
				return got.WarrantID == want.WarrantID && got.ID == want.ID && got.Text == want.Text &&
					got.State == want.State && got.Detail == want.Detail && got.Decisive == want.Decisive
			}) {
				t.Fatalf("lost %+v\nfrom %+v", want, tampered.Claims)
			}
		}
	})
}

func TestAnErrorNeverFoldsToTrusted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base := drawCode(t).with(files(drawWarrant(t, "n.md")), files(drawWarrant(t, "m.md")))
		in := input(pick(t, TrustBase, TrustHead), base, base.with(drawCode(t), drawTampering(t, base)))
		in.Limits = Limits{Claims: pick(t, 0, 0, 1), Sidecars: pick(t, 0, 0, 1)}
		in.Accepted = map[string]string{pick(t, "x", "y", "n.md#z", ""): "maintainer"}
		result := mustRun(t, in)
		for _, c := range result.Claims {
			trusted := slices.ContainsFunc(result.Folds, func(f Fold) bool { return f.WarrantID == c.WarrantID && f.To == Trusted })
			switch {
			case c.State.Failing() && (trusted || result.Exit == ExitOK), c.State == Accepted && trusted,
				c.State == Errored && c.LoadBearing && !FailOnRevoked.Fails(result.Exit),
				c.State == Accepted && c.Alteration == Unchanged:
				t.Fatalf("%+v\nin %s", c, outline(result))
			}
		}
		if again := mustRun(t, in); !reflect.DeepEqual(again, result) {
			t.Fatalf("two runs differ:\n%+v\n%+v", result, again)
		}
	})
}

func TestSearchingForAWatchAgreesWithMatchingEveryPath(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		claim := watching(timeout, rapid.StringMatching(`[ab*?\[\]/.-]{1,4}`).Draw(t, "watch"))
		names := rapid.SliceOfNDistinct(rapid.StringMatching(`[ab\[-]{1,2}(/[ab\]]{1,2}){0,2}`), 0, 30, rapid.ID).Draw(t, "names")
		slices.Sort(names)
		got := newBindings(nil).of(&claim)[0].matches(t.Context(), names, len(names)+1)
		want := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !claim.Checkers[0].Watches(name) })
		if got = slices.Sorted(slices.Values(got)); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
