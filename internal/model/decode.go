package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"

	"assay/internal/lazy"
)

// These errors are read by the model as well as by people, and quote nothing.
var (
	errNoObject  = errors.New("the answer holds no JSON object with fields")
	errBroken    = errors.New("the answer is not valid JSON")
	errAmbiguous = errors.New("the answer holds more than one JSON object")
	errFragment  = errors.New("the answer must be one whole JSON object, not a list or a part")
	errRepeated  = errors.New("an object in the answer has the same field twice")
)

// DecodeJSON decodes the one JSON object in a model's answer. It looks past thinking,
// a code fence and prose, but repairs nothing and never chooses between two
// different objects. On an error, into is left as it was. The caller must check that
// the fields it needs are there.
func DecodeJSON[T any](answer string, into *T) error {
	answer, err := withoutThinking(answer)
	if err != nil {
		return err
	}
	object, err := soleObject(answer)
	if err != nil {
		return err
	}
	if repeatsAField(json.NewDecoder(bytes.NewReader(object))) {
		return errRepeated
	}
	var value T
	if err := json.Unmarshal(object, &value); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return fmt.Errorf("the field %q has the wrong type", wrong.Field)
		}
		return err
	}
	*into = value
	return nil
}

// repeatsAField reads one value of valid JSON. Unmarshal would keep only the last of
// two fields with one name, in any letter case, and so lose findings without a word.
func repeatsAField(d *json.Decoder) bool {
	d.UseNumber()
	token, _ := d.Token()
	if token != json.Delim('{') && token != json.Delim('[') {
		return false
	}
	seen := map[string]bool{}
	for d.More() {
		if token == json.Delim('{') {
			key, _ := d.Token()
			// Going through upper case makes ſ an s, as Unmarshal does.
			name := strings.ToLower(strings.ToUpper(fmt.Sprint(key)))
			if seen[name] {
				return true
			}
			seen[name] = true
		}
		if repeatsAField(d) {
			return true
		}
	}
	_, _ = d.Token()
	return false
}

// withoutThinking returns what follows the last closing tag, up to any thinking that
// is never closed. Tags inside a JSON object's strings are only text.
func withoutThinking(text string) (string, error) {
	start, end := 0, len(text)
	first, answerCameFirst := true, false
	for p := range pieces(text) {
		switch p.kind {
		case closingTag:
			// Either the object or what follows the tag could be the real answer.
			if answerCameFirst {
				return "", errAmbiguous
			}
			start, end, first = p.end, len(text), true
			continue
		case openingTag:
			end = min(end, p.start)
		case wholeObject, brokenObject:
			if first {
				answerCameFirst = onlyAFence().MatchString(text[start:p.start])
			}
		}
		first = false
	}
	return strings.TrimSpace(text[start:end]), nil
}

func soleObject(answer string) ([]byte, error) {
	var sole []byte
	end := 0
	for p := range pieces(answer) {
		if p.kind != wholeObject {
			return nil, errBroken
		}
		if strings.HasSuffix(strings.TrimSpace(answer[end:p.start]), "[") {
			return nil, errFragment
		}
		var object bytes.Buffer
		if err := json.Compact(&object, []byte(answer[p.start:p.end])); err != nil {
			return nil, errBroken
		}
		if sole != nil && !bytes.Equal(sole, object.Bytes()) {
			return nil, errAmbiguous
		}
		sole, end = object.Bytes(), p.end
	}
	if sole == nil {
		return nil, errNoObject
	}
	// A brace left over means that the object sat inside something larger and broken.
	if rest := answer[end:]; strings.Count(rest, "}") > strings.Count(rest, "{") {
		return nil, errFragment
	}
	return sole, nil
}

type pieceKind int

const (
	brokenObject pieceKind = iota
	wholeObject
	openingTag
	closingTag
)

type piece struct {
	kind       pieceKind
	start, end int
}

var (
	// An object must open with a key, so that braces in prose are passed over.
	pieceStart = lazy.Regexp(`\{\s*"|</?(?:think|thinking|thought)>`)
	onlyAFence = lazy.Regexp("^[\\s\uFEFF]*(?:```+\\w*\\s*)?$")
)

// pieces yields the objects in text, and the thinking tags outside them, in one pass.
func pieces(text string) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		for at := 0; ; {
			match := pieceStart().FindStringIndex(text[at:])
			if match == nil {
				return
			}
			p := piece{kind: openingTag, start: at + match[0], end: at + match[1]}
			if text[p.start] == '{' {
				p = objectAt(text, p.start)
			} else if text[p.start+1] == '/' {
				p.kind = closingTag
			}
			if !yield(p) {
				return
			}
			at = p.end
		}
	}
}

// objectAt reads an object. A broken one ends where it stops being JSON.
func objectAt(text string, start int) piece {
	var object json.RawMessage
	err := json.NewDecoder(strings.NewReader(text[start:])).Decode(&object)
	if err == nil {
		return piece{wholeObject, start, start + len(object)}
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return piece{brokenObject, start, start + max(int(syntax.Offset)-1, 1)}
	}
	return piece{brokenObject, start, len(text)}
}
