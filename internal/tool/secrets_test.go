package tool

import (
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"assay/internal/git/gittest"
	"assay/internal/secret"
)

func keyLine(n byte) string {
	sum := sha512.Sum384([]byte{n})
	return base64.StdEncoding.EncodeToString(sum[:])
}

func TestSecretsAreMaskedHoweverTheyAreReached(t *testing.T) {
	const kind = "RSA PRIVATE" + " KEY"
	w := newWorld(t, gittest.Files{
		"key.pem":        fmt.Sprintf("-----BEGIN %s-----\n%s\n%s\n%s\n-----END %[1]s-----\n", kind, keyLine(1), keyLine(2), keyLine(3)),
		"env":            "API_KEY=" + hostKey + "\n",
		"wide":           strings.Repeat(" ", maxLineBytes-20) + token + "\n",
		"p.go":           "package p\n\nconst Key = \"" + token + "\"\n",
		"s.sh":           "echo " + hostKey + "\n",
		"named/" + token: "inside\n",
	})
	const none = "No line matches."
	for line, want := range map[string]string{
		`git_show {"path":"key.pem","start_line":3,"end_line":3}`:     "3: REDACTED_BY_ASSAY\n",
		`git_show {"path":"wide"}`:                                    "1: " + strings.Repeat(" ", maxLineBytes-20) + "REDACTED_BY_ASSAY\n",
		`find_symbol {"name":"Key"}`:                                  "p.go, lines 3 to 3\n3: const Key = \"REDACTED_BY_ASSAY\"\n",
		`find_references {"name":"` + hostKey + `"}`:                  "No use was found in code; try grep_repo.",
		`grep_repo {"pattern":"API_KEY="}`:                            "env:1: API_KEY=REDACTED_BY_ASSAY\n",
		`grep_repo {"pattern":"^[A-Za-z0-9+/]{64}$"}`:                 none,
		`grep_repo {"pattern":"API_KEY=Z"}`:                           none,
		`grep_repo {"pattern":"API_KEY=Z|REDACTED"}`:                  none,
		`grep_repo {"pattern":"inside","glob":"named/ghp_a*"}`:        none,
		`grep_repo {"pattern":"^-----END","context_lines":1}`:         "key.pem-4- REDACTED_BY_ASSAY\nkey.pem:5: -----END " + kind + "-----\n",
		`grep_repo {"pattern":"Zq7|ghp_a|^one","max_count":1}`:        "a.txt:1: one\n",
		`list_files {"glob":"named/ghp_a*"}`:                          "No path matches.",
		`grep_repo {"pattern":"(` + token + `"}`:                      "ERROR: the pattern is not in RE2 syntax: error parsing regexp: missing closing ): `(REDACTED_BY_ASSAY`",
		`git_show {"path":"env","start_line":1,"end_line":123456789}`: "1: API_KEY=REDACTED_BY_ASSAY\n",
	} {
		// Each call meets the files with nothing learnt from another.
		w.options.Secrets = secret.NewScanner(secret.NewMasker(hostKey))
		w.Box = New(w.options)
		w.want(map[string]string{line: want})
	}
}

func TestAMatchInTheOpenHoldsWhateverTheSecretIs(t *testing.T) {
	piece := rapid.SampledFrom([]string{"a", "=", " ", "R", "Y", ".", ".*", `\b`, `\B`, "^", "$", "|", `\w+`, "a?", "_"})
	rapid.Check(t, func(t *rapid.T) {
		pattern := regexp.MustCompile(strings.Join(rapid.SliceOfN(piece, 1, 4).Draw(t, "pattern"), ""))
		before, after := rapid.StringMatching(`[a= ]{0,3}`).Draw(t, "before"), rapid.StringMatching(`[a= ]{0,3}`).Draw(t, "after")
		value := rapid.StringMatching(`[+z]{8}`).Draw(t, "value")
		if matchesInTheOpen(pattern, before+secret.Placeholder+after) && !pattern.MatchString(before+value+after) {
			t.Fatal("whether the line is shown depends on the secret")
		}
	})
}

func TestArgumentsTeachTheMaskerNothing(t *testing.T) {
	w := newWorld(t, nil)
	masker := secret.NewMasker()
	w.options.Secrets, w.reply = secret.NewScanner(masker), token
	w.Box = New(w.options)
	w.call(`grep_repo {"pattern":"(` + token + `"}`)
	w.call(`fetch {}`)
	if masker.Mask(token) != token {
		t.Error("a value that the model chose is now masked everywhere")
	}
}

func TestNoSecretIsSentOutside(t *testing.T) {
	w := newWorld(t, nil)
	inBase64 := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	eachByte := func(format, text string) (out string) {
		for _, b := range []byte(text) {
			out += fmt.Sprintf(format, b)
		}
		return out
	}
	for _, value := range []string{hostKey, token} {
		for _, form := range []string{
			value, "https://a.test/x/" + inBase64("k "+value), hex.EncodeToString([]byte(value)), inBase64(inBase64(value)),
			eachByte(`\u%04x`, value), eachByte("%%%02x", value), eachByte("%c ", value), eachByte("%c\u200b", value),
			value[:10] + `","b":"` + value[10:], `","` + value + `":"`,
		} {
			w.wantRefused(map[string]string{`fetch {"a":"` + form + `"}`: "hold a secret"})
			if last := w.records[len(w.records)-1]; strings.Contains(last.Arguments, form) {
				t.Errorf("recorded %s", last.Arguments)
			}
		}
	}
	w.wantRefused(map[string]string{`fetch ["a"]`: "one JSON object", `fetch {"a":"` + strings.Repeat("a ", 600) + `"}`: "over 1024"})
	if w.sent != nil {
		t.Fatalf("sent %q", w.sent)
	}

	w.reply = "found " + token
	for range maxExtraCalls {
		w.want(map[string]string{
			`fetch {"url":"https://a.test/o/r/commit/8f14e45fceea167a5a36dedd4bea2543aa11bb22?q=api%20key","topic":"token refresh"}`: "found REDACTED_BY_ASSAY",
		})
	}
	w.wantRefused(map[string]string{`fetch {}`: "at most 50 calls"})
	if tools := w.Box.Tools(); len(tools) != 6 || tools[5].Description != "<U+202E>REDACTED_BY_ASSAY" {
		t.Errorf("the last of %d tools is %q", len(tools), tools[len(tools)-1].Description)
	}
}
