package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"assay/internal/lookup"
	"assay/internal/model"
)

// define makes a built-in tool, whose arguments are the fields of A and no others.
func define[A any](name, description, properties string, required []string, run func(*Box, context.Context, A) (string, error)) entry {
	names, _ := json.Marshal(append([]string{}, required...)) // Strings always encode.
	schema := `{"type":"object","properties":{` + properties + `},"required":` + string(names) + `,"additionalProperties":false}`
	return entry{
		Tool: model.Tool{Name: name, Description: description, Parameters: json.RawMessage(schema)},
		run: func(b *Box, ctx context.Context, text string) (string, error) {
			object, err := parseObject(text)
			if err != nil {
				return "", err
			}
			decoder := json.NewDecoder(strings.NewReader(object))
			decoder.DisallowUnknownFields()
			var arguments A
			if err := decoder.Decode(&arguments); err != nil {
				if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
					return "", fmt.Errorf("%s has the wrong type; want %s", wrong.Field, wrong.Type.Kind())
				}
				return "", errors.New(strings.TrimPrefix(err.Error(), "json: "))
			}
			return run(b, ctx, arguments)
		},
	}
}

// parseObject refuses a key that is given twice, which two readers could take differently.
func parseObject(text string) (string, error) {
	text = cmp.Or(strings.TrimSpace(text), "{}")
	if value := jsontext.Value(text); !value.IsValid() || value.Kind() != '{' {
		return "", errors.New("the arguments must be one JSON object, with each key once")
	}
	return text, nil
}

func parseRef(ref string) (lookup.Side, error) {
	switch strings.ToLower(ref) {
	case "", "head":
		return lookup.Head, nil
	case "base":
		return lookup.Base, nil
	default:
		return 0, errors.New(`ref must be "head" or "base"`)
	}
}

// checkInside is for a path or a glob. Neither could get out; this says why nothing was found.
func checkInside(name, path string) error {
	if strings.HasPrefix(path, "/") || slices.Contains(strings.Split(path, "/"), "..") {
		return fmt.Errorf(`%s must be relative to the repository's root, with no ".."`, name)
	}
	return nil
}

func checkRange(name string, n, most int) error {
	if n < 0 || n > most {
		return fmt.Errorf("%s must be from 0 to %d", name, most)
	}
	return nil
}
