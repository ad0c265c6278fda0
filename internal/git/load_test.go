package git

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"assay/internal/diff"
	"assay/internal/git/gittest"
)

func TestKindsOfChange(t *testing.T) {
	long := numbered(20)
	tests := []struct {
		name   string
		base   files
		remove []string
		write  files
		want   []string
	}{
		{name: "nothing", base: files{"a": "1\n"}},
		{
			name: "added, edited and deleted", base: files{"a": "1\n2\n3\n", "b": "gone\n"},
			remove: []string{"b"}, write: files{"a": "1\ntwo\n3\n", "d/c": "new\n"},
			want: []string{"modified a -2:2 +2:two", "deleted b -1:gone", "added d/c +1:new"},
		},
		{
			name: "renamed", base: files{"a": long, "b": "same\n"},
			remove: []string{"a", "b"}, write: files{"x": long + "more\n", "y": "same\n"},
			want: []string{"renamed x from a +21:more", "renamed y from b"},
		},
		{
			name: "empty files", base: files{"emptied": "1\n", "filled": ""},
			write: files{"emptied": "", "filled": "1\n", "new": ""},
			want:  []string{"modified emptied -1:1", "modified filled +1:1", "added new"},
		},
		{
			name: "a file and a folder swap", base: files{"a": "1\n", "b/c": "2\n"},
			remove: []string{"a", "b"}, write: files{"a/c": "3\n", "b": "4\n"},
			want: []string{"deleted a -1:1", "added a/c +1:3", "added b +1:4", "deleted b/c -1:2"},
		},
		{
			name: "CRLF", base: files{"a": "1\r\n\r\n3\r\n"},
			write: files{"a": "1\r\n\r\nthree\r\n", "b": "1\r\n2\r\n"},
			want:  []string{"modified a -3:3 +3:three", "added b +1:1 +2:2"},
		},
		{
			name: "no newline at the end", base: files{"a": "1\n2", "b": "1\n2"},
			write: files{"a": "1\ntwo", "b": "1\n2\n3\n", "c": "1"},
			want:  []string{"modified a -2:2 +2:two", "modified b -2:2 +2:2 +3:3", "added c +1:1"},
		},
		{
			name: "lines that look like a patch", base: files{"a": "-- 1\n", "b": "1\n"},
			write: files{"a": "++ 1\n@@ -1 +1 @@\n", "b": "2\n"},
			want:  []string{"modified a -1:-- 1 +1:++ 1 +2:@@ -1 +1 @@", "modified b -1:1 +1:2"},
		},
		{
			name: "binaries", base: files{"edited.png": png, "gone.pdf": "%PDF\x00\xff"},
			remove: []string{"gone.pdf"}, write: files{"edited.png": png + "\x01", "tool": "\x7fELF\x02\x01\x00\xff", "a.go": "x\n"},
			want: []string{"modified edited.png binary", "deleted gone.pdf binary", "added tool binary", "added a.go +1:x"},
		},
		{
			name: "a NUL byte hides nothing", base: files{"a.go": "1\n", "notes": "1\n"},
			write: files{"a.go": "1\nev\x00il\n", "notes": "\x00\x01\x02\n", "run.png": "#!/bin/sh\n\x00evil\n"},
			want:  []string{"modified a.go nul +2:evil", "modified notes nul -1:1 +1:\x01\x02", "added run.png nul +1:#!/bin/sh +2:evil"},
		},
		{
			name: "a binary renamed to source is new", base: files{"a.gif": "GIF89a;evil\x00\n"},
			remove: []string{"a.gif"}, write: files{"a.sh": "GIF89a;evil\x00\n"},
			want: []string{"renamed a.sh from a.gif nul +1:GIF89a;evil"},
		},
		{
			name: "ignored paths", base: files{"vendor/edited": "1\n", "vendor/out": "evil\n", "in": long},
			remove: []string{"vendor/out", "in"}, write: files{"vendor/edited": "2\n", "vendor/new": "3\n", "out": "evil\n", "vendor/in": long + "more\n"},
			want: []string{"modified vendor/edited ignored", "added vendor/new ignored", "renamed out from vendor/out +1:evil", "renamed vendor/in from in +21:more"},
		},
		{
			name: "its own attributes hide nothing", base: files{"a.go": "1\n"},
			write: files{".gitattributes": "* binary export-ignore ident working-tree-encoding=UTF-16LE\n", "a.go": "$Id: evil $\n"},
			want:  []string{"added .gitattributes +1:* binary export-ignore ident working-tree-encoding=UTF-16LE", "modified a.go -1:1 +1:$Id: evil $"},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			repo := branched(t, test.base)
			repo.Write(files{".git/info/attributes": "* !ident !working-tree-encoding\n"}) // Only the test's own commit reads this.
			repo.Remove(test.remove...)
			repo.Write(test.write)
			wantBothWays(t, repo, test.want...)
		})
	}
}

