package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"assay/internal/safetext"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("error = %v, want one with %q", err, part)
	}
}

func open(t testing.TB, options Options) *Log {
	t.Helper()
	log, err := Open(options)
	check(t, err)
	return log
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

func wantIntact(t *testing.T, text string, records, runs int) Summary {
	t.Helper()
	summary, err := Verify(strings.NewReader(text))
	if err != nil || summary.Records != records || summary.Runs != runs {
		t.Errorf("Verify = %+v, %v; want %d records of %d runs", summary, err, records, runs)
	}
	return summary
}

func TestALineHoldsOnlyWhatWasGiven(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state", "assay", "audit.jsonl")
	var mirror strings.Builder
	log := open(t, Options{Path: path, Mirror: &mirror, Now: func() time.Time { return time.Unix(0, 0).In(time.FixedZone("", 3600)) }})
	check(t, log.Append(Record{Kind: Decided, PullRequest: 7}))

	body := `{"v":1,"seq":1,"run":"` + log.run + `","run_seq":1,"time":"1970-01-01T00:00:00Z","kind":"decided","pull_request":7`
	if got, want := read(t, path), body+`,"hash":"`+digest(body)+"\"}\n"; got != want || mirror.String() != "assay-audit: "+want {
		t.Errorf("file:   %smirror: %swant:   %s", got, &mirror, want)
	}
	info, err := os.Stat(path)
	check(t, err)
	if info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("mode = %v", info.Mode())
	}
}

// fill sets every string below value, and returns how many there are.
func fill(value reflect.Value, text string) (count int) {
	switch value.Kind() {
	case reflect.String:
		value.SetString(text)
		return 1
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		return fill(value.Elem(), text)
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		return fill(value.Index(0), text)
	case reflect.Struct:
		for _, field := range value.Fields() {
			count += fill(field, text)
		}
	default:
	}
	return count
}

func TestEveryStringIsMaskedAndThenBounded(t *testing.T) {
	text := "SECRET" + strings.Repeat("x", maxStringBytes-9) + "SECRET" + strings.Repeat("x", 5000)
	var record, original Record
	count := fill(reflect.ValueOf(&record).Elem(), text) - 1
	fill(reflect.ValueOf(&original).Elem(), text)
	record.Kind, original.Kind = Wrote, Wrote

	var mirror strings.Builder
	check(t, open(t, Options{Mirror: &mirror, Mask: strings.NewReplacer("SECRET", "******").Replace}).Append(record))
	if line := mirror.String(); strings.Contains(line, "SEC") || strings.Count(line, "bytes cut") != count {
		t.Errorf("of %d strings, %d were cut and %d hold the secret", count, strings.Count(line, "bytes cut"), strings.Count(line, "SEC"))
	}
	if !reflect.DeepEqual(record, original) {
		t.Error("the caller's record was changed")
	}
	wantIntact(t, mirror.String(), 1, 1)

	fits := strings.Repeat("x", maxStringBytes)
	mirror.Reset()
	check(t, open(t, Options{Mirror: &mirror}).Append(Record{Kind: Planned, Guidance: []string{fits, fits + "x"}}))
	if want := `["` + fits + `","` + fits + ` … (1 bytes cut)"]`; !strings.Contains(mirror.String(), want) {
		t.Errorf("got %s", mirror.String())
	}
}

func TestTheMirrorIsInert(t *testing.T) {
	const reason = "a\n::error::b\r##[error]c ##vso[d] \x1b[2J \u202e \u0085 ,\"hash\":\"e\"} assay-audit: {"
	var mirror strings.Builder
	check(t, open(t, Options{Mirror: &mirror}).Append(Record{Kind: Failed, Reason: reason}))
	line := strings.TrimSuffix(mirror.String(), "\n")
	var decoded Record
	check(t, json.Unmarshal([]byte(strings.TrimPrefix(line, mirrorPrefix)), &decoded))
	if safetext.TerminalLine(line) != line || decoded.Reason != reason {
		t.Errorf("line = %q", line)
	}
	wantIntact(t, line, 1, 1)
}

type fullWriter struct{}

func (fullWriter) Write([]byte) (int, error) { return 0, errors.New("no room") }

