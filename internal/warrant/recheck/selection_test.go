package recheck

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"assay/internal/slash"
	"assay/internal/warrant"
)

func TestASymlinkHidesNoChange(t *testing.T) {
	const good, bad = "TIMEOUT = 30\n", "TIMEOUT = 5\n"
	layout := tree{
		"v1/app.py": good, "v2/app.py": bad, "v1/deep/x": "", "cur": link + "v1", "app.py": link + "cur/app.py",
		"down": link + "v1/deep", "up.py": link + "down/../app.py", "pkg/app.py": link + "../app.py",
		"loop": link + "loop", "out": link + "/v1",
	}
	for _, watch := range []string{"cur/app.py", "cur", "cur/*.py", "app.py", "up.py", "pkg", "pkg/*.py"} {
		base := layout.with(sealed("n.md", watching(holds("t", "cur/app.py", "TIMEOUT = 30"), watch, "loop", "out")))
		changes := []tree{{"v1/app.py": bad}, {"cur": link + "v2"}, {"cur": deleted}, {"cur": deleted, "cur/app.py": bad}}
		if watch == "up.py" {
			changes = changes[:1]
		}
		for _, trust := range []Trust{TrustBase, TrustHead} {
			for _, change := range changes {
				if result := mustRun(t, input(trust, base, base.with(change))); result.Exit != ExitRevoked {
					t.Errorf("watching %s, after %q: %s", watch, change, outline(result))
				}
			}
			expect(t, input(trust, base, base.with(tree{"v2/app.py": good})), "exit 0")
		}
	}
}

func TestASidecarCannotBeEditedBehindALink(t *testing.T) {
	base := start.with(tree{"n.md.warrant": link + "x.json", "x.json": start["n.md.warrant"]})
	head := base.with(tree{"x.json": sealed("n.md", retries)["n.md.warrant"]})
	expect(t, input(TrustBase, base, head), "timeout VERIFIED deleted; exit 0")
}

func TestNoChangeMakesASidecarStrayUnseen(t *testing.T) {
	base := code.with(sealed("n.md", timeout))
	renamed := tree{"src/a.py": deleted, "src/core.py": code["src/a.py"]}
	for _, change := range []tree{
		{"n.md": deleted, "n.md.warrant": deleted, "d/n.md": note, "d/n.md.warrant": base["n.md.warrant"]},
		{"n.md.warrant": sealed("other.md", timeout)["other.md.warrant"]},
	} {
		expect(t, input(TrustBase, base, base.with(change)), "timeout VERIFIED edited (location); exit 0")
		stray := base.with(change, renamed)
		expect(t, input(TrustBase, stray, stray.with(tree{"src/core.py": "TIMEOUT = 5\n"})), "timeout ERRORED; exit 5")
		expect(t, input(TrustBase, stray, stray.with(tree{"src/b.py": ""})), "exit 0")
	}
}

func TestALostFileStopsOnlyAChangeThatMayHoldIt(t *testing.T) {
	moved := start.with(tree{"src/a.py": deleted, "lib/a.py": code["src/a.py"], "other.py": "x", "README": "TIMEOUT = 30"})
	if c := mustRun(t, input(TrustBase, start, moved)).Claims[0]; !strings.Contains(c.Unbound, "now lib/a.py") {
		t.Errorf("%+v", c)
	}
	expect(t, input(TrustBase, moved, moved.with(tree{"other.py": "y", "README": ""})), "exit 0", "which is gone")
	in := input(TrustBase, moved, moved.with(tree{"lib/a.py": ""}))
	if c := expect(t, in, "timeout ERRORED; exit 5").Claims[0]; c.Unbound != "" {
		t.Errorf("an earlier move is laid on this change: %+v", c)
	}
	in.Accepted = map[string]string{"timeout": "maintainer"}
	expect(t, in, "timeout ACCEPTED; exit 0")
}

func TestAnOldBranchMeetsOnlyTheNewerClaimsThatItTouches(t *testing.T) {
	tip := code.with(tree{"new.py": "x"}, sealed("n.md", timeout, holds("later", "new.py", "x")))
	for _, trust := range []Trust{TrustBase, TrustHead} {
		for change, want := range map[*tree]string{{"src/b.py": ""}: "exit 0", &breaks: "timeout BROKEN; exit 4"} {
			in := input(trust, code, code.with(*change))
			in.Tip = tip.commit()
			if notes := expect(t, in, want).Notes; len(notes) > 0 {
				t.Error(notes)
			}
		}
	}

	// A trusted head still retires a claim, and has none run twice.
	old := code.with(sealed("n.md", timeout))
	in := input(TrustHead, old, code.with(breaks))
	in.Tip = tip.commit()
	expect(t, in, "timeout RETIRED deleted; exit 0")
	in = input(TrustHead, code, old.with(breaks))
	in.Tip = tip.commit()
	expect(t, in, "timeout BROKEN added; exit 4")
}

func TestAHintAcceptsItsOwnClaimAndNoOther(t *testing.T) {
	for _, id := range []string{"typo timeout", "x,timeout", "`timeout`", "timeout\n", "timeout\u200b", "timeout\u00a0", strings.Repeat("t", 300)} {
		in := input(TrustBase, start, start.with(breaks, sealed("n.md", retries, holds(id, "src/b.py", "R"))))
		own := func(c Claim) bool { return c.ID == id }
		claims := mustRun(t, in).Claims
		hint := claims[slices.IndexFunc(claims, own)].AcceptAs
		command, _ := slash.ParseAccept("/accept-claim " + hint + " " + strings.Repeat("a", 40))
		if !slices.Equal(command.Claims, []string{hint}) || !strings.HasPrefix(hint, "claim-") {
			t.Fatalf("the hint for %q is %q, and names %q", id, hint, command.Claims)
		}
		in.Accepted = map[string]string{hint: "maintainer"}
		for _, c := range mustRun(t, in).Claims {
			if (c.State == Accepted) != own(c) {
				t.Errorf("after the hint for %q, %q is %s", id, c.ID, c.State)
			}
		}
	}
}

func TestClaimsPastTheLimitShareOneEntry(t *testing.T) {
	var many []warrant.Claim
	for i := range 50 {
		many = append(many, warrant.Claim{ID: fmt.Sprintf("c%02d", i)})
	}
	for trust, want := range map[Trust]string{
		TrustBase: "c00 ERRORED added; c01 ERRORED added; m.md.warrant ERRORED; exit 5",
		TrustHead: "c00 UNBACKED added; c01 UNBACKED added; m.md.warrant ERRORED; exit 5",
	} {
		in := input(trust, code, code.with(sealed("m.md", many...)))
		in.Limits.Claims = 2
		if result := expect(t, in, want); !strings.HasSuffix(result.Claims[0].Detail, "48 more") || result.Folds[0].To != Unknown {
			t.Errorf("%+v", result)
		}
	}
}
