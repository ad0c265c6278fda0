package config

import (
	"encoding/json"
	"maps"
	"slices"
	"sort"
	"strings"

	"assay/internal/forge"
	"assay/internal/report"
	"assay/internal/rule"
)

// Schema is a JSON Schema for [RepoFile]. It describes each setting's usual spelling, and
// so is stricter than the loader, which also takes any letter case, or "yes" for true.
func Schema() ([]byte, error) {
	top := tableSchema(repoSchemas())
	top.Dialect, top.Title = "http://json-schema.org/draft-07/schema#", RepoFile
	top.Description = "A repository's settings for Assay. They are read from the default branch, so a change cannot alter its own review."
	for _, o := range optionTable {
		name, key, inTable := strings.Cut(o.key, ".")
		if !inTable {
			top.Properties[name] = o.schema()
			continue
		}
		if top.Properties[name] == nil {
			top.Properties[name] = tableSchema(properties{})
		}
		top.Properties[name].Properties[key] = o.schema()
	}
	for name, s := range top.Properties {
		s.Description = meaningOf(name)
	}
	encoded, err := json.MarshalIndent(top, "", "  ")
	return append(encoded, '\n'), err
}

// schema is the part of JSON Schema that the settings need.
type schema struct {
	Dialect     string     `json:"$schema,omitempty"`
	Title       string     `json:"title,omitempty"`
	Description string     `json:"description,omitempty"`
	Type        string     `json:"type"`
	Default     any        `json:"default,omitempty"`
	Enum        []string   `json:"enum,omitempty"`
	Pattern     string     `json:"pattern,omitempty"`
	Minimum     *int64     `json:"minimum,omitempty"`
	Above       *int64     `json:"exclusiveMinimum,omitempty"`
	Maximum     int64      `json:"maximum,omitempty"`
	MinLength   int64      `json:"minLength,omitempty"`
	MaxLength   int64      `json:"maxLength,omitempty"`
	MinItems    int64      `json:"minItems,omitempty"`
	MaxItems    int64      `json:"maxItems,omitempty"`
	Items       *schema    `json:"items,omitempty"`
	Properties  properties `json:"properties,omitempty"`
	Required    []string   `json:"required,omitempty"`
	Additional  *bool      `json:"additionalProperties,omitempty"`
}

type properties map[string]*schema

func tableSchema(keys properties, required ...string) *schema {
	return &schema{Type: "object", Properties: keys, Required: required, Additional: new(false)}
}

func wordSchema[T ~string](words ...T) *schema {
	s := &schema{Type: "string"}
	for _, word := range words {
		s.Enum = append(s.Enum, string(word))
	}
	return s
}

func (s *schema) meaning(text string) *schema {
	s.Description = text
	return s
}

func globsSchema() *schema {
	return &schema{Type: "array", MaxItems: maxGlobs, Items: &schema{Type: "string", MaxLength: maxGlobBytes, Pattern: `^[^!\\][^\\]*$`}}
}

func pathSchema() *schema { return &schema{Type: "string", Pattern: `^[^\\*]+$`} }

// repoSchemas are those of [repoKeys].
func repoSchemas() properties {
	rules := properties{}
	for _, id := range rule.IDs() {
		rules[string(id)] = tableSchema(properties{
			"severity": wordSchema(report.Blocker, report.Concern, report.Nit, "off").meaning("The severity of each of the rule's findings, or off."),
			"allow":    globsSchema().meaning("Patterns for the files that the rule does not apply to."),
		}).meaning("How the rule " + string(id) + " is waived.")
	}
	paths := globsSchema().meaning(`Patterns for the files. "**" means every file.`)
	paths.MinItems = 1
	return properties{
		"fail_on":            wordSchema(FailOnBlocker, FailOnConcern, FailNever),
		"max_tokens_per_run": {Type: "integer", Minimum: new(int64(1)), Maximum: 1e12},
		"max_cost_per_run":   {Type: "number", Above: new(int64(0)), Maximum: 1e6},
		"rules":              tableSchema(rules),
		"instructions": {Type: "array", Items: tableSchema(properties{
			"paths": paths, "text": {Type: "string", MinLength: 1, Description: "What the model should know about them."},
		}, "paths", "text")},
	}
}

// schema takes an option's type from its default, and its limits from what its own reader accepts.
func (o option) schema() *schema {
	s := &schema{Description: meaningOf(o.key), Default: o.get(new(defaultOptions()))}
	repeated := func(n int64) any { return strings.Repeat("a", int(n)) }
	switch value := s.Default.(type) {
	case bool:
		s.Type = "boolean"
	case int64:
		least := int64(-1)
		for !o.accepts(least) {
			least++
		}
		s.Type, s.Minimum, s.Maximum = "integer", &least, o.most(value, func(n int64) any { return n })
	case string:
		if s.Type = "string"; o.key == "describe.direction" {
			s.Enum = []string{"", "LR", "TD", "adaptive"}
		} else {
			s.MaxLength = o.most(1, repeated)
		}
	default:
		var entry any
		s.Type = "array"
		if s.Items, entry = o.entry(); s.Items == nil {
			s.Items = &schema{Type: "string", MaxLength: o.most(1, func(n int64) any { return []any{repeated(n)} })}
		}
		if s.MaxItems = maxLabels; o.key != "labels" { // Labels cannot be repeated.
			s.MaxItems = o.most(1, func(n int64) any { return slices.Repeat([]any{entry}, int(n)) })
		}
	}
	return s
}

// entry gives the schema of a list's entries, where they are more than text, and one that the list accepts.
func (o option) entry() (_ *schema, sample any) {
	switch o.key {
	case "ignore":
		return globsSchema().Items, "a"
	case "guidance":
		return pathSchema(), "a"
	case "ignore_generated":
		return wordSchema(slices.Sorted(maps.Keys(generators))...), "protobuf"
	case "automatic.events":
		return wordSchema(forge.Opened, forge.Reopened, forge.MadeReady, forge.ReviewRequested, forge.Pushed, forge.Labelled, forge.Edited), "opened"
	case "automatic.commands", "automatic.push_commands":
		return &schema{Type: "string", Pattern: `^/?(` + strings.Join(wordSchema(unasked...).Enum, "|") + `)(\s|$)`}, "review"
	case "labels":
		return tableSchema(properties{
			"name":        {Type: "string", MinLength: 1, MaxLength: 50, Description: "The label."},
			"description": {Type: "string", MaxLength: 2000, Description: "When it applies."},
		}, "name"), nil
	case "siblings":
		return tableSchema(properties{
			"repo": {Type: "string", MaxLength: maxRepoBytes, Pattern: `^([\w-][\w.-]*/)+[\w.-]+$`, Description: "The repository, as owner/name."},
			"path": pathSchema().meaning("The file's path there."),
		}, "repo", "path"), map[string]any{"repo": "a/b", "path": "c"}
	default:
		return nil, "a"
	}
}

func (o option) accepts(value any) bool {
	return usable(o.set(new(defaultOptions()), field{o.key, value}))
}

// most is the greatest size whose value is accepted, given one that is. It is 0 if no file could pass it.
func (o option) most(accepted int64, ofSize func(int64) any) int64 {
	refused := func(n int) bool { return !o.accepts(ofSize(accepted + int64(n))) }
	for bound := 1; bound <= MaxFileBytes; bound *= 8 {
		if refused(bound) {
			return accepted + int64(sort.Search(bound, refused)) - 1
		}
	}
	return 0
}
