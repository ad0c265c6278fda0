package saved

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"assay/internal/diff"
	"assay/internal/model"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/state"
)

func FuzzPlan(f *testing.F) {
	sample, err := os.ReadFile("testdata/v1.json")
	var compact bytes.Buffer
	if err != nil || json.Compact(&compact, sample) != nil {
		f.Fatal(err)
	}
	f.Add(compact.Bytes())
	for _, r := range []string{
		`"command":"review","findings":[{"path":"a","line":1,"end_line":2}],"fixed":[{"id":"1","path":"a","line":2}],"read":[{"shape":1,"diffs":"MTIzNDU2Nzg="}]`,
		`"command":"ask","answer":{"cited":[{"path":"a","line":1,"end_line":9223372036854775807}]}`,
		`"command":"improve","suggestions":[{"path":"a"}],"failures":["x"],"usage":{"calls":1,"cost_usd":1e3}`,
	} {
		f.Add([]byte(`{"version":1,"reports":[{"coverage":[{"path":"a","status":"reviewed"}],` + r + `}]}`))
	}
	change := &diff.Change{Description: "one", Files: []*diff.File{{Path: "a", Old: "one\n", New: "one\ntwo\n"}}}

	f.Fuzz(func(t *testing.T, file []byte) {
		plan, err := Read(bytes.NewReader(file))
		if err != nil {
			return
		}
		encoded, err := plan.Encode()
		again, _ := Read(bytes.NewReader(encoded))
		if u := plan.Usage(); err != nil || again.ID() != plan.ID() || min(int64(u.Calls), u.InputTokens, u.OutputTokens, u.CachedTokens) < 0 {
			t.Fatalf("%+v is saved again as %s, %v", plan, encoded, err)
		}
		for _, r := range plan.Reports {
			standIn := StandIn{Report: r, Change: change, Earlier: []state.Finding{{Finding: report.Finding{ID: "1"}}}}
			for _, name := range []string{string(r.Command), "followup"} {
				request := model.Request{Prompt: `"a"`}
				request.Schema.Name = name
				if answer, err := standIn.Complete(t.Context(), request); err == nil && !json.Valid([]byte(answer.Text)) {
					t.Fatalf("%s is answered with %q", name, answer.Text)
				}
			}
			made := &report.Report{Coverage: []report.Coverage{{Path: "a", Status: report.Reviewed}, {Path: "b", Status: report.Unread}}}
			memory := state.Memory{Whole: 1, Read: []state.Reading{{Diffs: []byte("12345678abcdefgh")}}}
			r.Amend(made, safetext.Clip)
			r.Remember(made, &memory, state.Memory{})
			if made.Complete() || memory.Whole != 0 || len(shapes(memory.Read)) > 1 || len(r.CleanTickets(change, safetext.Clip)) > mostListed {
				t.Fatalf("the plan hid an unread file: %+v, %+v", made.Coverage, memory)
			}
		}
	})
}
