package secret

import (
	"encoding/base64"
	"encoding/hex"
	"math/rand/v2"
	"net/url"
	"strings"
	"sync"
	"testing"
)

const alphanumerics = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"

// random returns the same n characters of alphabet for the same seed.
func random(seed uint64, n int, alphabet string) string {
	r := rand.New(rand.NewPCG(seed, 1))
	text := make([]byte, n)
	for i := range text {
		text[i] = alphabet[r.IntN(len(alphabet))]
	}
	return string(text)
}

func TestMaskHidesEveryEncoding(t *testing.T) {
	for seed := range uint64(200) {
		value := "k" + random(seed, 7+int(seed)*7, alphanumerics+"+/=?&~> ") + "z"
		m := NewMasker(value)
		whole := map[string]string{
			"plain": value, "query": url.QueryEscape(value), "path": url.PathEscape(value),
			"hex": hex.EncodeToString([]byte(value)), "HEX": strings.ToUpper(hex.EncodeToString([]byte(value))),
		}
		for name, text := range whole {
			if got := m.Mask("(" + text + ")"); got != "("+Placeholder+")" {
				t.Fatalf("seed %d, %s: got %q", seed, name, got)
			}
		}
		for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
			for _, before := range []string{"", "u", "u:", "me:"} {
				got := m.Mask(encoding.EncodeToString([]byte(before + value + "!")))
				if rest := strings.Replace(got, Placeholder, "", 1); rest == got || len(rest) > 10 {
					t.Fatalf("seed %d, base64 after %q: got %q", seed, before, got)
				}
			}
		}
	}
}

func TestMask(t *testing.T) {
	tests := []struct {
		name       string
		known      []string
		text, want string
	}{
		{"nothing known", nil, "some text here", "some text here"},
		{"a dummy key is a word", []string{"", "ollama"}, "run ollama serve", "run ollama serve"},
		{"overlapping values", []string{"first-shared", "shared-second"}, "first-shared-second!", "#!"},
		{"one value inside another", []string{"inner-one", "the-inner-one-out"}, "the-inner-one-out", "#"},
		{"a value with a newline after it", []string{"from-a-file\n"}, "is from-a-file.", "is #."},
		{"lines are kept", []string{"-----A-----\nline-one-x\r\nline-two-y"}, "-----A-----\nline-one-x\nline-two-y\n", "-----A-----\n#\n#\n"},
	}
	for _, test := range tests {
		if got := NewMasker(test.known...).Mask(test.text); got != strings.ReplaceAll(test.want, "#", Placeholder) {
			t.Errorf("%s: got %q", test.name, got)
		}
	}
}

func TestMaskerIsSafeForConcurrentUse(t *testing.T) {
	m := NewMasker()
	var group sync.WaitGroup
	for seed := range uint64(16) {
		group.Go(func() {
			value := "alike-to-start-" + random(seed, 20, alphanumerics)
			m.Add(value)
			if got := m.Mask(value); got != Placeholder {
				t.Errorf("got %q", got)
			}
		})
	}
	group.Wait()
}

func FuzzMask(f *testing.F) {
	f.Add("a value here", "before\n", "\nafter")
	f.Add("aaaaaaaaa", "aaaa", "aaaa")
	f.Fuzz(func(t *testing.T, value, before, after string) {
		text := before + value + after
		got := NewMasker(value).Mask(text)
		if strings.Count(got, "\n") != strings.Count(text, "\n") {
			t.Errorf("line count changed: %q", got)
		}
		value = strings.TrimSpace(value)
		for part := range strings.SplitSeq(got, Placeholder) {
			if len(value) >= shortest && !strings.Contains(value, "\n") && strings.Contains(part, value) {
				t.Errorf("value survived: %q", got)
			}
		}
	})
}