func TestOddPaths(t *testing.T) {
	names := []string{"a b.go", "日本語.go", "tab\there", "line\nbreak", `quote"back\slash`, "-rf", ":(top)x", "*", "trailing ", "a b/ b/c"}
	if runtime.GOOS == "linux" {
		names = append(names, "latin1-\xe9")
	}
	base, edits := files{}, files{}
	var want []string
	for _, name := range names {
		base[name], edits[name], edits[name+"2"] = "1\n", "2\n", "3\n"
		want = append(want, "modified "+name+" -1:1 +1:2", "added "+name+"2 +1:3")
	}
	repo := branched(t, base)
	repo.Write(edits)
	wantBothWays(t, repo, want...)
}

func TestModesAndSymlinks(t *testing.T) {
	repo := branched(t, files{"run": "1\n", "file": "text\n", "dir/a": "inside\n"})
	check(t, os.Chmod(repo.Path("run"), 0o755))
	repo.Symlink("file", "run")
	repo.Symlink("dir", "elsewhere")
	repo.Symlink("vendor/link", "../../outside")
	wantBothWays(t, repo, "modified run 100755", "modified file 120000 -1:text +1:run",
		"deleted dir/a -1:inside", "added dir 120000 +1:elsewhere", "added vendor/link 120000 +1:../../outside")
}

func TestASubmoduleCannotHideItsMove(t *testing.T) {
	gittest.Isolate(t)
	repo := gittest.New(t)
	repo.Git("init", "--quiet", "lib")
	lib := gittest.At(t, repo.Path("lib"))
	first := lib.Commit("First", files{"a": "1\n"})
	repo.Commit("Base", files{".gitmodules": "[submodule \"lib\"]\npath = lib\nurl = ./lib\nignore = all\n"})
	repo.Branch("topic")
	second := lib.Commit("Second", files{"a": "2\n"})
	want := "modified lib 160000 -1:Subproject commit " + first + " +1:Subproject commit " + second
	wantFiles(t, working(t, repo.Dir), want)
	repo.Git("update-index", "lib") // A recent `git add --all` passes over an ignored submodule.
	wantBothWays(t, repo, want)
}

func allocated() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.TotalAlloc
}

func TestAHugeFileIsRefusedUnread(t *testing.T) {
	repo := branched(t, files{"grown.txt": "1\n"})
	repo.Write(files{"huge.txt": "", "a.go": "x\n"})
	check(t, os.Truncate(repo.Path("huge.txt"), 100<<20))
	check(t, os.Truncate(repo.Path("grown.txt"), maxFileBytes+1))

	before := allocated()
	wantBothWays(t, repo, "added huge.txt unreadable", "modified grown.txt unreadable", "added a.go +1:x")
	if used := allocated() - before; used > 8<<20 {
		t.Errorf("refusing the files allocated %d bytes", used)
	}
	wantError(t, errors.New(committed(t, repo.Dir)[2].Problem), "100 MiB is over the limit of 16 MiB for one file; remove it")

	repo.Git("branch", "--force", "main")
	repo.Remove("huge.txt")
	repo.Write(files{"grown.txt": "small\n"})
	wantBothWays(t, repo, "deleted huge.txt binary", "modified grown.txt +1:small")
}

