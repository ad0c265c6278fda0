package modeltest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// The limits of the strictest service, Azure.
const (
	mostProperties = 100
	mostLevels     = 5
)

// schema holds the keywords that every service's strict mode takes, and no others.
type schema struct {
	Type                 json.RawMessage
	Title, Description   string
	Enum                 []json.RawMessage
	Const                json.RawMessage
	Properties           map[string]*schema
	Required             []string
	AdditionalProperties *bool
	Items                *schema
	AnyOf                []*schema
	Ref                  string             `json:"$ref"`
	Defs                 map[string]*schema `json:"$defs"`
}

func (req *Request) readSchema(formatType string, raw json.RawMessage) error {
	req.Schema = raw
	var root schema
	err := decodeStrictly(raw, &root)
	if err == nil && (formatType != "json_schema" || string(root.Type) != `"object"`) {
		err = errors.New("the root must be an object")
	}
	if err == nil {
		err = root.check(0, new(0))
	}
	if err != nil {
		return fmt.Errorf("invalid schema: %w", err)
	}
	return nil
}

func (s *schema) check(level int, properties *int) error {
	if s == nil {
		return nil
	}
	if s.Properties != nil || string(s.Type) == `"object"` {
		level++
		*properties += len(s.Properties)
		switch {
		case s.AdditionalProperties == nil || *s.AdditionalProperties:
			return errors.New("additionalProperties must be false")
		case !slices.Equal(slices.Sorted(maps.Keys(s.Properties)), slices.Sorted(slices.Values(s.Required))):
			return errors.New("required must list every property")
		case level > mostLevels || *properties > mostProperties:
			return errors.New("too many levels or properties")
		}
	}
	children := slices.Concat(s.AnyOf, []*schema{s.Items}, slices.Collect(maps.Values(s.Properties)), slices.Collect(maps.Values(s.Defs)))
	for _, child := range children {
		if err := child.check(level, properties); err != nil {
			return err
		}
	}
	return nil
}

// namedSchema is a schema as OpenAI's two APIs take it.
type namedSchema struct {
	Name   string
	Strict bool
	Schema json.RawMessage
}

func (req *Request) readNamedSchema(formatType string, s namedSchema) error {
	if !s.Strict || !plainName.MatchString(s.Name) {
		return errors.New("invalid schema: it must be strict, and have a plain name")
	}
	return req.readSchema(formatType, s.Schema)
}
