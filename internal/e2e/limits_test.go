//go:build linux

package e2e

import (
	"cmp"
	"fmt"
	"go/constant"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"assay/internal/git/gittest"
)

// An edge drives the binary to a limit. Its size is read from docs/limits.md, so what is tried is what is stated.
type edge struct {
	input string
	try   func(x *trial, size int) outcome
	// at is the outcome at the limit, and past that of one more.
	at, past outcome
	cost     expense
}

// expense says which sides of an edge need roomier caps. Those, and every trial at a limit, need CI_COSTLY=1.
type expense int

const (
	cheap expense = iota
	costlyAt
	costly
)

// An innerEdge is too costly or too slow to reach through the binary, so a package's tests try it.
type innerEdge struct {
	input, folder string
	// tests and constants are separated by spaces. The constants are the stated numbers, in order.
	tests, constants string
}

func TestEveryLimitHoldsAtItsEdge(t *testing.T) {
	t.Parallel()
	stated := statedLimits(t)
	for _, e := range edges {
		side := func(name string, beyond int, isCostly bool, want outcome) {
			t.Run(e.input+"/"+name, func(t *testing.T) {
				if (isCostly || beyond == 0) && os.Getenv("CI_COSTLY") != "1" {
					t.Skip("costly; set CI_COSTLY=1")
				}
				if len(stated[e.input]) != 1 {
					t.Fatalf("docs/limits.md gives %v, want one number", stated[e.input])
				}
				x := &trial{T: t, caps: usualCaps}
				if isCostly {
					x.caps = roomyCaps
				}
				got := e.try(x, stated[e.input][0]+beyond)
				if !got.is(want) || beyond == 0 && strings.Contains(got.says, e.past.says) {
					t.Errorf("want status %d and %q, got %s", want.status, want.says, got)
				}
			})
		}
		side("at", 0, e.cost >= costlyAt, e.at)
		side("past", 1, e.cost == costly, e.past)
	}
}

// Far past a limit, the refusal must cost no more than just past it.
func TestABillionPathsMeetTheLimitUnderTheCaps(t *testing.T) {
	x := &trial{T: t, caps: usualCaps}
	repo := x.history(nil).repo()
	entry := "100644 blob " + repo.Feed("a\n", "hash-object", "-w", "--stdin")
	for range 9 {
		entry = "040000 tree " + repo.Feed(numbered(10, entry+"\t#\n", ""), "mktree")
	}
	repo.Git("update-ref", "refs/heads/change", repo.Git("commit-tree", strings.Fields(entry)[2], "-p", "main", "-m", "Change"))
	if got := x.review(); !got.is(unfinished("files; review it in parts")) {
		t.Errorf("got %s", got)
	}
}

func TestTheCapsOfALimitsTrialCanFire(t *testing.T) {
	t.Run("memory", func(t *testing.T) {
		x := &trial{T: t, caps: caps{memory: 48 << 20, cpuSeconds: usualCaps.cpuSeconds}}
		if got := x.reviewOf(gittest.Files{"a.txt": strings.Repeat("\n", 5_000_000)}); !got.crashed() {
			t.Errorf("got %s", got)
		}
	})
	t.Run("time", func(t *testing.T) {
		x := &trial{T: t, caps: caps{memory: usualCaps.memory, cpuSeconds: 1}}
		if got := x.verify("C3", `regex:a::^(a|aa)+$`, "a", strings.Repeat("a", 100)+"b"); !got.crashed() {
			t.Errorf("got %s", got)
		}
	})
}

func TestEveryStatedLimitHasATrial(t *testing.T) {
	t.Parallel()
	stated, tried := statedLimits(t), map[string]bool{}
	for _, e := range edges {
		tried[e.input] = true
	}
	for _, e := range innerEdges {
		tried[e.input] = true
		_, tests := sourceOf(t, e.folder)
		for name := range strings.FieldsSeq(e.tests) {
			if !strings.Contains(tests, "\nfunc Test"+name+"(") {
				t.Errorf("%s: %s has no Test%s", e.input, e.folder, name)
			}
		}
		var values []int
		for name := range strings.FieldsSeq(e.constants) {
			values = append(values, constantIn(t, e.folder, name))
		}
		if e.tests == "" || !slices.Equal(values, stated[e.input]) {
			t.Errorf("%s: the page has %v, and the code %v, tried by %q", e.input, stated[e.input], values, e.tests)
		}
	}
	for input := range stated {
		if !tried[input] {
			t.Errorf("%q is in docs/limits.md, and has no trial", input)
		}
	}
	for input := range tried {
		if stated[input] == nil {
			t.Errorf("%q has a trial, and no number in docs/limits.md", input)
		}
	}
}

var (
	quantity = regexp.MustCompile(`(\d+(?:,\d{3})*)(?: ([KMG]iB|second|minute|hour))?`)
	units    = map[string]int{"": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "second": 1, "minute": 60, "hour": 3600}
	// inSeconds rewrites the durations in a constant.
	inSeconds = strings.NewReplacer("time.Second", "1", "time.Minute", "60", "time.Hour", "3600")
)

// statedLimits gives the numbers in each row's second cell, with sizes in bytes and times in seconds.
func statedLimits(t *testing.T) map[string][]int {
	t.Helper()
	stated := map[string][]int{}
	for line := range strings.Lines(projectFile(t, "docs/limits.md")) {
		cells := strings.Split(line, "|")
		if !strings.HasPrefix(line, "| ") || cells[1] == " Input " {
			continue
		}
		input := strings.TrimSpace(cells[1])
		if _, repeated := stated[input]; repeated || len(cells) != 5 {
			t.Fatalf("want three cells, and each input once: %s", line)
		}
		stated[input] = nil
		for _, found := range quantity.FindAllStringSubmatch(cells[2], -1) {
			n, _ := strconv.Atoi(strings.ReplaceAll(found[1], ",", "")) // They are digits.
			stated[input] = append(stated[input], n*units[found[2]])
		}
	}
	return stated
}

func sourceOf(t *testing.T, folder string) (code, tests string) {
	t.Helper()
	names, _ := filepath.Glob(filepath.Join(projectRoot, "internal", folder, "*.go")) // The pattern is sound.
	for _, name := range names {
		if text := projectFile(t, filepath.Join("internal", folder, filepath.Base(name))); strings.HasSuffix(name, "_test.go") {
			tests += text
		} else {
			code += text
		}
	}
	return code, tests
}

// constantIn works out a constant, or the default of a field of limits. It takes "a*8" and "../folder.a" too.
func constantIn(t *testing.T, folder, name string) int {
	t.Helper()
	if a, b, isProduct := strings.Cut(name, "*"); isProduct {
		return constantIn(t, folder, a) * constantIn(t, folder, b)
	}
	if n, err := strconv.Atoi(name); err == nil {
		return n
	}
	if dot := strings.LastIndex(name, "."); dot >= 0 {
		folder, name = filepath.Join(folder, name[:dot]), name[dot+1:]
	}
	code, _ := sourceOf(t, folder)
	found := regexp.MustCompile(fmt.Sprintf(`(?m)^(?:const |\t)%s +(?:\w+ +)?= (.+)|cmp\.Or\(l\.%[1]s, ([^)]+)\)`, name)).FindStringSubmatch(code)
	if found == nil {
		t.Fatalf("there is no constant %s", name)
	}
	result, err := types.Eval(token.NewFileSet(), nil, token.NoPos, inSeconds.Replace(cmp.Or(found[1], found[2])))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	value, _ := constant.Int64Val(result.Value)
	return int(value)
}
