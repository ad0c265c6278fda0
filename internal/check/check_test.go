package check_test

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"testing"
	"time"

	"assay/internal/check"
	"assay/internal/check/checktest"
)

type program func(context.Context) check.Result

func (program) Paths() []string { return nil }

func (p program) Run(ctx context.Context, _ *check.Snapshot) check.Result { return p(ctx) }

func setOf(needs check.Right, run program) check.Set {
	parse := func(operand string, _ check.Spec) (check.Program, error) {
		if operand == "" {
			return nil, errors.New("empty")
		}
		return run, nil
	}
	return check.Set{Forms: []check.Form{{Type: "C3", Name: "form", Needs: needs, Parse: parse}}}
}

func passes(context.Context) check.Result { return check.Passed(check.Place{}) }

var spec = check.Spec{Type: "C3", Program: "form:x"}

func TestTheZeroResultIsAnError(t *testing.T) {
	if got := (check.Result{}).Status; got != check.Error || got.String() != "ERROR" {
		t.Errorf("got %v", got)
	}
}

func TestAFormRunsOnlyWithItsRight(t *testing.T) {
	for needs := range check.RunShell + 1 {
		for allow := range check.RunShell + 1 {
			ran := false
			set := setOf(needs, func(ctx context.Context) check.Result { ran = true; return passes(ctx) })
			set.Allow = allow
			got := set.Run(t.Context(), nil, spec)
			if blocked := got.Status == check.Error && strings.HasPrefix(got.Detail, check.Blocked); ran == blocked || ran != (needs <= allow) {
				t.Errorf("needs %d, allowed %d: ran %v, %+v", needs, allow, ran, got)
			}
		}
	}
}

func TestAMalformedCheckerIsAnError(t *testing.T) {
	for bad, want := range map[[2]string]string{
		{"C9", "form:x"}:  "ERROR bad_program: unknown checker type",
		{"C3", "other:x"}: `ERROR bad_program: unknown form "other"; a C3 program starts with one of form`,
		{"C3", "form:"}:   "ERROR bad_program: empty",
	} {
		checktest.Want(t, bad[1], setOf(check.Read, passes).Run(t.Context(), nil, check.Spec{Type: bad[0], Program: bad[1]}), want)
	}
}

func TestACrashIsAnError(t *testing.T) {
	set := setOf(check.Read, func(context.Context) check.Result { panic("boom") })
	checktest.Want(t, "panic", set.Run(t.Context(), nil, spec), "ERROR checker_crashed: boom")
}

func TestWhatWasCutShortIsAnError(t *testing.T) {
	for _, status := range []check.Status{check.Pass, check.Fail} {
		set := setOf(check.Read, func(ctx context.Context) check.Result { <-ctx.Done(); return check.Result{Status: status} })
		brief := spec
		brief.Timeout = time.Millisecond
		checktest.Want(t, "late", set.Run(t.Context(), nil, brief), "ERROR timeout")
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		checktest.Want(t, "cancelled", set.Run(ctx, nil, spec), "ERROR interrupted")
	}
}

func TestATimeoutHasADefaultAndACeiling(t *testing.T) {
	for stated, want := range map[time.Duration]time.Duration{
		0: check.DefaultTimeout, -1: check.DefaultTimeout, check.MaxTimeout: check.MaxTimeout, check.MaxTimeout + time.Second: check.MaxTimeout,
	} {
		var deadline time.Time
		set := setOf(check.Read, func(ctx context.Context) check.Result { deadline, _ = ctx.Deadline(); return passes(ctx) })
		before := time.Now()
		set.Run(t.Context(), nil, check.Spec{Type: "C3", Program: "form:x", Timeout: stated})
		if deadline.Before(before.Add(want)) || deadline.After(time.Now().Add(want)) {
			t.Errorf("a timeout of %v gave %v, want %v", stated, deadline.Sub(before), want)
		}
	}
}

func TestAPathStaysInTheRepository(t *testing.T) {
	for _, name := range []string{"", "..", "../a", "a/../../b", "/etc/hosts", ".git", ".git/config", "a/../.GIT/config", "a\x00b"} {
		if clean, err := check.CleanPath(name); err == nil {
			t.Errorf("%q was accepted as %q", name, clean)
		}
	}
	for name, want := range map[string]string{"./a//b/": "a/b", "a/../b": "b", ".github/x": ".github/x", "..a": "..a"} {
		if clean, err := check.CleanPath(name); clean != want || err != nil {
			t.Errorf("%q gave %q, %v", name, clean, err)
		}
	}
}

func TestOnlyAFileThatLeftIsFollowed(t *testing.T) {
	in := checktest.Files("back", "", "new", "")
	in.Renamed = map[string]string{"old": "new", "back": "new"}
	if old, back := in.Locate("old"), in.Locate("back"); old != "new" || back != "back" {
		t.Errorf("got %q and %q", old, back)
	}
}

func TestTextIsTheSameHoweverItWasSaved(t *testing.T) {
	for _, saved := range []string{"é\nb\n", "é\r\nb\r", "\uFEFFé\nb\n", checktest.UTF16("é\r\nb\r\n")} {
		if got, err := checktest.Files("f", saved).Text("f"); got != "é\nb\n" || err != nil {
			t.Errorf("%q gave %q, %v", saved, got, err)
		}
	}
}

func TestOnlyAFileKnownToBeGoneFails(t *testing.T) {
	in := checktest.Files("folder/f", "", "large", strings.Repeat("x", check.MaxTextBytes+1))
	for name, want := range map[string]string{"absent": "FAIL file_gone", "folder": "FAIL file_gone", "large": "ERROR unreadable: large: it is over"} {
		_, err := in.Text(name)
		checktest.Want(t, name, check.Unreadable(name, err), want)
	}
	checktest.Want(t, "denied", check.Unreadable("f", fs.ErrPermission), "ERROR unreadable")
}
