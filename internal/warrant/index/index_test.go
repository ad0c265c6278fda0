package index

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"assay/internal/git"
	"assay/internal/git/gittest"
	"assay/internal/warrant"
	"assay/internal/warrant/recheck"
)

type checkout struct {
	dir     string
	tracked []string
}

func (c checkout) WorkDir() string                                       { return c.dir }
func (c checkout) WorkPaths(context.Context) ([]string, []string, error) { return c.tracked, nil, nil }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fresh(t *testing.T) *Index { return must(Open(t.Context(), checkout{dir: t.TempDir()})) }

func (x *Index) path(name string) string { return filepath.Join(x.top, Dir, name) }

func outcome(id string, state recheck.State) recheck.Result {
	return recheck.Result{Claims: []recheck.Claim{{WarrantID: "w", ID: id, State: state, Detail: strings.Repeat("é", 500)}}}
}

func kinds(x *Index) (all string) {
	for _, event := range must(x.Events()) {
		all += fmt.Sprint(event.Seq, " ", event.Kind, "; ")
	}
	return all
}

func TestOnlyAChangeOfStateIsLogged(t *testing.T) {
	x := fresh(t)
	ok(t, x.Sealed(&warrant.Warrant{ID: "w"}))
	for _, state := range []recheck.State{recheck.Broken, recheck.Broken, recheck.Accepted} {
		ok(t, x.Record(outcome("c", state), []recheck.Change{{From: "a", To: "b"}}))
	}
	want := State{version, map[string]recheck.Memory{"w": {Sealed: true, Rechecked: true, Claims: map[string]recheck.State{"c": recheck.Broken}}}, map[string]string{"a": "b"}}
	if got := must(x.State()); !reflect.DeepEqual(got, want) {
		t.Errorf("%+v", got)
	}
	ok(t, x.Record(outcome("c", recheck.Verified), nil))
	if got := kinds(x); got != "1 sealed; 2 claim.stale; 3 claim.broken; 4 claim.stale; 5 claim.stale; 6 claim.accepted; 7 claim.stale; 8 claim.verified; " {
		t.Error(got)
	}
	if detail := *must(x.Events())[2].Cause.Detail; detail != strings.Repeat("é", maxDetail) {
		t.Error(detail)
	}
	if ok(t, x.Keep(nil)); len(must(x.State()).Warrants) != 0 {
		t.Error("a warrant that is gone was kept")
	}
}

func TestConcurrentWritersLoseNothing(t *testing.T) {
	const writers = 16
	x := fresh(t)
	var group sync.WaitGroup
	for i := range writers {
		group.Go(func() {
			if err := x.Record(outcome(fmt.Sprint(i), recheck.Broken), nil); err != nil {
				t.Error(err)
			} else if _, err := x.State(); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if claims, events := len(must(x.State()).Warrants["w"].Claims), len(must(x.Events())); claims != writers || events != 2*writers {
		t.Errorf("%d claims and %d events", claims, events)
	}
}

func TestItHidesFromGitAndLeavesDoriansFilesAlone(t *testing.T) {
	gittest.Isolate(t)
	repo := gittest.New(t)
	repo.Commit("Start", gittest.Files{".warrant/.gitignore": "index.sqlite\n"})
	repo.Write(gittest.Files{".warrant/index.sqlite": "theirs"})
	local := must(git.Open(t.Context(), repo.Dir))
	defer local.Close()
	ok(t, must(Open(t.Context(), local)).Sealed(&warrant.Warrant{ID: "w"}))
	if status := repo.Git("status", "--porcelain"); status != "" || string(must(os.ReadFile(repo.Path(".warrant/index.sqlite")))) != "theirs" {
		t.Errorf("status %q", status)
	}
}

func TestATrackedIndexIsRefused(t *testing.T) {
	for name, refused := range map[string]bool{
		Dir + "/state.json": true, Dir: true, parent: true, ".WARRANT/Assay/state.json": true,
		".warrant/.gitignore": false, "a.warrant": false, "sub/" + Dir + "/state.json": false,
	} {
		if _, err := Open(t.Context(), checkout{tracked: []string{name}}); (err != nil) != refused {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestNoSymlinkIsFollowed(t *testing.T) {
	for _, link := range []string{parent, Dir, Dir + "/lock", Dir + "/.gitignore", Dir + "/" + stateFile, Dir + "/" + logFile, Dir + "/state.json.new"} {
		x := fresh(t)
		at, target := filepath.Join(x.top, link), filepath.Join(x.top, "src")
		ok(t, os.MkdirAll(target, 0o755))
		ok(t, os.MkdirAll(filepath.Dir(at), 0o755))
		if len(link) > len(Dir) {
			target = filepath.Join(target, "victim")
		}
		ok(t, os.Symlink(must(filepath.Rel(filepath.Dir(at), target)), at))
		// A draft's name is simply taken back.
		if err := x.Sealed(&warrant.Warrant{ID: "w"}); (err == nil) != strings.HasSuffix(link, ".new") {
			t.Errorf("%s: %v", link, err)
		}
		if written := must(os.ReadDir(filepath.Join(x.top, "src"))); len(written) > 0 {
			t.Errorf("%s: wrote %v", link, written)
		}
	}
}

func TestAStateThatCannotBeReadIsNotEmpty(t *testing.T) {
	for content, want := range map[string]string{
		"": "delete the folder", `{"version": 2}`: "format 2", `{"version": 1, "warrants": {"w": {"claims": {"c": "FINE"}}}}`: "unknown claim state",
	} {
		x := fresh(t)
		ok(t, x.Keep(nil))
		ok(t, os.WriteFile(x.path(stateFile), []byte(content), 0o644))
		if _, err := x.State(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", content, err)
		}
		if x.Keep(nil) == nil {
			t.Errorf("%q was overwritten", content)
		}
	}
}

func TestTheLogSurvivesACrashAndStaysBounded(t *testing.T) {
	x := fresh(t)
	seal := func() { ok(t, x.Sealed(&warrant.Warrant{ID: "w"})) }
	add := func(text string) {
		ok(t, os.WriteFile(x.path(logFile), append(must(os.ReadFile(x.path(logFile))), text...), 0o644))
	}
	seal()
	add(`{"kind": "tor`)
	if seal(); kinds(x) != "1 sealed; 3 sealed; " {
		t.Error(kinds(x))
	}
	size := func() int64 { return must(os.Stat(x.path(logFile))).Size() }
	before := size()
	seal()
	// Growing the file leaves a torn line, which the next event must end.
	full := maxLogBytes - (size() - before) - int64(len("\n"))
	ok(t, os.Truncate(x.path(logFile), full))
	if seal(); size() != maxLogBytes {
		t.Errorf("a full log has %d bytes", size())
	}
	ok(t, os.Truncate(x.path(logFile), full))
	add("x")
	if seal(); kinds(x) != "6 sealed; " {
		t.Error(kinds(x))
	}
}
