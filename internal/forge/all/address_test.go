package all

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"assay/internal/config"
)

const instances = "GITEA_URL=https://code.test/gitea/ GITLAB_URL=https://code.test/lab"

func hostWith(t testing.TB, variables string) config.Host {
	t.Helper()
	host, err := config.LoadHost("", config.ParseEnv(strings.Fields(variables)), nil)
	if err != nil {
		t.Fatal(err)
	}
	return host
}

func resolve(host config.Host, text string) (string, error) {
	address, err := ParseAddress(text)
	if err != nil {
		return "", err
	}
	on, repo, number, err := address.Resolve(host)
	return fmt.Sprintf("%s %s %d", on.Forge(), repo, number), err
}

func TestAnAddressIsFoundAmongTheHostsForges(t *testing.T) {
	host := hostWith(t, instances)
	for text, want := range map[string]string{
		"https://github.com/octo/de.mo/pull/12/files#r1":               "github octo/de.mo 12",
		"  <HTTP://WWW.GitHub.com/octo/demo/pull/12.diff>\r\n":         "github octo/demo 12",
		"github.com/octo/pulls/pull/12":                                "github octo/pulls 12",
		"https://code.test/gitea/octo/demo/pulls/3":                    "gitea octo/demo 3",
		"CODE.test:443/gitea/octo/demo/pulls/3/files?style=split":      "gitea octo/demo 3",
		"https://code.test/lab/top/sub/demo/-/merge_requests/4/diffs":  "gitlab top/sub/demo 4",
		"https://code.test/lab/top/pulls/5/-/merge_requests/4#note_12": "gitlab top/pulls/5 4",
	} {
		if got, err := resolve(host, text); got != want || err != nil || !IsAddress(strings.TrimSpace(text)) {
			t.Errorf("%q gives %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestAnAddressElsewhereNamesTheVariableToSet(t *testing.T) {
	const merge = "/top/demo/-/merge_requests/4"
	for _, test := range [][3]string{
		{"GITLAB_TOKEN=t", "https://gitlab.com" + merge, "GITLAB_URL: not set"},
		{"GITLAB__PERSONAL_ACCESS_TOKEN=t", "https://code.test" + merge, "GITLAB__URL: the address is on https://code.test"},
		{"GITLAB_URL=me:hunter2@code.test", "https://code.test" + merge, "GITLAB_URL: want an address"},
		{"", "https://code.test/gitea/octo/demo/pulls/3", "GITEA_URL: not set"},
		{"GITEA_URL=https://code.test", "https://code.test/gitea/octo/demo/pulls/3", "GITEA_URL: the address is on this server"},
		{instances, "https://code.test/octo/demo/pull/3", "ASSAY_GITHUB_URL: "},
		{instances, "https://code.test/labs" + merge, "GITLAB_URL: the address is on"},
		{instances, "https://code.test/gitea" + merge, "GITLAB_URL: the address is on"},
		{instances, "http://code.test/lab" + merge, "GITLAB_URL: the address is on"},
		{instances, "https://code.test:8443/lab" + merge, "GITLAB_URL: the address is on"},
		{instances, "https://code.test.other.test/lab" + merge, "GITLAB_URL: the address is on"},
	} {
		_, err := resolve(hostWith(t, test[0]), test[1])
		if _, isSetting := errors.AsType[*config.Error](err); !isSetting || !strings.HasPrefix(err.Error(), test[2]) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v", test, err)
		}
	}
}

func TestWhatIsNoAddressIsRefusedAndNotRepeated(t *testing.T) {
	for _, text := range []string{
		"https://me:hunter2@code.test/lab/a/b/-/merge_requests/4", "me:hunter2@code.test/gitea/a/b/pulls/3", "https://hunter2%zz/a/b/pull/1",
		"ssh://code.test/gitea/hunter2/b/pulls/3", "https://code.test/gitea/hunter2/b/pulls/0", "https://code.test/lab/hunter2/b/-/merge_requests",
		"https://github.com/hunter2/b/c/pull/1",
	} {
		if _, err := ParseAddress(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.80q: %v", text, err)
		}
	}
	const start = "https://github.com/hunter2/b/pull/1/"
	for past := range 2 {
		_, err := ParseAddress(start + strings.Repeat("a", maxAddressBytes-len(start)+past))
		if (err != nil) != (past > 0) || err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%d past the limit: %v", past, err)
		}
	}
	for _, question := range []string{"app/models/merge_requests/diff.rb", "what does a/b/pull/1 do?"} {
		if IsAddress(question) {
			t.Errorf("%q is taken for an address", question)
		}
	}
}

func TestWhateverResolvesLiesUnderItsInstance(t *testing.T) {
	host, random, resolved := hostWith(t, instances), rand.New(rand.NewPCG(8, 8)), 0
	pick := func(from string) string { words := strings.Fields(from); return words[random.IntN(len(words))] }
	for range 5000 {
		pieces := []string{"https://" + pick("code.test code.test other.test github.com")}
		for range 2 + random.IntN(3) {
			pieces = append(pieces, pick("gitea lab gitea lab a b .. %2e%2e a%2Fb - /"))
		}
		text := strings.Join(pieces, "/") + pick("/pull/1 /pulls/1 /-/merge_requests/1")
		got, err := resolve(host, text)
		if err != nil {
			continue
		}
		resolved++
		parts := strings.Fields(got)
		base := map[string]string{"github": "https://github.com/", "gitea": "https://code.test/gitea/", "gitlab": "https://code.test/lab/"}[parts[0]]
		if !strings.HasPrefix(text, base+parts[1]+"/") || strings.Contains(parts[1], "..") {
			t.Fatalf("%s gives %s", text, got)
		}
	}
	if resolved < 50 {
		t.Errorf("only %d resolved", resolved)
	}
}
