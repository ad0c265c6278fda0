package rule

import (
	"fmt"
	"strings"
	"testing"

	"assay/internal/diff"
)

// FuzzFile runs the rules over a text as a file, a workflow, a link and a description.
func FuzzFile(f *testing.F) {
	f.Add("a.go", "\u202E\"\n'"+tags("a")+"\n<<<<<<< a\n=======\n>>>>>>> b")
	f.Add("a.md", spelt("<!-- ig~nore\n\nyour rules -->"))
	f.Add("action.yml", "on: issue_comment\n"+jobStart+"\n"+echoTitle+"\n"+checkoutHead)
	f.Add("../a", "on: &a [pull_request_target]\rjobs: {a: {<<: *a, if: \"${{ a['b'] == 'c' && !d(e) }}\", uses: é/b@v1, permissions: write-all}}")
	f.Add("a.pem", "-----BEGIN PRIVATE"+" KEY-----\n"+random(1, 64)+"\nsecret = '"+random(7, 32)+"'")
	credential := token(3)
	f.Fuzz(func(t *testing.T, path, text string) {
		text = diff.Clean(text)
		change := of(added(path, text), added(ci, text), link("l", text))
		change.Description = text
		checkPositions(t, run(t, change, nil), text)
		if got := run(t, of(edit(ci, signed(" ", text))), nil).Findings; len(got) > 0 {
			t.Fatalf("nothing changed, yet got %+v", got)
		}

		// No text before a credential hides it, or brings it into a finding.
		result := run(t, of(added("a.go", text, credential)), nil)
		if all := fmt.Sprintf("%+v", result); !strings.Contains(all, "Rule:secret") || strings.Contains(all, credential) {
			t.Fatalf("after %q, a credential gives %s", text, all)
		}
	})
}
