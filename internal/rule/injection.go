package rule

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"assay/internal/report"
)

func scriptInjections(w *workflow) []hazard {
	var found []hazard
	for _, j := range w.jobs {
		for _, s := range j.steps {
			for _, script := range slices.Concat(values(s.node, "run"), under(s.node, "with", "script", "inlinescript")) {
				found = append(found, injectionsIn(w, s, script)...)
			}
		}
	}
	return found
}

func injectionsIn(w *workflow, s step, script *yaml.Node) []hazard {
	var found []hazard
	where := w.locator(script)
	for expression := range expressions(script.Value) {
		t := s.env.taintOf(expression)
		if t.untrusted == "" {
			continue
		}
		h := hazard{key: t.untrusted, exposed: len(w.privileged) > 0, Finding: report.Finding{
			Severity: report.Blocker,
			Title:    "Untrusted text is pasted into a script",
			Body:     fmt.Sprintf("A stranger can write what %s holds. It is pasted in before the script runs, so quotes do not help: they can run commands with this job's token and secrets.", t.listed),
			Fix:      `Put the expression in the step's env, and read the variable in the script, as in "$TITLE".`,
		}}
		if strings.Contains(strings.ToLower(expression), "env.") {
			h.Fix = `Read the variable as the script's language does, as in "$TITLE", and not through an expression.`
		}
		where.place(&h.Finding, expression)
		found = append(found, h)
	}
	return found
}
