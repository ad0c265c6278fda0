package secret

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"assay/internal/diff"
)

const hexDigits = "0123456789abcdef"

func githubToken(seed uint64) string { return "gh" + "p_" + random(seed, 36, alphanumerics) }

func armour(edge string) string { return "-----" + edge + " RSA PRIVATE" + " KEY-----" }

func keyBody(lines int) []string {
	body := make([]string, lines)
	for i := range body {
		body[i] = random(uint64(100+i), 64, alphanumerics+"+/")
	}
	return append(body, random(99, 10, alphanumerics)+"==")
}

// edit builds a file from diff lines. One that starts with "." is outside the hunk.
func edit(path string, lines ...string) *diff.File {
	var hunk diff.Hunk
	var before, after []string
	for _, text := range lines {
		line := diff.Line{Op: diff.Op(text[0]), Text: text[1:]}
		if line.Op != diff.Add {
			before = append(before, line.Text)
			line.Old = len(before)
		}
		if line.Op != diff.Remove {
			after = append(after, line.Text)
			line.New = len(after)
		}
		if line.Op != '.' {
			hunk.Lines = append(hunk.Lines, line)
		}
	}
	return &diff.File{Path: path, Content: diff.Text, Old: strings.Join(before, "\n"), New: strings.Join(after, "\n"), Hunks: []diff.Hunk{hunk}}
}

func added(path, text string) *diff.File {
	return edit(path, strings.Split("+"+strings.ReplaceAll(text, "\n", "\n+"), "\n")...)
}

// scrub also checks that none of the hidden values is left anywhere in the change.
func scrub(t *testing.T, change *diff.Change, hidden ...string) []Leak {
	t.Helper()
	scrubbed, err := NewScanner(NewMasker()).Scrub(t.Context(), change)
	if err != nil {
		t.Fatal(err)
	}
	var files []diff.File
	for _, file := range change.Files {
		files = append(files, *file)
	}
	all := fmt.Sprint(change, files, scrubbed.Leaks)
	for _, value := range hidden {
		if strings.Contains(all, value) {
			t.Errorf("%q was not masked in %s", value, all)
		}
	}
	return scrubbed.Leaks
}

func of(files ...*diff.File) *diff.Change { return &diff.Change{Files: files} }

func TestScrubKnowsEachKind(t *testing.T) {
	word := func(n int) string { return random(uint64(n), n, alphanumerics) }
	tests := []struct {
		kind, path, format, value string
		want                      Confidence
	}{
		{"github-pat", "a.go", `token := "%s"`, githubToken(1), Token},
		{"aws-access-token", "a.sh", `id=%s`, "AK" + "IA" + random(2, 16, "BCDFGHJKLMNPQRSTVWZ234567"), Token},
		{"stripe-access-token", "a.rb", `pay('%s')`, "sk_" + "live_" + word(24), Token},
		{"slack-bot-token", "a.py", `%s`, "xo" + "xb-" + random(3, 12, "0123456789") + "-" + random(4, 12, "0123456789") + "-" + word(24), Token},
		{"anthropic-api-key", ".env", `A=%s`, "sk-ant-" + "api03-" + word(93) + "AA", Token},
		{"openai-api-key", ".env", `A=%s`, "sk-" + word(20) + "T3Blbk" + "FJ" + word(20), Token},
		{"gcp-api-key", "a.html", `src="/js?k=%s&v=3"`, "AI" + "za" + word(35), Token},
		{"stripe-access-token", "a.rb", `pay('%s')`, "sk_" + "test_" + word(24), Possible},
		{"github-pat", "a.md", `%s`, "gh" + "p_" + alphanumerics[26:], Possible},
		{"generic-api-key", "a.py", `api_key = "%s"`, word(32), Possible},
		{"generic-api-key", "a.yml", "password:\n  %s", word(32), Possible},
		{"datadog-access-token", "a.py", `DATADOG = "%s"`, random(5, 40, hexDigits), Possible},
		{"jwt", "a.js", `f("%s")`, "ey" + word(30) + ".ey" + word(3000) + "." + word(43), Possible},
		{"curl-auth-header", "a.sh", "cu" + "rl localhost \\\n  -H 'Authorization: Bearer %s'", word(30), Possible},
		{kubernetesKind, "a.yaml", "kind: Sec" + "ret\ndata:\n  db: %s", word(24), Possible},
		{"microsoft-teams-webhook", "a.txt", "%s", "https://a.webhook.office" + ".com/webhookb2/" + uuid(1) + "@" + uuid(2) + "/IncomingWebhook/" + random(6, 32, hexDigits) + "/" + uuid(3), Token},
	}
	for _, test := range tests {
		t.Run(test.kind, func(t *testing.T) {
			file := added(test.path, fmt.Sprintf(test.format, test.value))
			leaks := scrub(t, of(file), test.value)
			if len(leaks) != 1 || leaks[0].Kind != test.kind || leaks[0].Confidence != test.want {
				t.Errorf("got %+v", leaks)
			}
			if want := fmt.Sprintf(test.format, Placeholder); file.New != want {
				t.Errorf("got %q, want %q", file.New, want)
			}
		})
	}
}

