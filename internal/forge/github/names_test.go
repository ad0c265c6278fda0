package github

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"
)

func TestParseURL(t *testing.T) {
	const plain = "https://github.com/octo/de.mo/pull/12"
	for want, texts := range map[string][]string{
		"https://github.com octo/de.mo 12": {
			plain, plain + "/", plain + "/files", plain + "/files#diff-1R2", plain + "?w=1", plain + "#issuecomment-1", plain + ".diff",
			plain + "/commits/" + someCommit, " <" + plain + ">\r\n", "github.com/octo/de.mo/pull/12", "HTTP://WWW.GitHub.com/octo/de.mo/pull/12",
		},
		"http://127.0.0.1:8080 a/b 1":       {"http://127.0.0.1:8080/a/b/pull/1"},
		"https://git.example.com:444 a/b 1": {"git.example.com:444/a/b/pull/1?from=https://x"},
	} {
		for _, text := range texts {
			server, repo, number, err := ParseURL(text)
			succeeds(t, err)
			equal(t, fmt.Sprint(server, " ", repo, " ", number), want)
		}
	}
	for _, text := range []string{
		"", "12", "octo/demo", "https://github.com/a/b", "https://github.com/a/b/issues/1", "https://github.com/a/b/pull/0",
		"https://github.com/a/b/pull/1x", "https://github.com/a/b/pull/99999999999", "https://github.com/a/../pull/1",
		"https://github.com/a/b%2Fc/pull/1", "ssh://github.com/a/b/pull/1", "https:///a/b/pull/1", plain + "/" + strings.Repeat("x", 5000),
	} {
		_, _, _, err := ParseURL(text)
		fails(t, err, nil, "OWNER/NAME/pull/NUMBER")
	}
	for _, text := range []string{"https://me:hunter2@github.com/a/b/pull/1", "hunter2@github.com/a/b/pull/1", "https://me:hunter2%zz@github.com/a/b/pull/1"} {
		if _, _, _, err := ParseURL(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestWhateverParseURLAcceptsIsPlain(t *testing.T) {
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	noise := []string{"/", "..", ".", "@", ":", "?", "#", "%2f", "\\", " ", "\n", "-", "é", "0"}
	for range 5000 {
		text := "https://git.example.com/a/b/pull/1"
		for range 1 + random.IntN(3) {
			at := random.IntN(len(text) + 1)
			text = text[:at] + noise[random.IntN(len(noise))] + text[at:]
		}
		server, repo, number, err := ParseURL(text)
		if err != nil {
			continue
		}
		accepted++
		address := must(url.Parse(server.String() + "/")).JoinPath(repo)
		if server.User != nil || number <= 0 || strings.Count(repo, "/") != 1 || address.EscapedPath() != "/"+repo {
			t.Fatalf("%q gave %v, %q, %d", text, server, repo, number)
		}
	}
	if accepted < 100 {
		t.Errorf("only %d addresses were accepted", accepted)
	}
}
