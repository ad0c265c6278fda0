package git

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
)

// maxNewlyIgnored keeps a newly ignored node_modules from being read in full.
const maxNewlyIgnored = 1000

// addNewlyIgnored stages the untracked files that the change's own .gitignore
// edits hide and the base's rules do not. It reports whether it found any.
func (s *stage) addNewlyIgnored(ctx context.Context, base ID, list []changed) (bool, error) {
	if !slices.ContainsFunc(list, func(file changed) bool {
		return path.Base(file.Path) == ".gitignore" || path.Base(file.OldPath) == ".gitignore"
	}) {
		return false, nil
	}

	output, err := s.git.run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard")
	if err != nil {
		return false, err
	}
	hidden := splitNUL(output)
	now, err := ignoredBy(ctx, s.git, hidden)
	if err != nil {
		return false, err
	}
	// A .gitignore that ignores itself, as in a tool's cache, is no part of the change.
	hidden = slices.DeleteFunc(hidden, func(name string) bool { return now[now[name]] == now[name] })

	atBase, _, err := s.withPatternFiles(ctx, base, ".gitignore", hidden)
	if err != nil {
		return false, err
	}
	// The user's own excludes apply at the base too.
	before, err := ignoredBy(ctx, s.git.inWorkTree(atBase.dir), hidden)
	if err != nil {
		return false, err
	}
	hidden = slices.DeleteFunc(hidden, func(name string) bool { return before[name] != "" })

	if len(hidden) > maxNewlyIgnored {
		for _, name := range hidden {
			top, _, _ := strings.Cut(name, "/")
			s.problems[top] = fmt.Sprintf("this change newly ignores over %d untracked files; %s", maxNewlyIgnored, onlyCommitted)
		}
		return true, nil
	}
	for _, name := range hidden {
		s.private[name] = "untracked, and ignored only by this change's own .gitignore"
	}
	return len(hidden) > 0, s.add(ctx, hidden)
}

// ignoredBy maps each ignored path to the file whose pattern ignores it.
func ignoredBy(ctx context.Context, git runner, paths []string) (map[string]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	// "./" keeps a name that starts with a colon from being read as an option.
	output, err := git.feed(ctx, "./"+strings.Join(paths, "\x00./")+"\x00", "check-ignore", "-z", "--verbose", "--no-index", "--stdin")
	if err != nil && !answeredNo(err) {
		return nil, err
	}
	sources := map[string]string{}
	for record := range slices.Chunk(splitNUL(output), 4) {
		if source, pattern, name := record[0], record[2], record[3]; !strings.HasPrefix(pattern, "!") {
			sources[strings.TrimPrefix(name, "./")] = source
		}
	}
	return sources, nil
}
