package check_test

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"assay/internal/check"
)

func hashOf(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) }

func TestHashHoweverAStreamIsCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "é", "\n", "\r", "\r\n", strings.Repeat("x", 5000)}
	for range 500 {
		var built strings.Builder
		for range random.IntN(12) {
			built.WriteString(pieces[random.IntN(len(pieces))])
		}
		whole := strings.ReplaceAll(strings.ReplaceAll(built.String(), "\r\n", "\n"), "\r", "\n")
		lines := strings.Split(whole, "\n")
		first := 1 + random.IntN(6)
		last := first + random.IntN(4)
		span := strings.Join(lines[min(first-1, len(lines)):min(last, len(lines))], "\n")
		for selector, want := range map[string]string{"": whole, fmt.Sprintf("L%d-%d", first, last): span} {
			for _, cut := range []func(io.Reader) io.Reader{iotest.OneByteReader, iotest.DataErrReader} {
				if got, err := check.Hash(cut(strings.NewReader(built.String())), selector); got != hashOf(want) || err != nil {
					t.Fatalf("%q of %.60q: %s, %v", selector, built.String(), got, err)
				}
			}
		}
	}
}

func TestOnlyASpanIsDecoded(t *testing.T) {
	const damaged = "\uFEFFa\xe2\x82b\xff\xed\xa0\x80"
	for selector, want := range map[string]string{"": damaged, "L1-1": "\uFEFFa\uFFFDb\uFFFD\uFFFD\uFFFD\uFFFD"} {
		if got, _ := check.Hash(strings.NewReader(damaged), selector); got != hashOf(want) {
			t.Errorf("%q: got %s", selector, got)
		}
	}
}

func TestHashReportsFaults(t *testing.T) {
	for _, selector := range []string{"L0-1", "L3-2", "L3", "3-4", "l1-2", "L+1-2", "L1-2 ", "L1-99999999999999999999"} {
		if _, err := check.Hash(strings.NewReader("a"), selector); err == nil {
			t.Errorf("%q was accepted", selector)
		}
	}
	for _, selector := range []string{"", "L5-9"} {
		cut := io.MultiReader(strings.NewReader("a\n"), iotest.ErrReader(io.ErrUnexpectedEOF))
		if _, err := check.Hash(cut, selector); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("%q: got %v", selector, err)
		}
	}
}
