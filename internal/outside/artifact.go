package outside

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"assay/internal/background"
)

const (
	artifactCharacters = 50_000
	// artifactBytes is read, so that a credential across the cut is masked whole.
	artifactBytes = 256 << 10
	artifactName  = "the CI artifact"
)

var errLinked = errors.New("a symbolic link leads to it")

// artifact is evidence and no guide, since the change's code may have written it.
func (g *gathering) artifact(ctx context.Context) error {
	settings := g.Settings.Context
	if settings.Artifact == "" {
		return nil
	}
	text, cut, err := g.readArtifact(filepath.Clean(settings.Artifact))
	if err != nil {
		g.leaveOut(artifactName, err)
		return nil
	}
	if text, err = g.Secrets.Redact(ctx, text); err != nil {
		return err
	}
	if characters := []rune(text); len(characters) > artifactCharacters {
		text, cut = string(characters[:artifactCharacters]), true
	}
	if cut {
		g.leaveOut("the end of "+artifactName, fmt.Errorf("it is over %d characters", artifactCharacters))
	}
	g.found.Background = append(g.found.Background, background.Item{Where: artifactName, Text: text})
	if instructions := tidy(settings.ArtifactInstructions); instructions != "" {
		g.guide("the host's instructions for "+artifactName, instructions)
	}
	return nil
}

func (g *gathering) readArtifact(path string) (text string, cut bool, err error) {
	// Only the host's own folders may be links, as /tmp is on macOS.
	for step := path; step != filepath.Dir(step); step = filepath.Dir(step) {
		if linkTarget(step) != "" && (step == path || !filepath.IsAbs(path) || g.checkouts.touch(filepath.Dir(step))) {
			return "", false, errLinked
		}
	}
	if text, cut, err = readStart(os.DirFS(filepath.Dir(path)), filepath.Base(path), artifactBytes); err != nil {
		return "", false, err
	}
	if cut {
		// The last word may be half a credential.
		text = text[:strings.LastIndexAny(text, " \t\n,")+1]
	}
	if text = tidy(text); text == "" {
		return "", false, errors.New("it holds no words")
	}
	return text, cut, nil
}
