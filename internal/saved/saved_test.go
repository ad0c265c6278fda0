package saved

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/slash"
	"assay/internal/state"
)

func TestAPlanOfVersionOneOpens(t *testing.T) {
	sample, err := os.ReadFile("testdata/v1.json")
	if err != nil {
		t.Fatal(err)
	}
	plan, err := Read(bytes.NewReader(append([]byte("\ufeff"), sample...)))
	if err != nil {
		t.Fatal(err)
	}
	if u := plan.Usage(); u.InputTokens != 1800 || *u.CostUSD != 0.25 || plan.Reports[0].Asked != Asked(slash.Order{}) {
		t.Errorf("spent %+v, and asked %s", u, Asked(slash.Order{}))
	}
	var want bytes.Buffer
	encoded, err := plan.Encode()
	if err != nil || json.Compact(&want, sample) != nil || strings.TrimSpace(string(encoded)) != want.String() {
		t.Errorf("%v: it is saved again as\n%s", err, encoded)
	}
}

func TestWhatIsNoPlanIsRefused(t *testing.T) {
	for text, why := range map[string]string{
		"":                                 "not a plan",
		`[]`:                               "not a plan",
		`{"version": 1} {}`:                "not a plan",
		`{"version": 2, "reports": "new"}`: "it gives 2",
		`{"version": 1, "reports": [{"verdict": "pass"}]}`:                               `unknown field "verdict"`,
		`{"version": 1, "reports": [{"usage": {"input_tokens": -1}}]}`:                   "negative",
		`{"version": 1, "reports": [{"usage": {"cost_usd": -0.5}}]}`:                     "negative",
		`{"version": 1, "reports": [{"usage": {"output_tokens": 9223372036854775807}}]}`: "beyond belief",
		`{"version": 1, "reports": [` + strings.Repeat("{},", mostReports) + `{}]}`:      "at most 8 reports",
		strings.Repeat("[", 100):                    "nested 12 deep",
		"[" + strings.Repeat("{},", mostValues/2+1): "500000 values",
		`"` + strings.Repeat("x", mostBytes) + `"`:  "8 MiB",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("%.60s: %v, want %q", text, err, why)
		}
	}
}

func TestAPlanNeverRaisesAFilesStatus(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	statuses := []report.Status{report.Reviewed, report.Reviewed, report.Skipped, report.RulesOnly, report.Unread, ""}
	files := func() (coverage []report.Coverage) {
		for range 4 {
			coverage = append(coverage, report.Coverage{Path: strconv.Itoa(random.IntN(4)), Status: statuses[random.IntN(len(statuses))]})
		}
		return coverage
	}
	for range 2000 {
		plan, before := Report{Coverage: files()}, files()
		made := &report.Report{Coverage: append([]report.Coverage{}, before...)}
		plan.Amend(made, safetext.Clip)
		for i, got := range made.Coverage {
			mentions, read := 0, 0
			for _, c := range plan.Coverage {
				if c.Path == got.Path {
					if mentions++; c.Status == report.Reviewed {
						read++
					}
				}
			}
			want := before[i].Status
			if want == report.Reviewed && (read == 0 || read < mentions) {
				want = report.Unread
			}
			if got.Status != want {
				t.Fatalf("%+v became %+v under %+v", before[i], got, plan.Coverage)
			}
		}
	}
}

func TestAPlanIsRememberedOnlyForFilesOfThisChangeThatWereRead(t *testing.T) {
	for _, c := range []struct {
		claimed, want string
		second        report.Status
	}{
		{"file-onefile-two", "file-onefile-two", report.Reviewed},
		{"file-onenot-here", "file-one", report.Reviewed},
		{"file-one", "file-one", report.Unread},
		{"file-onefile-two", "", report.Unread},
	} {
		memory := state.Memory{Whole: 1, Read: []state.Reading{{Shape: 1, Diffs: []byte("file-onefile-two")}}}
		made := &report.Report{Coverage: []report.Coverage{{Status: report.Reviewed}, {Status: c.second}}}
		Report{Read: []state.Reading{{Shape: 2, Diffs: []byte(c.claimed)}}}.Remember(made, &memory, state.Memory{})
		var got []byte
		for _, reading := range memory.Read {
			got = append(got, reading.Diffs...)
		}
		if string(got) != c.want || (memory.Whole != 0) != made.Complete() {
			t.Errorf("%+v: remembered %+v", c, memory)
		}
	}
}
