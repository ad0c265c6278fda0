package related

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"path"
	"slices"
	"strings"

	"assay/internal/diff"
	"assay/internal/filekind"
	"assay/internal/lookup"
	"assay/internal/syntax"
)

const (
	maxSearched   = 80
	leastSearched = 0.1
	maxCandidates = 30
	// readFactor is how many bytes are parsed for each byte of the budget, up to maxCandidateBytes.
	readFactor        = 24
	maxCandidateBytes = 1 << 20
	// filesPerName is how many of the files that hold a name stay in the running.
	filesPerName  = 100
	testCloseness = 0.35
)

// sighting is a file that holds a name.
type sighting struct {
	path      string
	closeness float64
	// defines is a guess from the line alone.
	defines bool
}

// readCandidates searches once for all the leads, and reads the most promising files.
func (f *finder) readCandidates(ctx context.Context, changed []*diff.File, budgetBytes int) error {
	seen, err := f.search(ctx)
	if err != nil {
		return err
	}
	promise := f.promise(seen)
	for _, file := range changed {
		delete(promise, file.Path)
	}
	paths := slices.SortedFunc(maps.Keys(promise), func(a, b string) int { return cmp.Or(cmp.Compare(promise[b], promise[a]), cmp.Compare(a, b)) })

	f.parseBytes = min(budgetBytes, maxCandidateBytes/readFactor) * readFactor
	for _, name := range paths[:min(len(paths), maxCandidates)] {
		text, err := f.repo.Read(ctx, lookup.Head, name)
		if errors.Is(err, lookup.ErrBinary) {
			continue
		} else if err != nil {
			return err
		}
		if minified := len(text) > maxLineBytes/2*(strings.Count(text, "\n")+1); minified || !f.admit(text) {
			continue
		}
		s := f.newSource(ctx, name, text)
		if s.closeness = f.closeness(name); filekind.HasGeneratedHeader(text) {
			s.closeness /= 3
		}
		f.sources = append(f.sources, s)
	}
	return nil
}

func (f *finder) search(ctx context.Context) (map[string][]sighting, error) {
	families := map[string]bool{}
	for _, name := range f.origins {
		families[family(name)] = true
	}
	// A change to settings alone may concern code in any language.
	anyCode := !slices.ContainsFunc(f.origins, filekind.IsCode)
	// The weakest leads are mostly common words, which are only followed in the files that others find.
	names := slices.DeleteFunc(f.leads.strongest(), func(name string) bool { return f.leads[name].definitions+f.leads[name].uses < leastSearched })
	query := lookup.Names{Names: names[:min(len(names), maxSearched)], Near: f.origins, In: func(name string) bool {
		return filekind.IsCode(name) && (anyCode || families[family(name)])
	}}

	seen := map[string][]sighting{}
	var file sighting
	_, err := f.repo.Scan(ctx, query, func(name string, match lookup.Match) {
		if file.path != match.Path {
			file = sighting{path: match.Path, closeness: f.closeness(match.Path)}
		}
		files := seen[name]
		if len(files) == 0 || files[len(files)-1].path != match.Path {
			if len(files) == 2*filesPerName {
				slices.SortStableFunc(files, func(a, b sighting) int { return cmp.Compare(b.rank(), a.rank()) })
				files = files[:filesPerName]
			}
			files = append(files, file)
			seen[name] = files
			f.spread[name]++
		}
		last := &files[len(files)-1]
		last.defines = last.defines || lookup.MayDefine(match.Text, name)
	})
	return seen, err
}

func (s sighting) rank() float64 {
	if s.defines {
		return 2 * s.closeness
	}
	return s.closeness
}

// promise estimates, before any parsing, what each file would add.
func (f *finder) promise(seen map[string][]sighting) map[string]float64 {
	promise := map[string]float64{}
	for _, name := range slices.Sorted(maps.Keys(seen)) {
		var definers float64
		for _, file := range seen[name] {
			if file.defines {
				definers++
			}
		}
		for _, file := range seen[name] {
			promise[file.path] += file.closeness * f.leads[name].uses / math.Pow(float64(f.spread[name]), 0.75)
			if file.defines {
				promise[file.path] += file.closeness * f.leads[name].definitions / definers
			}
		}
	}
	return promise
}

// family is the same for files that can use each other's names.
func family(name string) string {
	switch language := syntax.LanguageOf(name); language {
	case syntax.JavaScript, syntax.TypeScript, syntax.TSX:
		return syntax.JavaScript.String()
	case syntax.Unknown:
	default:
		return language.String()
	}
	switch extension := strings.ToLower(path.Ext(name)); extension {
	case ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".m", ".mm":
		return syntax.C.String()
	case ".kt", ".scala", ".groovy":
		return syntax.Java.String()
	case ".vue", ".svelte":
		return syntax.JavaScript.String()
	default:
		return extension
	}
}

// closeness is higher for a file near the change, and for one that the change names, as an import does.
func (f *finder) closeness(name string) float64 {
	stem := filekind.Stem(name)
	closeness := 0.15 + 0.5/float64(max(1, f.near.Distance(name)))
	if f.mentioned[stem] {
		closeness = max(closeness+0.15, 0.6)
	} else if f.mentioned[path.Base(path.Dir(name))] {
		closeness += 0.1
	}
	switch {
	case !filekind.IsTest(name):
		return closeness
	case slices.ContainsFunc(f.origins, func(origin string) bool { return filekind.Stem(origin) == stem }):
		return testCloseness
	default:
		return closeness * testCloseness
	}
}
