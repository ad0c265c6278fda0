package diff

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestParseHunks(t *testing.T) {
	tests := []struct {
		name, patch, rest string
		want              []Hunk
	}{
		{name: "no hunks", patch: "diff --git a b\n", rest: "diff --git a b\n"},
		{
			name: "a heading, and text after", patch: "@@ -4,2 +7,2 @@ func f() {\n a\n-b\n+c\ndiff --git\n", rest: "diff --git\n",
			want: []Hunk{{Heading: "func f() {", Lines: []Line{{Keep, 4, 7, "a"}, {Remove, 5, 0, "b"}, {Add, 0, 8, "c"}}}},
		},
		{name: "an empty side", patch: "@@ -0,0 +1 @@\n+a\n", want: []Hunk{{Lines: []Line{{Add, 0, 1, "a"}}}}},
		{name: "CRLF", patch: "@@ -1 +1 @@\n-a\r\n+\r\n", want: []Hunk{{Lines: []Line{{Remove, 1, 0, "a"}, {Add, 0, 1, ""}}}}},
		{
			name: "no newline at the end", patch: "@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\r\n\\ No newline at end of file\n",
			want: []Hunk{{Lines: []Line{{Remove, 1, 0, "a"}, {Add, 0, 1, "a\r"}}}},
		},
	}
	for _, test := range tests {
		got, rest, err := ParseHunks(test.patch)
		if err != nil || rest != test.rest || !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s: got %+v, %q, %v", test.name, got, rest, err)
		}
	}
}

var malformed = map[string]string{
	"@@ nonsense @@\n":           "malformed",
	"@@@ -1 -1 +1 @@@\n":         "malformed",
	"@@ -1,99999999999 +1 @@\n":  "malformed",
	"@@ -1,999999999 +1 @@\n a":  "ends early",
	"@@ -1,2 +1,2 @@\n a\n\n":    "ends early",
	"@@ -1 +1 @@\n+a\n+b\n":      "does not match",
	"@@ -1 +1 @@\n-a\n b\n":      "does not match",
	"@@ -1 +1 @@\n@@ -1 +1 @@\n": "does not match",
	"@@ -0,0 +0,1 @@\n+a\n":      "before the first line",
}

func TestAMalformedHunkIsAnError(t *testing.T) {
	for patch, want := range malformed {
		if _, _, err := ParseHunks(patch); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error = %v, want %q", patch, err, want)
		}
	}
}

func TestWrittenHunksAreReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{"", "a", " é", "@@ -1 +1 @@", "++ b/file", "-- a/file", `\ No newline at end of file`, "diff --git a b", "a\rb"}
	for range 500 {
		var want []Hunk
		var patch strings.Builder
		for range 1 + random.IntN(3) {
			oldStart, newStart := 1+random.IntN(99), 1+random.IntN(99)
			oldNext, newNext, body := oldStart, newStart, ""
			lines := make([]Line, 1+random.IntN(8))
			for i := range lines {
				line := Line{Op: Op(" +-"[random.IntN(3)]), Text: texts[random.IntN(len(texts))]}
				if line.Op != Add {
					line.Old, oldNext = oldNext, oldNext+1
				}
				if line.Op != Remove {
					line.New, newNext = newNext, newNext+1
				}
				lines[i] = line
				body += string(line.Op) + line.Text + []string{"\n", "\r\n", "\n\\ No newline at end of file\n"}[random.IntN(3)]
			}
			fmt.Fprintf(&patch, "@@ -%d,%d +%d,%d @@\n%s", oldStart, oldNext-oldStart, newStart, newNext-newStart, body)
			want = append(want, Hunk{Lines: lines})
		}
		got, rest, err := ParseHunks(patch.String() + "+++ next\n")
		if err != nil || rest != "+++ next\n" || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q: got %+v, %q, %v", &patch, got, rest, err)
		}
	}
}

func FuzzParseHunks(f *testing.F) {
	f.Add("@@ -1,2 +1,2 @@ f\n a\x00\r\n-\xff\n\\ No newline\n+c\n@@ -9 +9,0 @@\n-d\nrest")
	for patch := range malformed {
		f.Add(patch)
	}
	f.Fuzz(func(t *testing.T, patch string) {
		hunks, rest, err := ParseHunks(patch)
		if !strings.HasSuffix(patch, rest) || strings.HasPrefix(rest, "@@") || err != nil && hunks != nil {
			t.Fatalf("got %+v, %q, %v", hunks, rest, err)
		}
		for _, hunk := range hunks {
			for _, line := range hunk.Lines {
				numbered := (line.Old > 0) == (line.Op != Add) && (line.New > 0) == (line.Op != Remove)
				if !numbered || !utf8.ValidString(line.Text) || strings.ContainsAny(line.Text, "\x00\n") {
					t.Fatalf("bad line %+v", line)
				}
			}
		}
	})
}

func TestRewriteAndCount(t *testing.T) {
	hunks := Rewrite("a\n", "b\n\nc")
	if want := []Hunk{{Lines: []Line{{Remove, 1, 0, "a"}, {Add, 0, 1, "b"}, {Add, 0, 2, ""}, {Add, 0, 3, "c"}}}}; !reflect.DeepEqual(hunks, want) {
		t.Errorf("Rewrite = %+v", hunks)
	}
	if empty := Rewrite("", ""); empty != nil {
		t.Errorf("two empty texts give %+v", empty)
	}
	change := Change{Files: []*File{{Hunks: hunks}, {Hunks: []Hunk{{Lines: []Line{{Keep, 1, 1, "a"}, {Add, 0, 2, "b"}}}}}}}
	if added, removed := change.Count(); added != 4 || removed != 1 {
		t.Errorf("Count = %d, %d", added, removed)
	}
}