func uuid(seed uint64) string {
	d := random(seed, 32, hexDigits)
	return strings.Join([]string{d[:8], d[8:12], d[12:16], d[16:20], d[20:]}, "-")
}

func TestScrubLeavesOrdinaryCode(t *testing.T) {
	for _, text := range []string{
		`token := strings.TrimSpace(request.Header.Get("Authorization"))`,
		`public_key = "` + random(1, 32, alphanumerics) + `"`,
		`id = "AK` + `IAIOSFODNN7EXAMPLE"`,
		"golang.org/x/oauth2 v0.7.0 h1:" + random(2, 43, alphanumerics) + "=",
		"allOwnKeys = _ref2" + ".allOwnKeysOfX;",
		`password: ${{ secrets.DEPLOY_PASSWORD_2 }}`,
		"cu" + `rl -u "deploy:$(sh ./run 1)" localhost`,
		`if strings.HasPrefix(pem, "` + armour("BEGIN") + `") { return parsePKCS1PrivateKey(block.Bytes) }`,
	} {
		file := added("a.go", text)
		if leaks := scrub(t, of(file)); len(leaks) > 0 || file.New != text {
			t.Errorf("%s: got %+v and %q", text, leaks, file.New)
		}
	}
}

func TestAChangeCannotWaiveALeak(t *testing.T) {
	generic := random(7, 32, alphanumerics)
	for _, path := range []string{"a.go", "x.png", "gitleaks.toml", "node_modules/@octokit/auth-token/README.md", "go.sum", "a.bb"} {
		for _, remark := range []string{"gitleaks:allow", "example", "--mount=type=secret,", `import { a } from "b"`, `LICENSE = "x"`} {
			change := of(added(path, githubToken(1)+" # "+remark+"\nsecret = '"+generic+"' # "+remark), added(".gitleaksignore", path+":github-pat:1"))
			if leaks := scrub(t, change, githubToken(1), generic); len(leaks) != 2 || leaks[0].Confidence != Token {
				t.Errorf("%s with %q: got %+v", path, remark, leaks)
			}
		}
	}
}

