package seal

import (
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/pelletier/go-toml/v2/unstable"

	"assay/internal/warrant"
)

// genericKeys are settings' names that claims use as prose. The list is dorian's, since
// it decides a warrant's id.
const genericKeys = " authors build changelog classifiers config data default dependencies dependency description " +
	"disabled documentation email enabled exclude extras files format group groups homepage include keywords " +
	"license maintainers module modules name optional options packages project readme repository requires " +
	"scripts settings source summary target title tool type urls value values version "

// survey says where the tokens of some claims stand in the tracked files.
type survey struct {
	// tokens is by claim id, and the rest by token.
	tokens                          map[string][]string
	mentions, symbols, keys, script map[string][]string
}

// survey reads each file once. With onlyDefiners, mentions is incomplete.
func (r *Repo) survey(ctx context.Context, claims []warrant.Claim, onlyDefiners bool) (*survey, error) {
	s := &survey{map[string][]string{}, map[string][]string{}, map[string][]string{}, map[string][]string{}, map[string][]string{}}
	wanted := tokenSet{}
	for _, claim := range claims {
		s.tokens[claim.ID] = tokensOf(claim.Text)
		for _, token := range s.tokens[claim.ID] {
			wanted.add(token)
		}
	}
	if len(wanted) == 0 {
		return s, nil
	}
	for _, name := range r.Tracked {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		ending := path.Ext(name)
		if ending == ".py" || ending == ".toml" || ending == ".json" || !onlyDefiners && ending != warrant.Suffix {
			if err := s.add(name, r.source(name), wanted); err != nil {
				r.Warn("config file %s could not be parsed, so a claim that mentions one of its keys does not watch it", name)
			}
		}
	}
	r.findScripts(s, wanted)
	return s, nil
}

func (s *survey) add(name, content string, wanted tokenSet) (err error) {
	found := wanted.in(content)
	if len(found) == 0 {
		return nil
	}
	var symbols, keys map[string]bool
	switch path.Ext(name) {
	case ".py":
		symbols = pythonDefinitions(content)
	case ".toml":
		keys, err = tomlKeys(content)
	case ".json":
		keys, err = jsonKeys(content)
	}
	for token := range found {
		s.mentions[token] = append(s.mentions[token], name)
		if symbols[token] {
			s.symbols[token] = append(s.symbols[token], name)
		}
		if keys[token] && !listed(genericKeys, strings.ToLower(token)) {
			s.keys[token] = append(s.keys[token], name)
		}
	}
	return err
}

// findScripts finds the file that defines each wanted console script's function.
func (r *Repo) findScripts(s *survey, wanted tokenSet) {
	var file struct {
		Project struct {
			Scripts    map[string]string
			GUIScripts map[string]string `toml:"gui-scripts"`
		}
	}
	// A malformed file is reported by the scope lint.
	_ = r.readPyproject(&file)
	for _, scripts := range []map[string]string{file.Project.Scripts, file.Project.GUIScripts} {
		for name, target := range scripts {
			if !wanted[name] {
				continue
			}
			module, function, _ := strings.Cut(target, ":")
			function, _, _ = strings.Cut(function, ".")
			s.script[name] = slices.DeleteFunc(slices.Clone(r.imports().pythonModule(module)), func(file string) bool {
				return !pythonDefinitions(r.source(file))[function]
			})
		}
	}
}

// definers lists the files that alone define one of a claim's tokens.
func (s *survey) definers(claim warrant.Claim) (files []string) {
	for _, token := range s.tokens[claim.ID] {
		if len(s.symbols[token]) == 1 {
			files = append(files, s.symbols[token]...)
		} else if len(s.script[token]) == 1 {
			files = append(files, s.script[token]...)
		}
		if len(s.keys[token]) == 1 {
			files = append(files, s.keys[token]...)
		}
	}
	return files
}

func jsonKeys(content string) (map[string]bool, error) {
	keys := map[string]bool{}
	d := jsontext.NewDecoder(strings.NewReader(content), jsontext.AllowDuplicateNames(true))
	for {
		token, err := d.ReadToken()
		if errors.Is(err, io.EOF) {
			return keys, nil
		} else if err != nil {
			return nil, err
		}
		if within, count := d.StackIndex(d.StackDepth()); within == '{' && count%2 == 1 {
			keys[token.String()] = true
		}
	}
}

func tomlKeys(content string) (map[string]bool, error) {
	keys := map[string]bool{}
	var visit func(*unstable.Node)
	visit = func(node *unstable.Node) {
		if node.Kind == unstable.Key {
			keys[string(node.Data)] = true
		}
		for children := node.Children(); children.Next(); {
			visit(children.Node())
		}
	}
	var parser unstable.Parser
	for parser.Reset([]byte(content)); parser.NextExpression(); {
		visit(parser.Expression())
	}
	if err := parser.Error(); err != nil {
		return nil, err
	}
	return keys, nil
}