func TestAppendFailsUnlessTheRecordIsKept(t *testing.T) {
	record := Record{Kind: Planned}
	wantError(t, open(t, Options{Mirror: fullWriter{}}).Append(record), "no room")

	path := filepath.Join(t.TempDir(), "audit.jsonl")
	var mirror strings.Builder
	log := open(t, Options{Path: path, Mirror: &mirror})
	check(t, errors.Join(os.Remove(path), os.Mkdir(path, 0o700)))
	if wantError(t, log.Append(record), "audit.jsonl"); mirror.Len() != 0 {
		t.Error("the mirror shows a record that the file lacks")
	}
	_, err := Open(Options{Path: path})
	wantError(t, err, "ASSAY_AUDIT_LOG")

	log = open(t, Options{})
	check(t, log.Append(record))
	wantError(t, log.Append(Record{}), "unknown kind")
	check(t, log.Close())
	wantError(t, log.Append(record), "closed")

	// appendWith gives the size of a record that has so many more bytes than the least.
	appendWith := func(more int) (int, error) {
		mirror.Reset()
		texts := append(slices.Repeat([]string{strings.Repeat("x", 1000-len(`"",`))}, more/1000), strings.Repeat("x", more%1000))
		err := open(t, Options{Mirror: &mirror, Now: func() time.Time { return time.Unix(1, 0) }}).Append(Record{Kind: Planned, Guidance: texts})
		return len(strings.TrimPrefix(strings.TrimSpace(mirror.String()), mirrorPrefix)), err
	}
	least, _ := appendWith(0)
	if size, err := appendWith(maxLineBytes - least); err != nil || size != maxLineBytes {
		t.Errorf("the largest record has %d bytes: %v", size, err)
	}
	_, err = appendWith(maxLineBytes - least + 1)
	wantError(t, err, "over 8 MiB")
}

func TestAChainIsContinuedHoweverItWasSaved(t *testing.T) {
	sample := read(t, "testdata/v1.jsonl")
	first, _, _ := strings.Cut(sample, "\n")
	for text, records := range map[string]int{
		sample: 5, strings.TrimSpace(sample): 5, strings.ReplaceAll(sample, "\n", "\r\n"): 5, sample + "\n\n": 5, bom + first: 1,
	} {
		path := filepath.Join(t.TempDir(), "audit.jsonl")
		check(t, os.WriteFile(path, []byte(text), 0o600))
		log := open(t, Options{Path: path})
		check(t, log.Append(Record{Kind: Reviewed, Guidance: strings.Fields(strings.Repeat("long ", 5000))}))
		check(t, log.Append(Record{Kind: Wrote}))
		if summary, err := Verify(strings.NewReader(read(t, path))); err != nil || summary.Records != records+2 {
			t.Errorf("%.40q: %+v, %v", text, summary, err)
		}
	}
}

func TestADamagedEndIsLeftAlone(t *testing.T) {
	sample := read(t, "testdata/v1.jsonl")
	for _, text := range []string{sample[:len(sample)-20], sample + "\x00\x00", strings.Replace(sample, `"failed"`, `"wrote"`, 1), "notes\n"} {
		path := filepath.Join(t.TempDir(), "audit.jsonl")
		early := open(t, Options{Path: path})
		check(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := Open(Options{Path: path})
		wantError(t, err, "move it aside")
		wantError(t, early.Append(Record{Kind: Wrote}), "move it aside")
		if read(t, path) != text {
			t.Error("the file was changed")
		}
	}
}

func TestProcessesShareOneChain(t *testing.T) {
	const variable, processes, records = "AUDIT_TEST_LOG", 4, 40
	if path := os.Getenv(variable); path != "" {
		log := open(t, Options{Path: path, Mirror: os.Stdout})
		var group sync.WaitGroup
		for range records {
			group.Go(func() { check(t, log.Append(Record{Kind: Wrote})) })
		}
		group.Wait()
		return
	}

	path := filepath.Join(t.TempDir(), "audit.jsonl")
	var group sync.WaitGroup
	for range processes {
		group.Go(func() {
			cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
			cmd.Env = append(os.Environ(), variable+"="+path)
			output, err := cmd.CombinedOutput()
			if err != nil {
				t.Errorf("%v\n%s", err, output)
			}
			wantIntact(t, string(output), records, 1)
		})
	}
	group.Wait()
	wantIntact(t, read(t, path), processes*records, processes)
}

func BenchmarkOpenAndAppend(b *testing.B) {
	sample, err := os.ReadFile("testdata/v1.jsonl")
	check(b, err)
	for _, copies := range []int{1, 20_000} {
		b.Run(fmt.Sprint(copies*5, "_records"), func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "audit.jsonl")
			check(b, os.WriteFile(path, bytes.Repeat(sample, copies), 0o600))
			check(b, open(b, Options{Path: path}).Append(Record{Kind: Wrote}))
			for b.Loop() {
				check(b, open(b, Options{Path: path}).Append(Record{Kind: Wrote}))
			}
		})
	}
}
