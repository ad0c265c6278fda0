package tool

import (
	"context"
	"fmt"
	"strings"

	"assay/internal/lookup"
)

const (
	maxDefinitionLines = 120
	maxReferences      = 200
)

type nameArguments struct{ Name string }

const nameProperty = `"name":{"type":"string"}`

func findSymbol() entry {
	return define("find_symbol", "Show the definitions of a name, such as Close or File.Close, at the head.", nameProperty, []string{"name"}, (*Box).definitions)
}

func (b *Box) definitions(ctx context.Context, a nameArguments) (string, error) {
	found, cut, err := b.options.Repo.Definitions(ctx, a.Name)
	if err != nil {
		return "", err
	}
	files := sources{box: b}
	var out page
	for _, definition := range found {
		file := files.at(ctx, definition.Path)
		first, last := definition.Span.Line, min(definition.Span.EndLine, len(file.lines))
		if first > last || !strings.Contains(strings.Join(file.lines[first-1:last], "\n"), definition.Name) {
			continue
		}
		if !out.add(fmt.Sprintf("%s, lines %d to %d", file.label, first, last)) {
			break
		}
		if shown := file.show(&out, first, min(last, first+maxDefinitionLines-1)); shown < last {
			out.add("(cut; git_show has the rest)")
		}
	}
	return out.end(cut || files.missed, "No definition was found in the languages that are parsed; try grep_repo.", "try grep_repo"), nil
}

func findReferences() entry {
	return define("find_references", "List lines of code at the head that use a name. It goes by spelling, not type.", nameProperty, []string{"name"}, (*Box).references)
}

func (b *Box) references(ctx context.Context, a nameArguments) (string, error) {
	found, cut, err := b.options.Repo.References(ctx, a.Name)
	if err != nil {
		return "", err
	}
	files, room := sources{box: b}, maxReferences
	var out page
	for _, use := range found {
		file := files.at(ctx, use.Path)
		// A use inside a secret would confirm a guess at part of it.
		if _, _, open := lookup.Word(file.line(use.Line), lastName(a.Name)); !open {
			continue
		}
		place := fmt.Sprint(file.label, ":", use.Line)
		if use.Within != "" {
			place += " in " + use.Within
		}
		if room--; room < 0 || !out.addSource(place+": ", strings.TrimSpace(file.line(use.Line))) {
			break
		}
	}
	return out.end(cut || files.missed || room < 0, "No use was found in code; try grep_repo.", "try grep_repo with a glob"), nil
}

// lastName is "Close" for "File.Close()".
func lastName(name string) string {
	name = strings.TrimRight(strings.TrimSpace(name), "()?!=")
	return name[strings.LastIndexAny(name, ".:#>")+1:]
}
