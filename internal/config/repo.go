package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"assay/internal/budget"
	"assay/internal/report"
	"assay/internal/rule"
)

// RepoFile is where a repository keeps its settings.
const RepoFile = ".assay.toml"

// PRAgentFile is where it kept PR-Agent's, which lie under those in RepoFile.
const PRAgentFile = ".pr_agent.toml"

// Files reads one commit. The error is [fs.ErrNotExist] only for a file that is
// known not to be there.
type Files interface {
	ReadFile(path string, limit int64) (string, error)
}

// Repo is what a repository's maintainers set. It has no field for an address or
// a credential, and its ceiling can only lower the host's.
type Repo struct {
	FailOn FailOn
	// Ceiling's fields are zero where the repository sets none.
	Ceiling budget.Ceiling
	// Ignore, Guidance and Siblings are only RepoFile's until [Combine] adds the other sources.
	Ignore Ignored
	// Guidance names files of instructions. A bare name is looked for in every
	// folder, and applies to what that folder holds.
	Guidance     []string
	Instructions []Instruction
	Rules        map[rule.ID]rule.Waiver
	Siblings     []SiblingFile

	// layers hold the options of each file, the weakest first.
	layers []layer
	// alone keeps the organisation's settings out.
	alone bool
	// typed holds each other setting that the file gives, for `assay config`.
	typed []Effective
}

// Instruction is guidance for some paths.
type Instruction struct {
	Paths Globs
	Text  string
}

var defaultGuidance = []string{"AGENTS.md", "CLAUDE.md"}

// LoadRepo reads the settings of a commit that the change's author does not
// control. from says which, for messages.
func LoadRepo(files Files, from string) (Repo, error) { return loadRepo(files, " on "+from) }

func loadRepo(files Files, where string) (Repo, error) {
	repo, own := Repo{Rules: map[rule.ID]rule.Waiver{}}, layer{source: RepoFile + where}
	err := readTOML(files, RepoFile, own.source, func(top table) error {
		return top.each(func(f field) error {
			if slices.Contains(optionNames(""), f.key) {
				return own.chooseOwn(f, own.source)
			}
			return repo.set(f, own.source)
		})
	})
	if err == nil {
		err = readTOML(files, PRAgentFile, PRAgentFile+where, func(top table) error {
			file, err := readPRAgentFile(top, PRAgentFile+where)
			repo.layers, repo.alone = []layer{file.layer}, file.alone
			return err
		})
	}
	if err != nil {
		return Repo{}, err
	}
	repo.layers = append(repo.layers, own)
	repo.adopt(resolve(own).options)
	return repo, nil
}

// readTOML calls read unless the file is known not to be there.
func readTOML(files Files, name, source string, read func(table) error) error {
	content, err := files.ReadFile(name, MaxFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var top table
	if err == nil {
		top, err = parseTOML(content)
	}
	if err == nil {
		err = read(top)
	}
	if err != nil {
		return &Error{Where: source, Err: err}
	}
	return nil
}

func (r *Repo) adopt(o options) { r.Ignore, r.Guidance, r.Siblings = o.ignore, o.guidance, o.siblings }

// repoKeys are those of RepoFile that are no options.
var repoKeys = []string{"fail_on", "max_tokens_per_run", "max_cost_per_run", "instructions", "rules"}

func (r *Repo) set(f field, source string) (err error) {
	switch f.key {
	case "fail_on":
		r.FailOn, err = parsed(f, parseFailOn)
	case "max_tokens_per_run":
		r.Ceiling.Tokens, err = parsed(f, parseTokens)
	case "max_cost_per_run":
		r.Ceiling.USD, err = parsed(f, parseDollars)
	case "instructions":
		r.Instructions, err = instructions(f)
	case "rules":
		err = f.each(r.setRule)
	default:
		if slices.Contains(hostKeys(), f.key) {
			return fmt.Errorf("only the host can set %q; remove it here, and set %s instead", f.key, variableOf(f.key))
		}
		return unknownKey(f.key, slices.Concat(repoKeys, optionNames("")))
	}
	if err == nil {
		r.typed = append(r.typed, f.effective("", source)...)
	}
	return f.blame(err)
}

func guidanceNames(f field) ([]string, error) {
	const most = 20
	names, err := f.list()
	if len(names) > most {
		return nil, fmt.Errorf("over %d files", most)
	}
	for i := 0; i < len(names) && err == nil; i++ {
		names[i], err = repoPath(names[i])
	}
	return names, err
}

func repoPath(name string) (string, error) {
	clean := path.Clean(strings.TrimPrefix(name, "/"))
	if !fs.ValidPath(clean) || clean == "." || strings.ContainsAny(name, `\*`) {
		return "", fmt.Errorf("%.60q is not a path in the repository, such as docs/style.md", name)
	}
	return clean, nil
}

func instructions(f field) ([]Instruction, error) {
	tables, err := f.tables()
	if err != nil {
		return nil, fmt.Errorf("%w; write [[instructions]], then paths = [...] and text = \"...\"", err)
	}
	list := make([]Instruction, len(tables))
	for i, t := range tables {
		err := t.each(func(f field) (err error) {
			switch f.key {
			case "paths":
				list[i].Paths, err = f.globs()
			case "text":
				list[i].Text, err = f.text()
			default:
				return unknownKey(f.key, []string{"paths", "text"})
			}
			return f.blame(err)
		})
		if err != nil {
			return nil, err
		}
		if len(list[i].Paths) == 0 || list[i].Text == "" {
			return nil, fmt.Errorf(`number %d needs both paths and text; paths = ["**"] means every file`, i+1)
		}
	}
	return list, nil
}

func (r *Repo) setRule(f field) error {
	id, err := OneOf(f.key, rule.IDs()...)
	if err != nil {
		return err
	}
	if _, twice := r.Rules[id]; twice {
		return fmt.Errorf("%q is set twice", id)
	}
	var waiver rule.Waiver
	err = f.each(func(f field) (err error) {
		switch f.key {
		case "allow":
			waiver.Paths, err = f.globs()
		case "severity":
			waiver.Severity, err = parsed(f, func(text string) (report.Severity, error) {
				return OneOf(text, report.Blocker, report.Concern, report.Nit, "off")
			})
			if waiver.Severity == "off" {
				waiver.Off, waiver.Severity = true, ""
			}
		default:
			return unknownKey(f.key, []string{"severity", "allow"})
		}
		return f.blame(err)
	})
	r.Rules[id] = waiver
	return f.blame(err)
}

// Steers reports whether a file, once merged, would steer later reviews.
func (r Repo) Steers(name string) bool {
	if strings.EqualFold(name, RepoFile) || strings.EqualFold(name, PRAgentFile) || path.Base(name) == ".gitattributes" {
		return true
	}
	return slices.ContainsFunc(slices.Concat(defaultGuidance, r.Guidance), func(guide string) bool {
		return strings.EqualFold(name, guide) || strings.EqualFold(path.Base(name), guide)
	})
}
