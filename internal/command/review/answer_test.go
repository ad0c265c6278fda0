package review

import "testing"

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
		if err := a.decode(text); (err == nil) != usable {
			t.Errorf("%s: %v", text, err)
		}
	}
}
