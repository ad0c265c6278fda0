package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"assay/internal/lazy"
)

const (
	maxInstructionBytes = 32 << 10
	maxLabels           = 100
	maxSiblings         = 20
	neverFold           = 100_000
)

// kind reads a type from a field, and writes it as a field's value.
type kind[T any] struct {
	read  func(field) (T, error)
	write func(T) any
}

// leftOut is an error about some entries of a list, whose others still count.
type leftOut []string

func (l leftOut) Error() string { return strings.Join(l[:min(len(l), 10)], "; ") }

func (l leftOut) orNil() error {
	if len(l) == 0 {
		return nil
	}
	return l
}

// usable reports whether the value that came with err is to be used.
func usable(err error) bool {
	_, partly := errors.AsType[leftOut](err)
	return err == nil || partly
}

func at[T any](k kind[T], place func(*options) *T) access {
	return access{
		get: func(o *options) any { return k.write(*place(o)) },
		set: func(o *options, f field) error {
			value, err := k.read(f)
			if usable(err) {
				*place(o) = value
			}
			return err
		},
	}
}

func single[T any](parse func(string) (T, error), write func(T) any) kind[T] {
	return kind[T]{func(f field) (T, error) { return parsed(f, parse) }, write}
}

func flag(place func(*options) *bool) access {
	return at(single(parseBool, func(on bool) any { return on }), place)
}

func number(parse func(string) (int, error)) kind[int] {
	return single(parse, func(n int) any { return int64(n) })
}

func count(least, most int, place func(*options) *int) access {
	return at(number(between(least, most)), place)
}

// score takes -1 for none, as PR-Agent does.
func score(place func(*options) *int) access {
	return at(number(func(text string) (int, error) {
		if text == "-1" {
			return 0, nil
		}
		return parseCount(text, 0, 10)
	}), place)
}

func textOf(parse func(string) (string, error)) kind[string] {
	return single(parse, func(text string) any { return text })
}

func listOf(read func(field) ([]string, error)) kind[[]string] {
	return kind[[]string]{read, listValue[string]}
}

func bounded(most int) func(string) (string, error) {
	return func(text string) (string, error) {
		if len(text) > most {
			return "", fmt.Errorf("over %d bytes; shorten it", most)
		}
		return text, nil
	}
}

func line(most int) func(string) (string, error) {
	return func(text string) (string, error) {
		if strings.ContainsAny(text, "\r\n") {
			return "", errors.New("want one line")
		}
		return bounded(most)(text)
	}
}

var (
	languageName = lazy.Regexp(`\A[\pL\pM\d ()_-]{0,40}\z`)
	english      = lazy.Regexp(`(?i)\A(en|en[-_]us|english)\z`)
)

func parseLanguage(text string) (string, error) {
	if !languageName().MatchString(text) {
		return "", fmt.Errorf("%.60q is not a language, such as de-DE or German", text)
	}
	return english().ReplaceAllString(text, ""), nil
}

func parseDirection(text string) (string, error) {
	if text == "" || strings.EqualFold(text, "adaptive") {
		return "", nil
	}
	return OneOf(text, "LR", "TD", "adaptive")
}

// texts reads a table whose keys are all among the known, each into its place.
func (t table) texts(places map[string]*string, known ...string) error {
	return t.each(func(f field) (err error) {
		if places[f.key] == nil {
			return unknownKey(f.key, known)
		}
		*places[f.key], err = f.text()
		return f.blame(err)
	})
}

// ownLabels replaces PR-Agent's custom labels too.
var ownLabels = access{
	get: func(o *options) any {
		return listOfTables(o.Labels, func(l Label) table { return table{"name": l.Name, "description": l.Description} })
	},
	set: func(o *options, f field) error {
		tables, err := f.tables()
		if err != nil {
			return fmt.Errorf(`%w; write [[labels]], then name = "..." and description = "..."`, err)
		}
		labels := make([]Label, len(tables))
		for i, t := range tables {
			if err := t.texts(map[string]*string{"name": &labels[i].Name, "description": &labels[i].Description}, "name", "description"); err != nil {
				return err
			}
		}
		if err = checkLabels(labels); err == nil {
			o.Labels, o.customLabels, o.useCustomLabels = labels, labels, true
		}
		return err
	},
}

func checkLabels(labels []Label) error {
	if len(labels) > maxLabels {
		return fmt.Errorf("over %d labels", maxLabels)
	}
	for i, label := range labels {
		switch {
		case label.Name == "" || len([]rune(label.Name)) > 50 || strings.ContainsAny(label.Name, "\r\n"):
			return fmt.Errorf("%.60q is not a label's name, which is one line of 1 to 50 characters", label.Name)
		case len(label.Description) > 2000:
			return fmt.Errorf("the description of %q is over 2000 bytes", label.Name)
		case slices.ContainsFunc(labels[:i], label.sameAs):
			return fmt.Errorf("%q is there twice", label.Name)
		}
	}
	return nil
}

func (l Label) sameAs(other Label) bool { return strings.EqualFold(l.Name, other.Name) }

var siblingList = kind[[]SiblingFile]{
	read: func(f field) ([]SiblingFile, error) {
		tables, err := f.tables()
		if err != nil {
			return nil, fmt.Errorf(`%w; write [[siblings]], then repo = "owner/name" and path = "..."`, err)
		}
		return siblingFiles(tables, "repo", "path")
	},
	write: func(files []SiblingFile) any {
		return listOfTables(files, func(s SiblingFile) table { return table{"repo": s.Repo, "path": s.Path} })
	},
}

// repoName allows for groups within groups.
var repoName = lazy.Regexp(`\A(?:[\w-][\w.-]*/){1,21}[\w.-]+\z`)

const maxRepoBytes = 255

func siblingFiles(tables []table, repoKey, pathKey string) (files []SiblingFile, err error) {
	if len(tables) > maxSiblings {
		return nil, fmt.Errorf("over %d files of other repositories", maxSiblings)
	}
	for _, t := range tables {
		var file SiblingFile
		if err := t.texts(map[string]*string{repoKey: &file.Repo, pathKey: &file.Path}, repoKey, pathKey); err != nil {
			return nil, err
		}
		if len(file.Repo) > maxRepoBytes || !repoName().MatchString(file.Repo) {
			return nil, fmt.Errorf("%s: %.60q is not a repository such as owner/name", repoKey, file.Repo)
		}
		if file.Path, err = repoPath(file.Path); err != nil {
			return nil, fmt.Errorf("%s: %w", pathKey, err)
		}
		files = append(files, file)
	}
	return files, nil
}
