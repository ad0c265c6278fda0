package tool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"assay/internal/safetext"
)

const maxPaths = 1000

type showArguments struct {
	Ref, Path string
	StartLine int `json:"start_line"`
	EndLine   int `json:"end_line"`
}

func gitShow() entry {
	return define("git_show", "Read a file, or a range of its lines.",
		`"path":{"type":"string"},`+refProperty+`,"start_line":{"type":"integer"},"end_line":{"type":"integer"}`, []string{"path"}, (*Box).show)
}

func (b *Box) show(ctx context.Context, a showArguments) (string, error) {
	side, err := parseRef(a.Ref)
	switch {
	case a.Path == "":
		err = errors.New("path is required")
	case a.StartLine < 0 || a.EndLine != 0 && a.EndLine < max(a.StartLine, 1):
		err = errors.New("lines count from 1, and end_line must not come before start_line")
	}
	if err = cmp.Or(err, checkInside("path", a.Path)); err != nil {
		return "", err
	}
	file, err := b.open(ctx, side, strings.TrimPrefix(a.Path, "./"))
	if err != nil {
		return "", err
	}
	count := len(file.lines)
	if a.StartLine > max(count, 1) {
		return "", fmt.Errorf("the file ends at line %d", count)
	}
	var out page
	last := file.show(&out, max(a.StartLine, 1), min(cmp.Or(a.EndLine, count), count))
	return out.end(false, "The file is empty.", fmt.Sprintf("it has %d lines, so go on with start_line %d", count, last+1)), nil
}

type listArguments struct{ Glob, Ref string }

func listFiles() entry {
	return define("list_files", "List paths that match a glob or lie in a folder.", `"glob":{"type":"string"},`+refProperty, nil, (*Box).list)
}

func (b *Box) list(ctx context.Context, a listArguments) (string, error) {
	side, err := parseRef(a.Ref)
	if err = cmp.Or(err, checkInside("glob", a.Glob)); err != nil {
		return "", err
	}
	paths, err := b.options.Repo.List(ctx, side, a.Glob)
	if err != nil {
		return "", err
	}
	var out page
	room := maxPaths
	for _, path := range paths {
		masked, err := b.mask(ctx, path)
		if err != nil {
			return "", err
		}
		// A glob could spell out a secret in a name.
		if masked != path && a.Glob != "" {
			continue
		}
		if room--; room < 0 || !out.add(safetext.TerminalLine(masked)) {
			break
		}
	}
	return out.end(room < 0, "No path matches.", "narrow the glob"), nil
}
