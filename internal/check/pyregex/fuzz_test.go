package pyregex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"testing"
	"time"
	"unicode/utf8"
)

// pythonOracle answers each [pattern, text] with a match's offsets, "none", "refused" or "unsure".
const pythonOracle = `
import json, re, signal, sys, unicodedata, warnings
warnings.simplefilter("ignore")
def late(*_): raise TimeoutError
signal.signal(signal.SIGALRM, late)
def answer(pattern, text):
    if any(unicodedata.category(c) == "Cn" for c in pattern + text): return "unsure"
    try: compiled = re.compile(pattern, re.M)
    except (re.error, OverflowError, ValueError): return "refused"
    match = compiled.search(text)
    return "%d %d" % tuple(len(text[:at].encode()) for at in match.span()) if match else "none"
print('"ready"', flush=True)
for line in sys.stdin.buffer:
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        said = answer(*json.loads(line))
        signal.setitimer(signal.ITIMER_REAL, 0)
    except Exception: said = "unsure"
    signal.setitimer(signal.ITIMER_REAL, 0)
    print(json.dumps(said), flush=True)
`

// startPython gives an oracle that is always unsure where there is no Python 3.11.
func startPython(f *testing.F) func(t *testing.T, pattern, text string) string {
	python := exec.CommandContext(f.Context(), "python3.11", "-I", "-c", pythonOracle)
	in, _ := python.StdinPipe()
	out, _ := python.StdoutPipe()
	questions, answers := json.NewEncoder(in), json.NewDecoder(out)
	f.Cleanup(func() { _ = python.Wait() })
	if python.Start() != nil || answers.Decode(new(string)) != nil {
		f.Log("without python3.11, no answer is compared with Python's")
		return func(*testing.T, string, string) string { return "unsure" }
	}
	return func(t *testing.T, pattern, text string) (answer string) {
		if err := errors.Join(questions.Encode([]string{pattern, text}), answers.Decode(&answer)); err != nil {
			t.Fatal(err)
		}
		return answer
	}
}

func FuzzSearch(f *testing.F) {
	for _, pattern := range []string{
		`^a\s*=\s*\d+\b$`, `(?P<q>['"])(a)(?P=q)\2`, `(<)?a(?(1)>|!)`, `(?<=é)b(?!c)`, `(?>a|ab)c*+`, `(?:a{,2}|b+?){2}`, `[]a-c\W][^\d-]`,
		`\101\x41\u00e9`, `(?i)kiς`, "(?x) a [ ] # b\n c", `(?a:\w)\B(?s:.)\Z`, `(a*)*(?#c)|\A`,
	} {
		f.Add(pattern, "a = 30\n'a'a <a> ébac AAé KİΣ")
	}
	python := startPython(f)
	// The manual lists what is refused here and not there.
	refusedOnPurpose := regexp.MustCompile(`\\N|\(\?\w*t|\(\?[>=!<]|[*+?}]\+`)

	f.Fuzz(func(t *testing.T, pattern, text string) {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		got := "refused"
		if re, err := Compile(pattern, true); err == nil {
			start, end, found, err := re.Find(ctx, text)
			switch {
			case errors.Is(err, context.DeadlineExceeded), errors.Is(err, ErrTooComplex):
				return
			case err != nil || start > end || end > len(text):
				t.Fatalf("%q in %q: %d to %d, %v", pattern, text, start, end, err)
			case found:
				got = fmt.Sprint(start, end)
			default:
				got = "none"
			}
		} else if refusedOnPurpose.MatchString(pattern) || len(pattern) > MaxLength {
			return
		}
		if !utf8.ValidString(pattern) || !utf8.ValidString(text) {
			return
		}
		if want := python(t, pattern, text); want != got && want != "unsure" {
			t.Fatalf("%q in %q: %s, but Python says %s", pattern, text, got, want)
		}
	})
}
