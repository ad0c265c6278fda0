package outside

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"assay/internal/model"
	"assay/internal/safetext"
)

const (
	skillFile = "SKILL.md"
	// mostEntries and mostSkills bound the search of one path.
	mostEntries    = 10_000
	mostSkills     = 200
	skillFileBytes = 256 << 10
	skillNameBytes = 100
)

var (
	errInCheckout = errors.New("it lies in a checkout, which the change can alter; keep skills in a folder of their own")
	errNoRoom     = errors.New("the skills are over ASSAY_SKILL_TOKENS")
)

// skill has its own text, and names the other Markdown files in its folder.
type skill struct {
	name, text string
	shelf      shelf
	folder     string
	others     []string
}

// shelf is one of the host's paths, out of which no link leads.
type shelf struct {
	dir       string
	files     fs.FS
	checkouts checkouts
}

// skills takes, in the order of their names, each skill that fits whole.
func (g *gathering) skills() {
	if !g.Settings.Skills {
		return
	}
	var skills []skill
	for i, name := range g.Settings.Context.SkillPaths {
		// A report counts the paths, since they are the host's own affair.
		what := fmt.Sprintf("skills path %d", i+1)
		root, only, err := g.openShelf(name)
		if err != nil {
			g.leaveOut(what, cause(err))
			continue
		}
		defer root.Close()
		skills = append(skills, g.skillsOn(shelf{root.Name(), root.FS(), g.checkouts}, only, what)...)
	}
	slices.SortStableFunc(skills, func(a, b skill) int { return cmp.Compare(a.name, b.name) })

	room := int64(g.Settings.Context.SkillTokens)
	for i, s := range skills {
		if i > 0 && skills[i-1].name == s.name {
			g.leaveOut("a second skill "+s.name, errors.New("the name is taken"))
		} else if text, fits := g.whole(s, room); fits {
			room -= model.EstimateTokens(len(text))
			g.guide("skill "+s.name, text)
		} else {
			g.leaveOut("the skill "+s.name, errNoRoom)
		}
	}
}

// openShelf also gives the name of the skill's file, if the path is that of a file.
func (g *gathering) openShelf(name string) (root *os.Root, only string, err error) {
	if name, err = filepath.Abs(name); err != nil {
		return nil, "", err
	}
	if g.checkouts.touch(name) {
		return nil, "", errInCheckout
	}
	info, err := os.Stat(name)
	if err != nil {
		return nil, "", err
	}
	if !info.IsDir() {
		name, only = filepath.Split(name)
	}
	root, err = os.OpenRoot(name)
	return root, only, err
}

func (g *gathering) skillsOn(sh shelf, only, what string) (skills []skill) {
	names := []string{only}
	if only == "" || isSkillFile(only) {
		names = g.markdownOn(sh, what)
	}
	// A file belongs to the nearest skill above it, even one that is left out.
	others, mains := map[string][]string{}, []string{}
	for _, name := range names {
		if name == only || isSkillFile(name) {
			others[path.Dir(name)], mains = nil, append(mains, name)
		}
	}
	for _, name := range names {
		for dir := name; dir != "." && name != only && !isSkillFile(name); {
			dir = path.Dir(dir)
			if _, found := others[dir]; found {
				others[dir] = append(others[dir], name)
				break
			}
		}
	}
	switch {
	case only != "":
		mains = []string{only}
	case len(mains) == 0:
		g.leaveOut(what, errors.New("it holds no "+skillFile))
	case len(mains) > mostSkills:
		mains = mains[:mostSkills]
		g.leaveOut("the rest of "+what, fmt.Errorf("it holds over %d skills", mostSkills))
	}
	for _, name := range mains {
		s, err := sh.skill(name)
		if err != nil {
			g.leaveOut(name+" in "+what, err)
			continue
		}
		s.others = others[s.folder]
		skills = append(skills, s)
	}
	return skills
}

func isSkillFile(name string) bool { return strings.EqualFold(path.Base(name), skillFile) }

// markdownOn lists the files that may be part of a skill.
func (g *gathering) markdownOn(sh shelf, what string) (names []string) {
	entries := 0
	_ = fs.WalkDir(sh.files, ".", func(name string, entry fs.DirEntry, err error) error { // It gives no error.
		switch entries++; {
		case entries > mostEntries:
			g.leaveOut("the rest of "+what, fmt.Errorf("it holds over %d files and folders", mostEntries))
			return fs.SkipAll
		case err != nil:
			g.leaveOut(name+" in "+what, cause(err))
		case name == ".":
		case passedOver(entry) && entry.IsDir():
			return fs.SkipDir
		case passedOver(entry):
		case entry.IsDir() && sh.checkouts.touch(filepath.Join(sh.dir, name)):
			g.leaveOut(name+" in "+what, errInCheckout)
			return fs.SkipDir
		case !entry.IsDir() && strings.EqualFold(path.Ext(name), ".md"):
			names = append(names, name)
		case entry.Type() == fs.ModeSymlink:
			g.leaveOut(name+" in "+what, errors.New("only a link to a Markdown file is followed"))
		}
		return nil
	})
	return names
}

func passedOver(entry fs.DirEntry) bool {
	name := strings.ToLower(entry.Name())
	return strings.HasPrefix(name, ".") || slices.Contains([]string{"scripts", "assets", "node_modules"}, name)
}

func (sh shelf) read(name string) (string, error) {
	if sh.checkouts.touch(filepath.Join(sh.dir, name)) {
		return "", errInCheckout
	}
	text, more, err := readStart(sh.files, name, skillFileBytes)
	switch {
	case err != nil:
		return "", err
	case more:
		return "", fmt.Errorf("it is over %d KiB", skillFileBytes>>10)
	}
	return plainText(text)
}

func (sh shelf) skill(name string) (skill, error) {
	text, err := sh.read(name)
	if err != nil {
		return skill{}, err
	}
	text, opened := strings.CutPrefix(text, "---")
	matter, body, closed := strings.Cut(text, "\n---")
	if !opened || !closed {
		return skill{}, errors.New("it does not start with front matter between two lines of ---")
	}
	var front struct{ Name, Description string }
	if yaml.Unmarshal([]byte(matter), &front) != nil {
		return skill{}, errors.New("its front matter is not YAML with a name and a description as text; quote a value that holds a colon")
	}
	folder := path.Dir(name)
	title := cmp.Or(strings.Join(strings.Fields(front.Name), " "), filepath.Base(filepath.Join(sh.dir, folder)))
	text = strings.TrimSpace(strings.TrimSpace(front.Description) + "\n\n" + strings.TrimSpace(body))
	return skill{name: safetext.Clip(title, skillNameBytes), text: text, shelf: sh, folder: folder}, nil
}

// whole joins a skill's files, and stops reading once they are over room tokens.
func (g *gathering) whole(s skill, room int64) (_ string, fits bool) {
	var text strings.Builder
	text.WriteString(s.text)
	for _, name := range s.others {
		if model.EstimateTokens(text.Len()) > room {
			break
		}
		short := strings.TrimPrefix(name, s.folder+"/")
		if other, err := s.shelf.read(name); err != nil {
			g.leaveOut(short+" of the skill "+s.name, err)
		} else {
			text.WriteString("\n\n### " + short + "\n\n" + other)
		}
	}
	return text.String(), model.EstimateTokens(text.Len()) <= room
}
