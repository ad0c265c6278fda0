package secret

import (
	"fmt"
	"strings"
	"testing"
)

func TestAPasswordInAURLIsMasked(t *testing.T) {
	for _, format := range []string{
		"postgres://u:%s@db", `x = "redis://:%s@db:6379/0"`, `{"a":"amqp:\/\/u:%s@db\/v"}`, "<a>mysql://me@corp:%s@[::1]/x</a>",
		"https://a.b/c mongodb+srv://${USER}:%s@${HOST}", "a\nftp://u:%s@h\nb",
	} {
		for _, value := range []string{random(1, 16, alphanumerics), random(2, 2000, alphanumerics), "hunter2", "correcthorse", "p@ss#w?rd:9!", "%2Fq8%40Zk", "93817264"} {
			file, want := added("a.txt", fmt.Sprintf(format, value)), fmt.Sprintf(format, Placeholder)
			if leaks := scrub(t, of(file), value); len(leaks) != 1 || leaks[0].Kind != urlKind || leaks[0].Confidence != Possible || file.New != want {
				t.Errorf("%s with %.20s: got %+v and %.80q", format, value, leaks, file.New)
			}
		}
	}
	if leaks := scrub(t, of(added("a.sh", "https://u:"+githubToken(1)+"@h"))); len(leaks) != 1 || leaks[0].Confidence != Token {
		t.Errorf("a provider's token: got %+v", leaks)
	}
}

func TestAURLWithNoRealPasswordIsLeft(t *testing.T) {
	texts := []string{
		"https://h:8080/@me", "https://h:8080?to=me@a.b", "ssh://git@h:22/a", "http://[::1]:80?a@b", "amqp://guest:guest@h",
		"docker://alpine:3.20.1@sha256:ab", `"pg://u:"+word+"@h"`, "://",
	}
	for value := range strings.FieldsSeq("${PW} $DB_PW {pw} {{.Word}} #{pw} $(pw) %s %(pw)s %PW% <pw> [pw] password PASS my_password YOUR_PW **** xxxxxxxx changeme p " + Placeholder) {
		texts = append(texts, "postgres://u:"+value+"@db")
	}
	for _, text := range texts {
		file := added("a.txt", text)
		if leaks := scrub(t, of(file)); len(leaks) > 0 || file.New != text {
			t.Errorf("%s: got %+v and %q", text, leaks, file.New)
		}
	}
}

func TestOrdinaryURLsDoNotUseUpTheSearch(t *testing.T) {
	s, err := NewScanner(NewMasker()).newSearch()
	if err != nil {
		t.Fatal(err)
	}
	if err := s.scan(t.Context(), "", strings.Repeat("https://a.b:1/@c/d ssh://git@h\n", 100)); err != nil || s.searched > 0 {
		t.Errorf("searched %d bytes: %v", s.searched, err)
	}
}
