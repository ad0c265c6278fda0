package recheck

import (
	"context"
	"errors"
	"io/fs"

	"assay/internal/check"
)

// checkArtifacts reports each artifact that the change bears on, and whose text is not what was sealed.
func (r *run) checkArtifacts(ctx context.Context, subjects []*subject) {
	changed := map[string]bool{}
	for _, change := range r.Changes {
		changed[change.From], changed[change.To] = true, true
	}
	for _, s := range subjects {
		if s.ruling.warrant() == nil || s.before != nil && s.after == nil {
			continue
		}
		name := r.artifactPath(s.ruling)
		if !changed[name] && s.after == nil && (len(s.candidates) == 0 || r.isBehind(ctx, s)) || s.tipOnly {
			continue
		}
		hash, err := "", ctx.Err()
		if err == nil {
			hash, err = HashFile(r.head.Files, name, "")
		}
		switch resealed := s.after.warrant(); {
		case errors.Is(err, fs.ErrNotExist):
			r.note(ArtifactDrifted, name, "the artifact is gone, and its sidecar is not")
		case err != nil:
			r.note(ArtifactDrifted, name, "the artifact could not be compared with its hash: %v", err)
		case hash == s.ruling.Warrant.Artifact.ContentHash:
		case resealed != nil && hash == resealed.Artifact.ContentHash:
			r.note(ArtifactDrifted, name, "this change rewrites the artifact, and seals it again")
		default:
			r.note(ArtifactDrifted, name, "the artifact's text no longer matches its sealed hash; read it, and seal it again")
		}
	}
}

// HashFile gives the content hash of a file, or of the lines that a selector names.
func HashFile(files fs.FS, name, selector string) (string, error) {
	file, err := files.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return check.Hash(file, selector)
}
