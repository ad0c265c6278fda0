package gitlab

import (
	"cmp"
	"errors"

	gl "gitlab.com/gitlab-org/api/client-go/v3"

	"assay/internal/forge"
	"assay/internal/forge/rest"
)

// positionOf puts a comment on its last line. GitLab wants the number on each side where the
// line exists, and on no other.
func positionOf(inline forge.InlineComment, version *gl.MergeRequestDiffVersion) *gl.PositionOptions {
	position := &gl.PositionOptions{
		PositionType: new("text"), NewPath: &inline.Path, OldPath: new(cmp.Or(inline.OldPath, inline.Path)),
		BaseSHA: &version.BaseCommitSHA, StartSHA: &version.StartCommitSHA, HeadSHA: &version.HeadCommitSHA,
	}
	last := int64(max(inline.Line, inline.EndLine))
	if inline.Removed {
		position.OldLine = &last
		return position
	}
	if position.NewLine = &last; inline.OldEndLine > 0 {
		position.OldLine = new(int64(inline.OldEndLine))
	}
	return position
}

func placeOf(position *gl.NotePosition) (forge.Place, error) {
	if position == nil || cmp.Or(position.NewPath, position.OldPath) == "" || position.NewLine < 0 || position.OldLine < 0 {
		return forge.Place{}, errors.New("it does not say where on the diff the note is")
	}
	place := forge.Place{Path: cmp.Or(position.NewPath, position.OldPath), Commit: position.HeadSHA, Removed: position.NewLine == 0 && position.OldLine > 0}
	place.EndLine = int(cmp.Or(position.NewLine, position.OldLine))
	place.Line = place.EndLine
	if position.LineRange != nil && position.LineRange.StartRange != nil {
		start := position.LineRange.StartRange.NewLine
		if place.Removed {
			start = position.LineRange.StartRange.OldLine
		}
		// A range that begins on the other side has no first line on this one.
		if start > 0 {
			place.Line = min(int(start), place.EndLine)
		}
	}
	return place, rest.CheckCommit(place.Commit)
}
