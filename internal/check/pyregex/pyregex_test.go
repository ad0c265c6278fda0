package pyregex

import (
	"context"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

// Each answer is that of Python 3.11, with the match in «».
func TestSearchesAsPythonDoes(t *testing.T) {
	for _, c := range [][2]string{
		{`TIMEOUT\s*=\s*30\b`, "é TIMEOUT=300 «TIMEOUT = 30»"},
		{`^b$`, "ab\n«b»\n"}, {`\Ab`, "a\nb"}, {`a\Z`, "a\n"}, {`(?-m:a$)`, "a\n«a»\n"},
		{`a.b`, "a\nb «a\rb»"}, {`(?s)a.b`, "«a\nb»"},
		{`\w+`, "\u0301‿«é²_٣»\u200d"}, {`(?a)\w+`, "é«a»"}, {`\d`, "²«٣»"}, {`\s`, "\u200b«\x1c»"},
		{`[\W]+`, "_é«‿\u0301\u0378»"}, {`[^\W\d]+`, "1«é_»"}, {`[^\S\n]`, "a\n«\u00a0»"},
		{`\bé\b`, "aé «é»\u0301"}, {`\B`, ""}, {`a\B`, "a «a»²"},
		{`(?P<q>['"])(a)(?P=q)\2`, `'a"a «'a'a»`}, {`(<)?a(?(1)>|!)`, "<a «<a>»"}, {`(a)|b\1`, "b"},
		{`(?<=é)b(?!c)`, "b ébc é«b»"}, {`(?<=(.){2})\1`, "ab«b»"}, {`(?<!a|b)c`, "acbc«c»"},
		{`a*+a`, "aaa"}, {`(?>a|ab)c`, "abc"}, {`(?>a{1,2}){2}`, "aa"}, {`(a+){2}+`, "aa"}, {`a+?`, "«a»a"},
		{`ba{,2}`, "«baa»a"}, {`a{}x{1`, "«a{}x{1»"}, {`a(?#c)+`, "«aa»"}, {`a{4294967294}`, "a"},
		{`[]a]+`, "«]a»"}, {`[a-c-[b]]`, "b «b]»"}, {`[[:alpha:]]`, "b «a]»"}, {`[\b]`, "b«\b»"},
		{`\101\0\x41\u00e9\U0001F600`, "«A\x00Aé😀»"},
		{`(?i)kiς`, "«\u212aİΣ»"}, {`(?ai)k`, "\u212a«K»"}, {`(?i)[^a-c]`, "B«d»"}, {`(?i:a)b`, "AB«Ab»"}, {`(?i)(a)\1`, "«aA»"},
		{"(?x) a [ ] b # note\n c", "«a bc»"},
	} {
		pattern, want := c[0], c[1]
		got := strings.NewReplacer("«", "", "»", "").Replace(want)
		re, err := Compile(pattern, true)
		if err != nil {
			t.Errorf("%s: %v", pattern, err)
			continue
		}
		start, end, found, err := re.Find(t.Context(), got)
		if found {
			got = got[:start] + "«" + got[start:end] + "»" + got[end:]
		}
		if got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", pattern, got, err, want)
		}
	}
}

func find(ctx context.Context, t *testing.T, pattern, text string) (start int, found bool, err error) {
	t.Helper()
	re, err := Compile(pattern, false)
	if err != nil {
		t.Fatal(err)
	}
	start, _, found, err = re.Find(ctx, text)
	return start, found, err
}

func TestOffsetsCountInvalidBytes(t *testing.T) {
	if start, _, err := find(t.Context(), t, `\w$`, "\xff\xe2\x82a\nb"); start != 5 || err != nil {
		t.Errorf("got %d, %v", start, err)
	}
}

func TestRefusesWhatPythonRefuses(t *testing.T) {
	for pattern := range strings.FieldsSeq(`( ) [a [] \ * a** a|+ ^* \b+ a{2}{3} a{3,2} a{4294967295} [b-a] [\w-a] [\A]
		(?<n>a) (?'n'a) \k<n> \p{L} \z \G \e \cA \x4 \x{41} \U00110000 \400 \1 (a\1) (?P=n) (?P<1>a) (?P<n>a)(?P<n>b)
		(?<=a*) (?<=a|bc) (?<=(a)\1) (?(1)a) (?(0)a) (a)(?(1)b|c|d) (?(?=a)b) a(?i) a|(?i) ((?i)a) (?n) (?L) (?-i) (?au) (?i-i:a) (?#a`) {
		if _, err := Compile(pattern, true); err == nil {
			t.Errorf("%s was accepted", pattern)
		}
	}
}

func TestLimitsOnAPattern(t *testing.T) {
	for pattern, valid := range map[string]bool{
		strings.Repeat("é", MaxLength): true, strings.Repeat("é", MaxLength+1): false,
		`(?>(){9999}){9999}`: true, `(?>(){9999}){9999}\1`: false, `\N{DASH}`: false,
	} {
		if _, err := Compile(pattern, true); (err == nil) != valid {
			t.Errorf("%.30s: %v", pattern, err)
		}
	}
}

func TestASearchEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	const pattern = `(a|aa)+\1$`
	text := strings.Repeat("a", 200) + "!"
	if _, _, err := find(ctx, t, pattern, text); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	// The engine's own goroutine must end too.
	re, _ := Compile(pattern, false)
	ctx, cancel = context.WithCancel(t.Context())
	time.AfterFunc(20*time.Millisecond, cancel)
	if _, err := re.search(ctx, text); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestASearchHasBoundedMemory(t *testing.T) {
	text := strings.Repeat("ab", 2<<20)
	if _, _, err := find(t.Context(), t, `(?:ab|c)*$`, text); !errors.Is(err, ErrTooComplex) {
		t.Errorf("a repeated group: %v", err)
	}
	if _, found, err := find(t.Context(), t, `a[\s\S]*b$`, text); !found {
		t.Errorf("a repeated class: %v", err)
	}
}

func TestTheEngineTakesWhateverIsAccepted(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := strings.Fields(`a é ( ( ) ) [ ] ^ $ | * + ? {2} {,} - . \ \1 \b \W \S (?: (?> (?= (?<= (?P<n> (?P=n) (?(1) (?i) (?x) (?a: #`)
	accepted := 0
	for range 10_000 {
		var pattern strings.Builder
		for range 1 + random.IntN(7) {
			pattern.WriteString(pieces[random.IntN(len(pieces))])
		}
		if re, err := Compile(pattern.String(), true); err == nil {
			accepted++
			if _, _, _, err := re.Find(t.Context(), "aé a\n"); err != nil {
				t.Errorf("%s: %v", &pattern, err)
			}
		}
	}
	if accepted < 500 {
		t.Errorf("only %d patterns were valid", accepted)
	}
}
