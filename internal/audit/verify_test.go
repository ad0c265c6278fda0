package audit

import (
	"errors"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// The sample stands for every log that version 1 wrote: never make it afresh.
func TestVersionOneAlwaysVerifies(t *testing.T) {
	if got := wantIntact(t, read(t, "testdata/v1.jsonl"), 5, 2).LastHash; got != "c68510d1864fe0dd7d9931ce5fe851f82131a61ec6691a4ba3ed27a68deaf2d2" {
		t.Errorf("last hash = %s", got)
	}
}

func sealed(body string) string { return body + hashKey + digest(body) + `"}` }

func TestALaterVersionMayAddFields(t *testing.T) {
	wantIntact(t, sealed(`{"v":2,"seq":1,"run":"r","run_seq":1,"kind":"new","more":{"a":1,"hash":"x"}`), 1, 1)
}

func wantBroken(t *testing.T, lines []string, number int) {
	t.Helper()
	_, err := Verify(strings.NewReader(strings.Join(lines, "\n")))
	if broken, ok := errors.AsType[*BrokenError](err); !ok || broken.Line != number {
		t.Fatalf("error = %v, want line %d of:\n%s", err, number, strings.Join(lines, "\n"))
	}
}

// bothForms returns a file that two runs wrote in turn, and the job log of one of them.
func bothForms(t *testing.T) map[string][]string {
	path := filepath.Join(t.TempDir(), "audit.jsonl")
	var mirror strings.Builder
	shown, other := open(t, Options{Path: path, Mirror: &mirror}), open(t, Options{Path: path})
	for range 4 {
		check(t, errors.Join(other.Append(Record{Kind: Decided}), shown.Append(Record{Kind: Wrote, Reason: "naïve"})))
	}
	wantIntact(t, read(t, path), 8, 2)
	wantIntact(t, mirror.String(), 4, 1)
	split := func(text string) []string { return strings.Split(strings.TrimSpace(text), "\n") }
	return map[string][]string{"": split(read(t, path)), mirrorPrefix: split(mirror.String())}
}

func TestAnySingleEditIsNamed(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for prefix, lines := range bothForms(t) {
		for _, i := range []int{0, 1, len(lines) - 1} {
			for at := len(prefix); at < len(lines[i]); at++ {
				other := string([]byte{lines[i][at] ^ byte(1+random.IntN(255))})
				for _, replacement := range []string{other, "", " " + lines[i][at:at+1]} {
					edited := slices.Clone(lines)
					edited[i] = lines[i][:at] + replacement + lines[i][at+1:]
					wantBroken(t, edited, i+1)
				}
			}
		}
	}
}

func TestAnyRemovalSwapOrRepeatIsNamed(t *testing.T) {
	for prefix, lines := range bothForms(t) {
		for i := range lines {
			wantBroken(t, slices.Insert(slices.Clone(lines), i, lines[i]), i+2)
			for j := i + 1; j < len(lines); j++ {
				swapped := slices.Clone(lines)
				swapped[i], swapped[j] = swapped[j], swapped[i]
				wantBroken(t, swapped, i+1)
				wantBroken(t, slices.Delete(slices.Clone(lines), i, j), i+1)
			}
			if i+1 < len(lines) {
				body, _, _ := strings.Cut(strings.TrimPrefix(lines[i], prefix), hashKey)
				rehashed := slices.Clone(lines)
				rehashed[i] = prefix + sealed(body+`,"verdict":"pass"`)
				wantBroken(t, rehashed, i+2)
			}
		}
	}
}

func TestAJobLogIsReadAsDownloaded(t *testing.T) {
	var first, second strings.Builder
	for _, mirror := range []*strings.Builder{&first, &second} {
		log := open(t, Options{Mirror: mirror})
		check(t, errors.Join(log.Append(Record{Kind: Decided}), log.Append(Record{Kind: Wrote})))
	}
	plain := first.String() + "{\"level\":\"info\"}\nassay: a title with assay-audit: {} in it\n" + second.String() + "done\n"
	const stamp = "2024-01-01T00:00:00.0000000Z "
	for _, lead := range []string{"", stamp, "review\tRun Assay\t" + stamp, "review\tRun Assay\t" + bom + stamp, stamp + "01E "} {
		text := bom + lead + strings.ReplaceAll(plain, "\n", "\r\n"+lead)
		if summary := wantIntact(t, text, 4, 2); len(summary.Resumed) != 0 {
			t.Errorf("lead %q: %+v", lead, summary)
		}
	}
	wantIntact(t, strings.Repeat("x", 2*maxLineBytes)+"\n"+plain, 4, 2)
}

func TestAChainThatStartsMidWayIsSaidTo(t *testing.T) {
	forms := bothForms(t)
	unseen, err := unseal(forms[""][0])
	check(t, err)
	summary := wantIntact(t, "start\n"+strings.Join(forms[mirrorPrefix], "\n"), 4, 1)
	if want := []Resumption{{Line: 2, Seq: 2, Prev: unseen.hash}}; !slices.Equal(summary.Resumed, want) {
		t.Errorf("resumed = %+v, want %+v", summary.Resumed, want)
	}
}

func TestNoRecordsIsAFailure(t *testing.T) {
	for _, text := range []string{"", "\n", bom, "a job's log\n"} {
		wantBroken(t, []string{text}, 0)
	}
	wantBroken(t, []string{sealed(`{"v":1,"seq":1`)}, 1)
}

func TestAFailedReadIsNeitherIntactNorBroken(t *testing.T) {
	_, err := Verify(io.MultiReader(strings.NewReader(read(t, "testdata/v1.jsonl")), iotest.ErrReader(io.ErrClosedPipe)))
	if !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("error = %v", err)
	}
}
