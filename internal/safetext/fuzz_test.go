package safetext

import (
	"strings"
	"testing"
)

// FuzzDescription tries a text as an author's description, and as a model's words for one.
func FuzzDescription(f *testing.F) {
	for i, text := range authored {
		f.Add("a\n\n"+text+"\n\n"+section("type", "old")+"\n"+text, actsInMessage[i%len(actsInMessage)])
	}
	f.Fuzz(func(t *testing.T, author, words string) {
		if !strings.Contains(author, "canary") {
			checkLayout(t, author)
		}
		checkTitle(t, words)
		checkChart(t, Arrow{words, "b", words})
		if body := forMessage(Prose(words).source); fault(body) != "" || messageFault.MatchString(body) {
			t.Fatalf("%q: %s%s in:\n%s", words, fault(body), messageFault.FindString(body), body)
		}
	})
}