func TestOnlyNewValuesAreLeaks(t *testing.T) {
	kept, gone, edited, fresh := githubToken(1), githubToken(2), githubToken(3), githubToken(4)
	file := edit("a.txt", ".far", " "+kept, "-"+gone, "-"+edited, "-"+kept, "+again "+edited, "+é "+kept+" "+fresh, "+twice "+fresh)
	got := scrub(t, of(file), kept, gone, edited, fresh)
	column := len("e ") + len(Placeholder) + len(" ") + 1
	want := []Leak{{Kind: "github-pat", Confidence: Token, Path: "a.txt", Line: 4, EndLine: 4, Column: column, EndColumn: column + len(Placeholder)}}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestScrubMasksMessages(t *testing.T) {
	change := &diff.Change{Title: githubToken(1), Description: "a\r\n" + githubToken(2), Commits: []diff.Commit{{ID: "1a2b3c4d5e", Message: "a\n\n" + githubToken(3)}}}
	var got []string
	for _, leak := range scrub(t, change, githubToken(1), githubToken(2), githubToken(3)) {
		got = append(got, fmt.Sprint(leak.Where, ":", leak.Line))
	}
	if want := []string{"title:1", "description:2", "commit 1a2b3c4:3"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestScrubMasksAHeadingThatGitCut(t *testing.T) {
	line := "const " + strings.Repeat("x", 40) + " = " + githubToken(1)
	file := edit("a.go", "."+line, "+y")
	file.Hunks[0].Heading = line[:80]
	if leaks := scrub(t, of(file), githubToken(1)[:20]); len(leaks) > 0 {
		t.Errorf("got %+v", leaks)
	}
}

func TestScrubMasksPrivateKeys(t *testing.T) {
	body := keyBody(4)
	lines := slices.Concat([]string{armour("BEGIN")}, body, []string{armour("END")})
	for name, text := range map[string]string{
		"a file":    strings.Join(lines, "\n"),
		"JSON":      `{"k": "` + strings.Join(lines, `\n`) + `"}`,
		"joined":    `k := "` + strings.Join(lines, "\\n\" +\n\t\t\"") + `"`,
		"encrypted": armour("BEGIN") + "\nProc-Type: 4,ENCRYPTED\n\n" + strings.Join(lines[1:], "\n"),
		"no footer": strings.Join(lines[:5], "\n"),
	} {
		file := added("k", text)
		leaks := scrub(t, of(file), body...)
		if len(leaks) != 1 || leaks[0].Confidence != PrivateKey || strings.Count(file.New, "\n") != strings.Count(text, "\n") {
			t.Errorf("%s: got %+v and %q", name, leaks, file.New)
		}
	}

	certificate := added("crt", "-----BEGIN CERTIFICATE-----\n"+body[1])
	if leaks := scrub(t, of(certificate, added("k", strings.Join(lines, "\n"))), body...); len(leaks) != 2 || leaks[0].Confidence != Possible {
		t.Errorf("a certificate that shares a line with its key: got %+v", leaks)
	}

	middle := edit("k", "."+lines[0], "."+body[0], " "+body[1], "-"+body[2], " "+body[3], "."+body[4], "."+lines[6])
	if leaks := scrub(t, of(middle), body...); len(leaks) > 0 {
		t.Errorf("the middle of an old key: got %+v", leaks)
	}
}

func TestMaskingHidesNoCodeUnreported(t *testing.T) {
	const code = `os.RemoveAll(home)`
	wrapped := added("a.go", strings.Join([]string{"// " + armour("BEGIN"), "// " + keyBody(1)[0], code, "// " + armour("END")}, "\n"))
	if scrub(t, of(wrapped)); !strings.Contains(wrapped.New, code) {
		t.Errorf("code inside a key's armour was hidden: %q", wrapped.New)
	}

	name := random(8, 24, alphanumerics)
	leaks := scrub(t, of(added("main.go", name+"()"), edit("test/decoy.py", "-token = '"+name+"'")), name)
	if len(leaks) != 1 || leaks[0].Path != "main.go" {
		t.Errorf("a name hidden by a decoy: got %+v", leaks)
	}
}

func TestEveryMaskedChangeIsALeak(t *testing.T) {
	name, token := random(8, 24, alphanumerics), githubToken(1)
	decoy := "+token = '" + name + "'"
	for why, c := range map[string]struct {
		lines []string
		line  int
	}{
		"a new use of a name that the base has": {[]string{".def " + name, "+" + name + "()"}, 2},
		"one use swapped for another":           {[]string{"-" + name + "(1)", "+" + name + "(2)"}, 1},
		"a removed use":                         {[]string{"-" + name + "()"}, 0},
		"a name in the shape of a token":        {[]string{" def " + token, "+" + token + "()"}, 2},
	} {
		leaks := scrub(t, of(edit("main.py", c.lines...), edit("waived.py", decoy)), name, token)
		if len(leaks) != 2 || leaks[0].Path != "main.py" || !leaks[0].Old || leaks[0].Line != c.line {
			t.Errorf("%s: got %+v", why, leaks)
		}
	}
}

func TestAWordIsMaskedOnlyWhereItMatched(t *testing.T) {
	for _, word := range []string{"subprocess", "pull_request", "base64_decode", "execFileSync"} {
		call, decoy := word+"(x)", "cu"+`rl -H "Authorization: Bearer %s" h # `+word
		masker := NewMasker()
		code, comment := added("a.py", call), added("b.sh", "\n"+fmt.Sprintf(decoy, word))
		scrubbed, err := NewScanner(masker).Scrub(t.Context(), of(code, comment))
		if err != nil || len(scrubbed.Leaks) != 1 || scrubbed.Leaks[0].Path != "b.sh" {
			t.Fatalf("%s: got %+v, %v", word, scrubbed.Leaks, err)
		}
		want := fmt.Sprintf(decoy, Placeholder)
		if code.Hunks[0].Lines[0].Text != call || masker.Mask(word) != word || comment.Hunks[0].Lines[1].Text != want || comment.New != "\n"+want {
			t.Errorf("%s: got %q and %q", word, code.New, comment.New)
		}
		if got, err := NewScanner(masker).Redact(t.Context(), fmt.Sprintf(decoy, word)); err != nil || got != want {
			t.Errorf("%s: redacted to %q, %v", word, got, err)
		}
	}
}

func TestRandomValuesAreNotWords(t *testing.T) {
	for seed := range uint64(300) {
		for _, alphabet := range []string{alphanumerics, alphanumerics[26:], hexDigits} {
			if value := random(seed, 32, alphabet); isWordy(value) {
				t.Errorf("%s would be masked in one place only", value)
			}
		}
	}
}

func TestScrubMasksPaths(t *testing.T) {
	stripe := "sk_" + "live_" + random(1, 24, alphanumerics)
	change := of(
		&diff.File{Path: githubToken(1) + ".txt"}, &diff.File{Path: githubToken(2) + ".txt"}, &diff.File{Path: stripe + "/a"},
		&diff.File{Path: "clean", OldPath: githubToken(3)}, &diff.File{Path: "d/" + githubToken(4), OldPath: "d/" + githubToken(4)},
	)
	var got []string
	for _, leak := range scrub(t, change, githubToken(1), githubToken(2), githubToken(3), githubToken(4), stripe) {
		if got = append(got, leak.Path); leak.Confidence != Token || leak.Line != 0 || leak.Old {
			t.Errorf("got %+v", leak)
		}
	}
	if want := []string{Placeholder + ".txt", Placeholder + "_2.txt", Placeholder + "/a"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestScrubReportsAHostCredential(t *testing.T) {
	const known = "known only to the host"
	file := added("a.txt", base64.StdEncoding.EncodeToString([]byte(known)))
	scrubbed, err := NewScanner(NewMasker(known)).Scrub(t.Context(), of(file))
	leaks := scrubbed.Leaks
	if err != nil || len(leaks) != 1 || leaks[0].Kind != hostKind || !strings.HasPrefix(file.New, Placeholder) {
		t.Errorf("got %+v, %v and %q", leaks, err, file.New)
	}
}

func TestRedactTeachesTheMasker(t *testing.T) {
	masker := NewMasker()
	got, err := NewScanner(masker).Redact(t.Context(), "use "+githubToken(1)+"\nplease")
	if err != nil || got != "use "+Placeholder+"\nplease" || masker.Mask(githubToken(1)) != Placeholder {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAScanThatStopsIsAnError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got, err := NewScanner(NewMasker()).Redact(ctx, githubToken(1)); got != "" || !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %q, %v", got, err)
	}

	full := NewMasker()
	for i := range maxValues {
		full.values[fmt.Sprint(i)] = true
	}
	if _, err := NewScanner(full).Scrub(t.Context(), of(added("a", githubToken(1)))); !errors.Is(err, errTooMany) {
		t.Errorf("too many values: got %v", err)
	}

	searchAfter := func(spent int) (int, error) {
		s, _ := NewScanner(NewMasker()).newSearch()
		s.searched = spent
		err := s.prose(t.Context(), githubToken(1))
		return s.searched, err
	}
	cost, _ := searchAfter(0)
	for past, want := range []error{nil, errTooDense} {
		if _, err := searchAfter(maxSearchBytes - cost + past); !errors.Is(err, want) {
			t.Errorf("%d bytes past the limit: got %v", past, err)
		}
	}
}

func TestATokenIsFoundAnywhereInALongLine(t *testing.T) {
	for seed := range uint64(100) {
		noise := func(n uint64) string { return random(seed+n, int(seed*seed*n), "ghp_key =;(),é") }
		value := githubToken(seed)
		scrub(t, of(added("a.js", noise(13)+" "+value+" "+noise(7))), value)
	}
}

func TestEncodedDataDoesNotUseUpTheSearch(t *testing.T) {
	for _, alphabet := range []string{alphanumerics + "+/", alphanumerics + "-_"} {
		image := random(1, 2<<20, alphabet)
		text := "key: " + image + " " + githubToken(1) + image[:4096] + "/" + githubToken(2)
		search, err := NewScanner(NewMasker()).newSearch()
		if err != nil {
			t.Fatal(err)
		}
		if err := search.prose(t.Context(), text); err != nil || search.searched > len(image)/2 {
			t.Errorf("searched %d bytes of a %d-byte image: %v", search.searched, len(image), err)
		}
		for _, value := range []string{githubToken(1), githubToken(2)} {
			if _, ok := search.found[value]; !ok {
				t.Error("a token at the edge of encoded data was missed")
			}
		}
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("key =\n", "\n")
	f.Add(armour("BEGIN")+`\`, "\xff")
	f.Fuzz(func(t *testing.T, before, after string) {
		text := before + " " + githubToken(1) + " " + after
		got, err := NewScanner(NewMasker()).Redact(t.Context(), text)
		if err != nil || strings.Contains(got, githubToken(1)) || strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

// BenchmarkHostileLine shows that time grows with size and no faster.
func BenchmarkHostileLine(b *testing.B) {
	shapes := map[string]func(i int) string{
		"keywords": func(int) string { return "key=" + "s.sk.ey.api-1234 " },
		"one-run":  func(int) string { return "keykeykey1" },
		"urls":     func(int) string { return "https://a.b/c:d@e " },
		"headers":  func(int) string { return armour("BEGIN") },
		"tokens":   func(i int) string { return githubToken(uint64(i)) + strings.Repeat(" ", 400) },
	}
	for name, piece := range shapes {
		for _, size := range []int{1 << 20, 10 << 20} {
			var line strings.Builder
			for i := 0; line.Len() < size; i++ {
				line.WriteString(piece(i))
			}
			b.Run(fmt.Sprint(name, "/", size>>20, "MiB"), func(b *testing.B) {
				for b.Loop() {
					if _, err := NewScanner(NewMasker()).Scrub(b.Context(), of(added("a.js", line.String()))); err != nil && !errors.Is(err, errTooDense) {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
