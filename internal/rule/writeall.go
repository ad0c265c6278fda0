package rule

import (
	"strings"

	"assay/internal/report"
)

func writeAllGrants(w *workflow) []hazard {
	var found []hazard
	for _, grant := range w.permissions {
		if !strings.EqualFold(strings.TrimSpace(grant.Value), "write-all") {
			continue
		}
		h := hazard{exposed: len(w.privileged) > 0, Finding: report.Finding{
			Severity: report.Concern,
			Title:    "The workflow's token may write everything",
			Body:     "With write-all, any step or action that is compromised can push code, publish packages and change releases.",
			Fix:      "List the permissions that each job needs, such as contents: read.",
		}}
		if h.exposed {
			h.Severity = report.Blocker
			h.Body += " A stranger can start this workflow through " + w.privileged[0] + "."
		}
		w.locator(grant).place(&h.Finding, grant.Value)
		found = append(found, h)
	}
	return found
}
