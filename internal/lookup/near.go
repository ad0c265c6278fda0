package lookup

import (
	"path"
	"slices"

	"assay/internal/filekind"
	"assay/internal/git"
)

// Place measures how far files are from some paths.
type Place struct {
	paths map[string]bool
	// depth holds how many steps down from a folder the nearest of the paths is.
	depth map[string]int
}

// PlaceOf returns the place where paths lie.
func PlaceOf(paths ...string) Place {
	p := Place{paths: map[string]bool{}, depth: map[string]int{}}
	for _, name := range paths {
		p.paths[name] = true
		for steps, folder := 0, path.Dir(name); ; steps, folder = steps+1, path.Dir(folder) {
			if known, ok := p.depth[folder]; ok && known <= steps {
				break
			}
			p.depth[folder] = steps
		}
	}
	return p
}

// Distance is 0 for one of the paths, 1 for a file beside one, and one more for each folder between.
func (p Place) Distance(name string) int {
	if p.paths[name] {
		return 0
	}
	for steps, folder := 1, path.Dir(name); ; steps, folder = steps+1, path.Dir(folder) {
		if down, ok := p.depth[folder]; ok || folder == "." || folder == "/" {
			return steps + down
		}
	}
}

// order puts source files first, and the nearest first among each sort.
func (p Place) order(files []git.File) {
	const notSource = 1 << 20
	rank := make(map[string]int, len(files))
	for _, file := range files {
		rank[file.Path] = p.Distance(file.Path)
		if !filekind.IsCode(file.Path) {
			rank[file.Path] += notSource
		}
	}
	slices.SortStableFunc(files, func(a, b git.File) int { return rank[a.Path] - rank[b.Path] })
}
