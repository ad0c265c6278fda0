package eval

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"
)

const (
	maxFileBytes = 4 << 20
	maxCases     = 1000
)

// Case is a change that is known to have brought in a defect.
type Case struct {
	ID string `json:"id"`
	// Repo is "owner/name".
	Repo        string `json:"repo"`
	Introducing string `json:"introducing"`
	Parent      string `json:"parent"`
	// File and Lines say where the defect is, and AlsoAt where else a comment on it may stand.
	File   string  `json:"file"`
	Lines  Lines   `json:"lines"`
	AlsoAt []Place `json:"also_at"`
	// Needs is the code outside the hunks that a reviewer must see.
	Needs []Place `json:"needs"`
}

// Place is some lines of a file at the introducing commit.
type Place struct {
	Path  string `json:"path"`
	Lines Lines  `json:"lines"`
}

// Lines is [first, last], counted from 1.
type Lines []int

func (p Place) String() string { return fmt.Sprintf("%s:%d-%d", p.Path, p.Lines[0], p.Lines[1]) }

// ReadCases reads and checks a file of cases. It passes over fields that it has no use for.
func ReadCases(file io.Reader) ([]Case, error) {
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	content = bytes.TrimPrefix(content, []byte("\uFEFF"))
	switch {
	case len(content) > maxFileBytes:
		return nil, fmt.Errorf("it is over %d MiB; split it", maxFileBytes>>20)
	case bytes.IndexByte(content, 0) >= 0:
		return nil, errors.New("it holds NUL bytes, as UTF-16 does; save it as UTF-8")
	case len(bytes.TrimSpace(content)) == 0:
		return nil, errors.New(`it is empty; want {"cases": [...]}`)
	}
	var document struct {
		Cases []json.RawMessage `json:"cases"`
	}
	if err := json.Unmarshal(content, &document); err != nil {
		return nil, explain(err, content)
	}
	if n := len(document.Cases); n == 0 || n > maxCases {
		return nil, fmt.Errorf(`it has %d cases; want 1 to %d in {"cases": [...]}`, n, maxCases)
	}

	cases, seen := make([]Case, len(document.Cases)), map[string]bool{}
	for i, raw := range document.Cases {
		c := &cases[i]
		if err = explain(json.Unmarshal(raw, c), raw); err == nil {
			err = c.check()
		}
		if err == nil && seen[c.ID] {
			err = errors.New("an earlier case has the same id")
		}
		if err != nil {
			return nil, fmt.Errorf("case %d (%.60q): %w", i+1, c.ID, err)
		}
		seen[c.ID] = true
	}
	return cases, nil
}

func explain(err error, content []byte) error {
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("line %d is not valid JSON: %w", 1+bytes.Count(content[:max(0, bad.Offset-1)], []byte("\n")), err)
	}
	if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		switch {
		case bad.Field == "":
			return fmt.Errorf(`found a JSON %s; want an object, as in {"cases": [{"id": ...}]}`, bad.Value)
		case strings.HasSuffix(bad.Field, "lines"):
			return fmt.Errorf("%q holds a JSON %s; want two whole numbers, as in [10, 12]", bad.Field, bad.Value)
		}
		return fmt.Errorf("%q cannot be a JSON %s", bad.Field, bad.Value)
	}
	return err
}

func (c *Case) check() error {
	commitID := regexp.MustCompile(`^[0-9a-f]{7,64}$`)
	c.Parent, c.Introducing = strings.ToLower(c.Parent), strings.ToLower(c.Introducing)
	switch {
	case c.ID == "":
		return errors.New(`"id" is missing`)
	case c.Repo != "" && (!fs.ValidPath(c.Repo) || strings.ContainsAny(c.Repo, `:\`)):
		return fmt.Errorf(`"repo" is %.80q; want owner/name`, c.Repo)
	case !commitID.MatchString(c.Introducing):
		return fmt.Errorf(`"introducing" is %.80q; want a commit id`, c.Introducing)
	case !commitID.MatchString(c.Parent):
		return fmt.Errorf(`"parent" is %.80q; want a commit id`, c.Parent)
	}
	if err := (Place{c.File, c.Lines}).check("file"); err != nil {
		return err
	}
	for _, place := range c.AlsoAt {
		if err := place.check("path"); err != nil {
			return fmt.Errorf(`in "also_at", %w`, err)
		}
	}
	for _, place := range c.Needs {
		if err := place.check("path"); err != nil {
			return fmt.Errorf(`in "needs", %w`, err)
		}
	}
	return nil
}

func (p Place) check(pathField string) error {
	if !fs.ValidPath(p.Path) || strings.Contains(p.Path, `\`) {
		return fmt.Errorf("%q is %.80q; want a path from the repository's root, such as src/a.go", pathField, p.Path)
	}
	if len(p.Lines) != 2 || p.Lines[0] < 1 || p.Lines[1] < p.Lines[0] {
		return fmt.Errorf(`"lines" is %.40s; want [first, last], counted from 1`, fmt.Sprint(p.Lines))
	}
	return nil
}