func TestTextPastTheChangesLimitIsUnreadable(t *testing.T) {
	repo := branched(t, nil)
	repo.Commit("Change", files{"a": "1\n", "b": strings.Repeat("\n", maxChangeBytes/lineBytes)})
	list := committed(t, repo.Dir)
	wantFiles(t, list, "added a +1:1", "added b unreadable")
	wantError(t, errors.New(list[1].Problem), "review it in parts")
}

func TestCancellingStopsTheRead(t *testing.T) {
	repo := branched(t, nil)
	local := open(t, repo.Dir)
	base, head := ends(t, local)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := local.Files(ctx, base, head, ignoreVendor); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v", err)
	}
}

func TestAListThatCannotBeParsedIsAnError(t *testing.T) {
	const ids = ":100644 100644 a b "
	for output, want := range map[string]string{
		"nonsense\x00a\x00":   "cannot parse",
		ids + "M\x00":         "cannot parse",
		ids + "R100\x00a\x00": "cannot parse",
		ids + "X\x00a\x00":    "unknown kind",
		ids + "M\x00" + strings.Repeat("a", maxPathBytes+1) + "\x00": "shorten it",
		strings.Repeat(ids+"M\x00a\x00", maxChangedFiles+1):          "over 50000 files",
	} {
		_, err := parseRaw(output)
		wantError(t, err, want)
	}
}

func TestHunksTurnOldIntoNew(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"\n", "\n", "a\n", "b\n", "c\r\n", "func f() {\n", "\r", "\x00", "\xff", "é", "++ 1\n", "-- 1\n", "@@ -1 +1 @@\n", "\\ No newline\n"}
	some := func(most int) []string {
		list := make([]string, random.IntN(most))
		for i := range list {
			list[i] = pieces[random.IntN(len(pieces))]
		}
		return list
	}
	base, head := files{}, files{}
	for i := range 400 {
		name, parts := fmt.Sprintf("%d.go", i), some(60)
		base[name] = strings.Join(parts, "")
		for range 1 + random.IntN(4) {
			at := random.IntN(len(parts) + 1)
			parts = slices.Replace(parts, at, min(len(parts), at+random.IntN(3)), some(4)...)
		}
		if head[name] = strings.Join(append(parts, some(2)...), ""); head[name] == base[name] {
			head[name] += "x"
		}
	}
	repo := branched(t, base)
	repo.Commit("Change", head)

	list := committed(t, repo.Dir)
	if len(list) != len(head) {
		t.Fatalf("read %d files of %d", len(list), len(head))
	}
	for _, file := range list {
		if file.Old != diff.Clean(base[file.Path]) || file.New != diff.Clean(head[file.Path]) {
			t.Fatalf("%s: the sides are not the files", file.Path)
		}
		if got, err := apply(diff.SplitLines(file.Old), file.Hunks); err != nil || !slices.Equal(got, diff.SplitLines(file.New)) {
			t.Fatalf("%v\nold %q\nnew %q\ngot %q", err, base[file.Path], head[file.Path], got)
		}
	}
}

// apply patches lines, and checks every number and every old line on the way.
func apply(old []string, hunks []diff.Hunk) ([]string, error) {
	var patched []string
	used := 0
	for _, hunk := range hunks {
		for _, line := range hunk.Lines {
			if line.Op != diff.Add {
				if line.Old <= used || line.Old > len(old) || old[line.Old-1] != line.Text {
					return nil, fmt.Errorf("%+v is not in the old text", line)
				}
				patched, used = append(patched, old[used:line.Old-1]...), line.Old
			}
			if line.Op != diff.Remove {
				if patched = append(patched, line.Text); line.New != len(patched) {
					return nil, fmt.Errorf("%+v is new line %d", line, len(patched))
				}
			}
		}
	}
	return append(patched, old[used:]...), nil
}
