package reading

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"assay/internal/diff"
	"assay/internal/filekind"
	"assay/internal/lazy"
	"assay/internal/report"
)

// tier orders files by what a bug in them could do. Lower tiers are read first.
type tier int

const (
	sensitive tier = iota
	source
	other
	test
	prose
)

var sensitivePath = lazy.Regexp(`^\.(github|gitea|forgejo|gitlab|circleci)|dockerfile|` +
	`auth(n|z|entic|oriz|oris|[^a-z]|$)|login|session|passw|secret|token|crypt|permission|secur|sandbox|payment|billing|migrat`)

func tierOf(file *diff.File, flagged map[string]bool) tier {
	switch {
	case flagged[file.Path], file.Mode == diff.Symlink:
		return sensitive
	case filekind.IsProse(file.Path):
		return prose
	case filekind.IsTest(file.Path):
		return test
	case sensitivePath().MatchString(strings.ToLower(file.Path)):
		return sensitive
	case filekind.IsCode(file.Path), file.Mode == diff.Executable:
		return source
	default:
		return other
	}
}

// byRisk puts the riskiest files first and keeps a folder together. A test follows
// the file that it is named after, so that one call sees both.
func byRisk(files []*diff.File, ruleFindings []report.Finding) []*diff.File {
	flagged := map[string]bool{}
	for _, f := range ruleFindings {
		flagged[f.Path] = true
	}
	type key struct {
		tier         tier
		folder, stem string
	}
	keys := make(map[*diff.File]key, len(files))
	subjects := map[key]key{}
	for _, file := range files {
		k := key{tierOf(file, flagged), path.Dir(file.Path), filekind.Stem(file.Path)}
		if keys[file] = k; k.tier <= source {
			subjects[key{test, k.folder, k.stem}] = k
			subjects[key{test, "", k.stem}] = k
		}
	}
	for file, k := range keys {
		if subject, found := subjects[k]; found {
			keys[file] = subject
		} else if subject, found := subjects[key{k.tier, "", k.stem}]; found {
			keys[file] = subject
		}
	}

	files = slices.Clone(files)
	slices.SortStableFunc(files, func(a, b *diff.File) int {
		x, y := keys[a], keys[b]
		return cmp.Or(cmp.Compare(x.tier, y.tier), cmp.Compare(x.folder, y.folder), cmp.Compare(x.stem, y.stem))
	})
	return files
}
