package review

import (
	"testing"

	"assay/internal/model"
)

func TestAnAnswerThatCouldHideAFindingIsRefused(t *testing.T) {
	for text, usable := range map[string]bool{
		`{"summary": "s", "findings": []}`: true,
		`{"summary": "s", "findings": [{"path": "a", "quote": "q", "severity": " Blocker", "title": "t", "body": "b"}]}`: true,
		`{"summary": "s"}`:                                       false,
		`{"summary": "s", "issues": [{}]}`:                       false,
		`{"findings": null}`:                                     false,
		`{"findings": [null]}`:                                   false,
		`{"findings": [{"severity": "critical", "title": "t"}]}`: false,
		`{"findings": [{"severity": "blocker"}]}`:                false,
	} {
		var a answer
		if err := model.DecodeJSON(text, &a); err != nil {
			t.Fatal(err)
		}
		if err := a.check(); (err == nil) != usable {
			t.Errorf("%s: %v", text, err)
		}
	}
}
