package text

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"assay/internal/check"
)

// configValue checks the value at a dotted key of a settings file.
type configValue struct {
	target
	key  string
	want *value
}

func parseConfigValue(operand string, _ check.Spec) (check.Program, error) {
	parts := strings.SplitN(operand, ":", 3)
	if len(parts) != 3 || slices.Contains(strings.Split(parts[1], "."), "") {
		return nil, errors.New("want FILE:dotted.key:JSON, with single colons")
	}
	file, err := parseTarget(parts[0])
	if err != nil {
		return nil, err
	}
	if readerFor(file.clean) == nil {
		return nil, errors.New("the file's name must end in .toml, .json, .yaml or .yml")
	}
	want, err := readJSON(parts[2])
	if err != nil || !want[0].isPlain() {
		return nil, errors.New(`the expected value must be JSON with no repeated key, such as 30, true or "text"`)
	}
	return configValue{file, parts[1], want[0]}, nil
}

// readerFor returns what reads a settings file's documents.
func readerFor(name string) func(text string) ([]*value, error) {
	switch strings.ToLower(path.Ext(name)) {
	case ".json":
		return readJSON
	case ".toml":
		return readTOML
	case ".yaml", ".yml":
		return readYAML
	default:
		return nil
	}
}

func (p configValue) Run(_ context.Context, in *check.Snapshot) check.Result {
	name := in.Locate(p.clean)
	text, err := in.Text(name)
	if err != nil {
		return check.Unreadable(name, err)
	}
	read := readerFor(name)
	if read == nil {
		return check.Errored("config_unparseable: it is now %s, which is not TOML, JSON or YAML", name)
	} else if !utf8.ValidString(text) {
		return check.Errored("config_unparseable: it is in another encoding; save it as UTF-8")
	}
	documents, err := read(text)
	if err != nil {
		return check.Errored("config_unparseable: %v", err)
	}
	return p.judge(name, documents)
}

// judge asks every document that has the key, and they must agree.
func (p configValue) judge(name string, documents []*value) check.Result {
	at := func(line int) check.Place { return check.Place{Path: name, Line: line, EndLine: line} }
	var verdict *check.Result
	nearest := 0
	for _, document := range documents {
		found, line, err := document.find(p.key)
		same := false
		if found != nil {
			same, err = found.equals(p.want)
		}
		result := check.Passed(at(line))
		if !same {
			result = check.Failed(at(line), "config_value_mismatch: %s", p.key)
		}
		switch {
		case err != nil:
			return check.Errored("config_key_ambiguous: %s, line %d: %v", p.key, line, err)
		case found == nil:
			nearest = max(nearest, line)
		case verdict == nil:
			verdict = &result
		case verdict.Status != result.Status:
			return check.Errored("config_key_ambiguous: %s: the documents at lines %d and %d disagree", p.key, verdict.Place.Line, line)
		}
	}
	if verdict == nil {
		return check.Failed(at(nearest), "config_key_missing: %s", p.key)
	}
	return *verdict
}

// invalidAt leaves out the parser's own words, which may quote the file.
func invalidAt(format string, line int) error {
	if line == 0 {
		return fmt.Errorf("it is not valid %s", format)
	}
	return fmt.Errorf("it is not valid %s at line %d", format, line)
}
