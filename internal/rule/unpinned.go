package rule

import (
	"strings"

	"assay/internal/lazy"
	"assay/internal/report"
)

var (
	immutableRef = lazy.Regexp(`^(?:[0-9a-f]{40}|(?:sha256:)?[0-9a-f]{64})$`)
	// firstParty matches the repository's own actions, and those of the forge itself.
	firstParty = lazy.Regexp(`^(?:\./|\$/|actions/|github/|https://(?:github\.com|gitea\.com|(?:code|data)\.forgejo\.org)/actions/)`)
	imageTag   = lazy.Regexp(`:[\w.-]+$`)
)

// unpinnedActions gives one hazard for each action, whatever its tag and however
// often it is used: the workflow trusts its owner no more for a second use.
func unpinnedActions(w *workflow) []hazard {
	var found []hazard
	seen := map[string]bool{}
	for _, j := range w.jobs {
		for _, s := range j.steps {
			for _, uses := range values(s.node, "uses") {
				name, ref, _ := strings.Cut(strings.ToLower(strings.TrimSpace(uses.Value)), "@")
				name = imageTag().ReplaceAllString(name, "")
				if name == "" || seen[name] || firstParty().MatchString(name) || immutableRef().MatchString(ref) {
					continue
				}
				seen[name] = true
				h := hazard{key: name, Finding: report.Finding{
					Severity: report.Concern,
					Title:    "Third-party action is not pinned to a commit",
					Body:     "Whoever controls this action can move its tag or branch, and their new code then runs with this job's token and secrets.",
					Fix:      "Use the full commit id, or an image's digest, and keep the version in a comment.",
				}}
				w.locator(uses).place(&h.Finding, uses.Value)
				found = append(found, h)
			}
		}
	}
	return found
}
