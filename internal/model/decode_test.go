package model_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"assay/internal/model"
)

type review struct {
	Summary  string
	Findings []struct{ Title string }
}

const found = `{"summary":"a </think> } {\"b\"","findings":[{"title":"x"},{"title":"y"}]}`

var wrappings = []string{
	"%s", "\uFEFF%s\r\n", "```json\n%s\n```", "```JSON\r\n%s\r\n```", "Here it is:\n%s\nAnything else?",
	"In f() { g() } I found:\n%s", "%[1]s\n```json\n%[1]s\n```",
	`<think>try {"summary":"draft"}</think>%s`, `try {"summary":"draft"}</think>%s`,
	`<thinking>[]string{"a", "b"}</thinking>%s`, "<think></think><think>more</think>%s", "%s<think>and yet",
}

var unusable = map[string]string{
	"":                                    "no JSON object",
	"Looks good to me.":                   "no JSON object",
	"{}":                                  "no JSON object",
	"null":                                "no JSON object",
	"[]":                                  "no JSON object",
	`{'summary':'a'}`:                     "no JSON object",
	`<think>{"summary":"a"}`:              "no JSON object",
	`<think>{"summary":"a"}</think>`:      "no JSON object",
	`{"summary":"a",}`:                    "not valid JSON",
	`{"summary":"say "a""}`:               "not valid JSON",
	"{\"summary\":\"a\nb\"}":              "not valid JSON",
	`{"findings":[{"title":"x"},`:         "not valid JSON",
	`{"summary":"a"} {"summary":"b`:       "not valid JSON",
	`{"summary":"a"} {"summary":"b"}`:     "more than one",
	`{"summary":"a"}</think>{"b":"c"}`:    "more than one",
	`[{"summary":"a"}]`:                   "not a list",
	`{findings: [{"title":"x"}]}`:         "not a list",
	`{review: {"summary":"a"}}`:           "or a part",
	`{"findings":"none"}`:                 "wrong type",
	`{"findings":[{}],"findings":[]}`:     "twice",
	`{"findings":[{}],"Findings":[]}`:     "twice",
	`{"findings":[{}],"findingſ":[]}`:     "twice",
	`{"n":1e999,"f":[{"t":"x","t":"y"}]}`: "twice",
}

func TestDecodeJSONRefusesWhatItWouldHaveToGuess(t *testing.T) {
	for answer, says := range unusable {
		got := review{Summary: "untouched"}
		err := model.DecodeJSON(answer, &got)
		if err == nil || !strings.Contains(err.Error(), says) || got.Summary != "untouched" {
			t.Errorf("%q: got %+v, %v; want %q", answer, got, err, says)
		}
	}
}

func TestNoPartOfAnAnswerDecodes(t *testing.T) {
	for end := range len(found) {
		if err := model.DecodeJSON(found[:end], &review{}); err == nil {
			t.Errorf("%q was accepted", found[:end])
		}
	}
}

func TestDeepNestingIsRefused(t *testing.T) {
	if model.DecodeJSON(strings.Repeat(`{"a":`, 50_000)+"1"+strings.Repeat("}", 50_000), &review{}) == nil {
		t.Error("it was accepted")
	}
}

// FuzzDecodeJSON tries each text as an answer, and as a string quoted in an answer.
func FuzzDecodeJSON(f *testing.F) {
	for _, wrapping := range wrappings {
		f.Add(fmt.Sprintf(wrapping, found))
	}
	for answer := range unusable {
		f.Add(answer)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var got, plain review
		err := model.DecodeJSON(text, &got)
		if err != nil && !reflect.DeepEqual(got, review{}) {
			t.Errorf("failed with %v, yet wrote %+v", err, got)
		}
		if err == nil && json.Valid([]byte(text)) && (json.Unmarshal([]byte(text), &plain) != nil || !reflect.DeepEqual(got, plain)) {
			t.Errorf("read %+v, which the JSON does not say", got)
		}
		if utf8.ValidString(text) {
			wantRoundTrips(t, review{Summary: text, Findings: []struct{ Title string }{{text}, {"y"}}})
		}
	})
}

func wantRoundTrips(t *testing.T, want review) {
	var object strings.Builder
	encoder := json.NewEncoder(&object)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(want); err != nil {
		t.Fatal(err)
	}
	for _, wrapping := range wrappings {
		var got review
		if err := model.DecodeJSON(fmt.Sprintf(wrapping, &object), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("in %q: got %+v, %v; want %+v", wrapping, got, err, want)
		}
	}
}

// BenchmarkDecodeJSON shows that time per byte does not grow with an awkward answer.
func BenchmarkDecodeJSON(b *testing.B) {
	for _, unit := range []string{`{"a":`, `{"`, `{"a":1}`, "<think>", "{ "} {
		for _, size := range []int{100_000, 1_000_000} {
			answer := strings.Repeat(unit, size/len(unit))
			b.Run(fmt.Sprintf("%s/%d", unit, size), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					_ = model.DecodeJSON(answer, &review{})
				}
			})
		}
	}
}
