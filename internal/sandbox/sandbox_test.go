//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestParseKind(t *testing.T) {
	for text, want := range map[string]Kind{"": Auto, "auto": Auto, "Off\r": Off, "LANDLOCK": Landlock, "bubblewrap": Bubblewrap} {
		if got, err := ParseKind(text); got != want || err != nil {
			t.Errorf("ParseKind(%q) = %v, %v", text, got, err)
		}
	}
	if got, err := ParseKind("of"); err == nil || got == Off {
		t.Errorf("a misspelling gave %v, %v", got, err)
	}
}

func TestOnlyACommandsOwnStatusIsAStatus(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		w := s.workspace(t, host(t, os.Getenv("PATH")))
		for _, status := range []int{0, 1, 2, 137} {
			outcome, err := w.Run(t.Context(), script(fmt.Sprint("echo out; echo err >&2; exit ", status)))
			if want := (Outcome{status, "out\n", "err\n"}); outcome != want || err != nil {
				t.Errorf("got %+v, %v; want %+v", outcome, err, want)
			}
		}
		for want, command := range map[error]Command{
			ErrKilled:    script("kill -KILL $$"),
			ErrNotFound:  {Programs: []string{"no-such-program"}},
			os.ErrClosed: {Programs: []string{"true"}, CopyTo: func(context.Context, string) error { return os.ErrClosed }},
		} {
			if _, err := w.Run(t.Context(), command); !errors.Is(err, want) {
				t.Errorf("error = %v, want %v", err, want)
			}
		}
		for _, command := range []Command{
			{Programs: []string{"true"}, Dir: "absent"},
			{Programs: []string{w.path(copyDir + "/text")}, CopyTo: withFiles(t, files{"text": "no program"})},
		} {
			if outcome, err := w.Run(t.Context(), command); err == nil {
				t.Errorf("%v could not start, yet gave %+v", command.Programs, outcome)
			}
		}
	})
}

func TestASandboxThatBreaksGivesNoStatus(t *testing.T) {
	w := setups[0].workspace(t, host(t, os.Getenv("PATH")))
	jail, _ := w.sandbox.jail()
	for _, program := range []string{"/bin/true", "/bin/false"} {
		jail.bwrap = program
		if outcome, err := w.Run(t.Context(), script("exit 0")); err == nil {
			t.Errorf("with %s for bubblewrap, got %+v", program, outcome)
		}
	}
}

func TestBrokenBubblewrapGivesWayToLandlockAndNeverToOff(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, files{"bwrap": "-> /bin/false"})
	options := host(t, dir)
	options.Kind = Bubblewrap
	if _, err := New(options).Workspace(); !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "ASSAY_SANDBOX=off") {
		t.Errorf("error = %v, want one with the remedy", err)
	}
	setups[1].workspace(t, options)
	options.Kind = Auto
	if kind, err := New(options).Kind(); kind != Landlock || err != nil {
		t.Errorf("got %v, %v; want landlock", kind, err)
	}
}

func TestTheRepositorysOwnBubblewrapIsNeverRun(t *testing.T) {
	options := host(t, "")
	write(t, options.Repository, files{"bin/bwrap": "#!/bin/sh\n"})
	options.Env["PATH"] = options.Repository + "/bin"
	if jail, err := findBubblewrap(options); err == nil {
		t.Errorf("found %s", jail.bwrap)
	}
}

func TestACommandHasNoCredentialAndNoPrivilege(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		options := host(t, os.Getenv("PATH"))
		options.Env["LANG"] = "C.UTF-8"
		w := s.workspace(t, options)
		wantOutput(t, w, script(`echo "$LANG [$GITHUB_TOKEN] $(tool)"`), "C.UTF-8 [] tool")
		if s.kind != Off {
			wantOutput(t, w, script("echo secret >f; chmod 0 f; cat f || echo refused"), "refused")
		}
	})
}

func TestEachRunIsFreshAndNothingIsLeft(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		w := s.workspace(t, host(t, os.Getenv("PATH")))
		command := script(`cat file; ls "$TMPDIR"; echo edited >file; touch "$TMPDIR/left"; mkdir -p a/b; chmod 0 a`)
		command.CopyTo = withFiles(t, files{"file": "original"})
		wantOutput(t, w, command, "original")
		wantOutput(t, w, command, "original")
		check(t, w.Close())
		if realPath(w.outer) != "" {
			t.Error("the workspace remains")
		}
	})
}

func TestOutputIsBoundedWithTheSandboxOff(t *testing.T) {
	options := host(t, os.Getenv("PATH"))
	options.Limits.OutputBytes = 1000
	w := setup{kind: Off}.workspace(t, options)
	for command, want := range map[string]error{
		"head -c 1000 /dev/zero; head -c 1000 /dev/zero >&2": nil, "head -c 1001 /dev/zero": ErrOutput, "head -c 1001 /dev/zero >&2": ErrOutput,
	} {
		if _, err := w.Run(t.Context(), script(command)); !errors.Is(err, want) {
			t.Errorf("%s: error = %v", command, err)
		}
	}
}

func TestAFolderMayGrowByItsQuota(t *testing.T) {
	dir := t.TempDir()
	write := func(size int) {
		if err := os.WriteFile(filepath.Join(dir, "a"), make([]byte, size), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(0)
	quota := newDiskQuota(dir, 1000)
	for past := range 2 {
		if write(1000 + past); quota.exceeded() != (past > 0) {
			t.Errorf("%d past the quota: exceeded is %t", past, quota.exceeded())
		}
	}
}

func TestALimitHoldsForACommandThatEndsBeforeItIsSampled(t *testing.T) {
	options := host(t, os.Getenv("PATH"))
	options.Limits.DiskBytes = 10_000
	if _, err := setups[1].workspace(t, options).Run(t.Context(), script(">a; >b; >c")); !errors.Is(err, ErrDisk) {
		t.Errorf("error = %v", err)
	}
}

func TestAFileLeftByACommandIsNoTrap(t *testing.T) {
	options := host(t, os.Getenv("PATH"))
	options.Limits.OutputBytes = 1000
	w := setup{kind: Off}.workspace(t, options)
	for _, trap := range []string{
		`ln -s ~/canary canary`, `mkfifo canary`, `head -c 1001 /dev/zero >canary`, `cd ..; rmdir tmp; ln -s ~ tmp`,
	} {
		wantOutput(t, w, script(`cd "$TMPDIR" && `+trap+` && echo set`), "set")
		if content, err := w.ReadTemp("canary"); err == nil {
			t.Errorf("after %q, read %.20q", trap, content)
		}
	}
}

func TestExtraPathsAreReadOnly(t *testing.T) {
	eachSetup(t, func(t *testing.T, s setup) {
		options := host(t, os.Getenv("PATH"))
		extra := filepath.Join(options.Env["HOME"], "canary")
		options.ReadOnly = []string{extra}
		want := "canary"
		if s.kind == Off {
			want = "written"
		}
		wantOutput(t, s.workspace(t, options), script(fmt.Sprintf("echo written >'%s'; cat '%[1]s'", extra)), want)
	})
}

func BenchmarkRun(b *testing.B) {
	for _, kind := range []Kind{Bubblewrap, Landlock, Off} {
		b.Run(kind.String(), func(b *testing.B) {
			w, err := New(Options{Kind: kind, Env: map[string]string{"PATH": os.Getenv("PATH")}}).Workspace()
			if err != nil {
				b.Skip(err)
			}
			defer w.Close()
			for b.Loop() {
				if _, err := w.Run(b.Context(), script("true")); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
