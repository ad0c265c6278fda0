package recheck

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"assay/internal/check"
	textforms "assay/internal/check/text"
	"assay/internal/warrant"
)

// tree is a commit's files.
type tree map[string]string

const (
	note    = "The limits.\n"
	deleted = "\x00deleted"
	// link starts the content of a symlink, and its target follows.
	link = "\x00link to "
)

// with returns a copy that has the changes.
func (t tree) with(changes ...tree) tree {
	next := maps.Clone(t)
	for _, change := range changes {
		maps.Copy(next, change)
	}
	maps.DeleteFunc(next, func(_, content string) bool { return content == deleted })
	return next
}

func (t tree) commit() *Commit {
	files := fstest.MapFS{}
	for name, content := range t {
		target, isLink := strings.CutPrefix(content, link)
		if files[name] = (&fstest.MapFile{Data: []byte(target)}); isLink {
			files[name].Mode = fs.ModeSymlink
		}
	}
	return &Commit{files, slices.Collect(maps.Keys(t))}
}

// changesTo takes a file that left one name and came whole to another for a rename.
func (t tree) changesTo(head tree) (changes []Change) {
	moved := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(t)) {
		if now, kept := head[name]; kept && now != t[name] {
			changes = append(changes, Change{name, name})
		} else if !kept {
			change := Change{From: name}
			for _, other := range slices.Sorted(maps.Keys(head)) {
				if _, old := t[other]; !old && head[other] == t[name] && !moved[other] && change.To == "" {
					change.To, moved[other] = other, true
				}
			}
			changes = append(changes, change)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(head)) {
		if _, old := t[name]; !old && !moved[name] {
			changes = append(changes, Change{To: name})
		}
	}
	return changes
}

// holds is a load-bearing claim that a file holds a text.
func holds(id, file, literal string) warrant.Claim {
	checker := warrant.NewChecker("C3", "string:"+file+"::"+literal)
	checker.Watch = []string{file}
	return warrant.Claim{ID: id, Text: file + " has " + literal, Kind: warrant.Fact, LoadBearing: true, Checkers: []warrant.Checker{checker}}
}

// tested is a load-bearing claim whose executing checker gives an outcome of [testRunner].
func tested(id, watch, outcome string) warrant.Claim {
	claim := holds(id, watch, "")
	claim.Checkers[0].Type, claim.Checkers[0].Program = "C4", "test:"+outcome
	return claim
}

func minor(claim warrant.Claim) warrant.Claim {
	claim.LoadBearing = false
	return claim
}

func watching(claim warrant.Claim, watch ...string) warrant.Claim {
	claim = claim.Clone()
	claim.Checkers[0].Watch = watch
	return claim
}

func draft(artifact string, claims ...warrant.Claim) *warrant.Warrant {
	hash, _ := check.Hash(strings.NewReader(note), "")
	return &warrant.Warrant{
		Artifact: warrant.Artifact{URI: artifact, ContentHash: hash, GitRef: "sealed-here"},
		Claims:   claims, FoldPolicy: warrant.DefaultFoldPolicy(),
	}
}

// files seals a warrant, and gives its artifact and sidecar.
func files(w *warrant.Warrant) tree {
	w.ID = w.ComputeID()
	return tree{w.Artifact.URI: note, w.Path(): string(w.Marshal())}
}

func sealed(artifact string, claims ...warrant.Claim) tree { return files(draft(artifact, claims...)) }

// testRunner stands for an executing form.
type testRunner struct{ runs, running, overlaps atomic.Int32 }

type testProgram struct {
	*testRunner
	outcome string
}

func (testProgram) Paths() []string { return nil }

func (p testProgram) Run(ctx context.Context, _ *check.Snapshot) check.Result {
	if p.runs.Add(1); p.running.Add(1) > 1 {
		p.overlaps.Add(1)
	}
	defer p.running.Add(-1)
	switch outcome, _, _ := strings.Cut(p.outcome, " "); outcome {
	case "pass":
		return check.Passed(check.Place{})
	case "fail":
		return check.Failed(check.Place{}, "test_failing")
	case "hang":
		<-ctx.Done()
	}
	return check.Errored("%s", p.outcome)
}

func (r *testRunner) set() check.Set {
	form := check.Form{Type: "C4", Name: "test", Needs: check.RunTests, Parse: func(outcome string, _ check.Spec) (check.Program, error) {
		return testProgram{r, outcome}, nil
	}}
	return check.Set{Forms: append(textforms.Forms(), form), Allow: check.RunTests}
}

func input(trust Trust, base, head tree) Input {
	now := head.commit()
	return Input{
		Links: slices.DeleteFunc(slices.Clone(now.Paths), func(name string) bool { return !strings.HasPrefix(head[name], link) }),
		Head:  &check.Snapshot{Files: now.Files}, Paths: now.Paths, Base: base.commit(), Changes: base.changesTo(head),
		Checkers: new(testRunner).set(), Trust: trust,
	}
}

func mustRun(t interface{ Fatal(...any) }, in Input) Result {
	result, err := Run(context.Background(), in)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// outline gives each candidate's id, state and alteration, sorted, and then the exit status.
func outline(r Result) string {
	var lines []string
	for _, c := range r.Claims {
		line := c.ID + " " + c.State.String()
		if c.WarrantID == "" {
			line = c.Sidecar + line
		}
		if c.Alteration != Unchanged {
			line += " " + c.Altered()
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return strings.Join(append(lines, fmt.Sprint("exit ", r.Exit)), "; ")
}

func expect(t *testing.T, in Input, want string, notes ...string) Result {
	t.Helper()
	result := mustRun(t, in)
	if got := outline(result); got != want {
		t.Fatalf("got  %s\nwant %s\n%+v", got, want, result)
	}
	for _, note := range notes {
		if !strings.Contains(fmt.Sprint(result.Notes), note) {
			t.Fatalf("no note says %q: %v", note, result.Notes)
		}
	}
	return result
}

var (
	code    = tree{"src/a.py": "import os\nTIMEOUT = 30\n", "src/b.py": "RETRIES = 3\n"}
	timeout = holds("timeout", "src/a.py", "TIMEOUT = 30")
	retries = holds("retries", "src/b.py", "RETRIES = 3")
	start   = code.with(sealed("n.md", timeout, retries))
	breaks  = tree{"src/a.py": "import os\nTIMEOUT = 5\n"}
	touches = tree{"src/a.py": "TIMEOUT = 30\n"}
)
