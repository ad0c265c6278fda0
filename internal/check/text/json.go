package text

import (
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

type jsonReader struct {
	tokens *jsontext.Decoder
	lines  lineCounter
	budget
}

func readJSON(text string) ([]*value, error) {
	r := jsonReader{
		tokens: jsontext.NewDecoder(strings.NewReader(text), jsontext.AllowDuplicateNames(true)),
		lines:  lineCounter{text: text},
	}
	root, err := r.value(0)
	if err != nil {
		return nil, err
	}
	if _, err := r.tokens.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, r.invalid(err)
	}
	return []*value{root}, nil
}

func (r *jsonReader) invalid(err error) error {
	offset := r.tokens.InputOffset()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		offset = syntax.ByteOffset
	}
	return invalidAt("JSON", r.lines.at(int(offset)))
}

func (r *jsonReader) value(depth int) (*value, error) {
	if err := r.spend(depth); err != nil {
		return nil, err
	}
	token, err := r.tokens.ReadToken()
	if err != nil {
		return nil, r.invalid(err)
	}
	switch text := token.String(); token.Kind() {
	case '{':
		return r.members(newTable(), '}', depth)
	case '[':
		return r.members(&value{kind: listKind}, ']', depth)
	case '"':
		return &value{kind: stringKind, text: text}, nil
	case '0':
		if strings.ContainsAny(text, ".eE") {
			return newFloat(text)
		}
		return newInt(text, 10)
	case 'n':
		return &value{kind: nullKind}, nil
	default:
		return &value{kind: boolKind, text: text}, nil
	}
}

func (r *jsonReader) members(into *value, closer jsontext.Kind, depth int) (*value, error) {
	for r.tokens.PeekKind() != closer {
		first, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		if into.kind == listKind {
			into.items = append(into.items, first)
			continue
		}
		line := r.lines.at(int(r.tokens.InputOffset()))
		second, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		into.set(first.text, second, line)
	}
	if _, err := r.tokens.ReadToken(); err != nil {
		return nil, r.invalid(err)
	}
	return into, nil
}
