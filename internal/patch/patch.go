// Package patch turns a model's edits into exact file contents and the diff that shows
// them, or refuses them. It writes nothing.
package patch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/report"
	"assay/internal/secret"
	"assay/internal/slash"
)

// The limits of a patch. Those on text count characters.
const (
	MaxTitle = 100
	MaxBody  = 2000
	MaxEdits = 10
	MaxFiles = 5
	MaxText  = 4000
)

// Kind says how an approved patch is applied. The zero value is none.
type Kind string

const (
	// Fix replaces text in existing files, and becomes a draft pull request.
	Fix Kind = "fix"
	// Changelog only adds lines to a changelog, and becomes a commit on the source branch.
	Changelog Kind = "changelog"
)

// KindOf is the kind of patch that a report's command may hold.
func KindOf(command slash.Name) Kind {
	switch command {
	case "", slash.Review:
		return Fix
	case slash.Changelog:
		return Changelog
	default:
		return ""
	}
}

// Guard checks patches against one commit.
type Guard struct {
	// Head must be an [fs.ReadLinkFS] that gives git's exact bytes.
	Head fs.FS
	// Repo comes from the default branch.
	Repo    config.Repo
	Secrets *secret.Scanner
}

// Checked is a patch that has passed a guard.
type Checked struct {
	Kind Kind
	// Edits have clean paths. Files are in the order of theirs.
	Edits []report.Edit
	Files []forge.File
	// Diff shows every added line exactly, but for its ending. Its other lines are masked.
	Diff string

	// spans has the place of each edit.
	spans []span
}

// Check applies a patch in memory. Its error says why the patch is refused, and may
// hold a path that has not been masked.
func (g Guard) Check(ctx context.Context, kind Kind, p report.Patch) (Checked, error) {
	if err := checkShape(kind, p); err != nil {
		return Checked{}, err
	}
	c, sources := Checked{Kind: kind}, map[string]*source{}
	for _, edit := range p.Edits {
		name, err := CleanPath(edit.Path)
		if err != nil {
			return Checked{}, err
		}
		if edit.Path = name; sources[name] == nil {
			if len(sources) == MaxFiles {
				return Checked{}, fmt.Errorf("it changes more than %d files", MaxFiles)
			}
			if sources[name], err = g.open(kind, name); err != nil {
				return Checked{}, fmt.Errorf("`%s` %w", name, err)
			}
		}
		at, err := sources[name].locate(edit)
		if err != nil {
			return Checked{}, fmt.Errorf("in `%s`, %w", name, err)
		}
		c.Edits, c.spans = append(c.Edits, edit), append(c.spans, at)
	}

	for _, name := range slices.Sorted(maps.Keys(sources)) {
		s := sources[name]
		file := forge.File{Path: name, Content: s.edited(), New: s.absent, Executable: s.executable}
		shown, err := g.show(ctx, s, file)
		if err != nil {
			return Checked{}, fmt.Errorf("in `%s`, %w", name, err)
		}
		c.Files, c.Diff = append(c.Files, file), c.Diff+shown
	}
	if utf8.RuneCountInString(c.Diff) > maxDiff {
		return Checked{}, errLongDiff
	}
	return c, nil
}

func checkShape(kind Kind, p report.Patch) error {
	longer := func(text string, limit int) bool { return utf8.RuneCountInString(text) > limit }
	switch {
	case kind != Fix && kind != Changelog:
		return errors.New("this command proposes no patch")
	case len(p.Edits) == 0 || len(p.Edits) > MaxEdits:
		return fmt.Errorf("it must have from 1 to %d edits", MaxEdits)
	case kind == Changelog && len(p.Edits) > 1:
		return errors.New("a changelog gets one entry")
	case longer(p.Title, MaxTitle) || longer(p.Body, MaxBody) || longer(p.Objection, MaxBody):
		return fmt.Errorf("its title is over %d characters, or its explanation over %d", MaxTitle, MaxBody)
	}
	for _, edit := range p.Edits {
		switch {
		case longer(edit.Old, MaxText) || longer(edit.New, MaxText):
			return fmt.Errorf("an edit's text is over %d characters", MaxText)
		case edit.Old == edit.New:
			return errors.New("an edit changes nothing")
		case strings.Contains(edit.New, "\r"):
			return errHidden
		case kind == Fix && (edit.Old == "" || edit.Line != 0):
			return errors.New("an edit must name the text that it replaces")
		case kind == Changelog && (edit.Old != "" || !strings.HasSuffix(edit.New, "\n")):
			return errors.New("a changelog's entry can only add whole lines")
		}
	}
	return nil
}

// idBytes puts even two patches that were made to share an id at 2^80 tries.
const idBytes = 20

// ID names exactly this content and kind, for one head of one pull request.
func (c Checked) ID(number int, head string) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "assay patch %q %d %q\n", c.Kind, number, head)
	for _, file := range c.Files {
		fmt.Fprintf(hash, "%q %t %t %x\n", file.Path, file.New, file.Executable, sha256.Sum256([]byte(file.Content)))
	}
	return hex.EncodeToString(hash.Sum(nil)[:idBytes])
}

// Signature ends the subject of each commit that Assay makes, and the title of each draft.
const Signature = " (by Assay)"

// BranchPrefix starts the name of each branch that Assay makes.
const BranchPrefix = "assay/pr-"

// Branch is where an approved fix goes. A model has no say in it.
func Branch(number int, id string) string { return fmt.Sprintf("%s%d-%.12s", BranchPrefix, number, id) }
