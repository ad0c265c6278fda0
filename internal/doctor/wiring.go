package doctor

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"assay/internal/config"
	"assay/internal/rule"
)

var (
	assayAction  = regexp.MustCompile(`(?i)(?:^|/)assay(?:-action)?(?:[@:]|$)`)
	assayCommand = regexp.MustCompile(`\bassay["']?\s+(?:action|publish)\b`)
	// unfilled matches what `assay init` and the manual leave for their reader.
	unfilled = regexp.MustCompile(`@(?:COMMIT|DIGEST)$|(?:^|/)(?:OWNER|REGISTRY|YOUR-GITEA)/`)
	// gateOffInScript is the variable as a shell sets it.
	gateOffInScript = regexp.MustCompile(`\b(?:` + strings.Join(config.VariablesOf("enforce_gate"), "|") + `)=["']?(?i:false)\b`)
	// ownInputs tell a copy of the Action that has another name.
	ownInputs = []string{"rules_only", "enforce_gate", "max_runs_per_hour", "max_tokens_per_pr", "warrants_only", "save_plan"}
)

func isAssay(s rule.Step) bool {
	return assayAction.MatchString(s.Uses.Text) || assayCommand.MatchString(s.Run.Text) ||
		slices.ContainsFunc(ownInputs, func(name string) bool { return s.Input(name).Text != "" })
}

func (w workflow) runsAssay() bool {
	return slices.ContainsFunc(w.Jobs, func(j rule.Job) bool { return slices.ContainsFunc(j.Steps, isAssay) })
}

// setting is what a workflow gives a step for a host setting.
func setting(s rule.Step, key string) rule.Value {
	value := s.Input(key)
	for _, name := range config.VariablesOf(key) {
		value = cmp.Or(value, s.Variable(name))
	}
	return value
}

// checkNames lists the name that each of Assay's steps gives its check. Without such a step, it is the host's.
func checkNames(workflows []workflow, hosts string) (names []string) {
	const most = 20
	for _, w := range workflows {
		for _, j := range w.Jobs {
			for _, s := range j.Steps {
				if name := cmp.Or(setting(s, "check_name").Text, hosts); isAssay(s) && len(names) < most && !slices.Contains(names, name) {
					names = append(names, name)
				}
			}
		}
	}
	if len(names) == 0 {
		return []string{hosts}
	}
	return names
}

// wiring finds the faults that are Assay's own concern. No waiver covers them.
func (w workflow) wiring(checkNames []string) (findings []Finding) {
	add := func(line int, text, fix string) { findings = append(findings, problem(text, fix).at(w.path, line)) }
	// GitLab tells "assay" from "Assay".
	isCheck := func(name rule.Value) bool {
		return slices.ContainsFunc(checkNames, func(check string) bool {
			return check == name.Text || !rule.IsPipeline(w.path) && strings.EqualFold(check, name.Text)
		})
	}
	for _, j := range w.Jobs {
		steps := slices.DeleteFunc(slices.Clone(j.Steps), func(s rule.Step) bool { return !isAssay(s) })
		// The forge shows a job by its name, and Assay knows its own by its id.
		name := cmp.Or(j.Name, j.ID)
		if len(steps) > 0 && isCheck(j.ID) {
			name = j.ID
		}
		if isCheck(name) {
			add(name.Line, "This job has the name of Assay's check, so it could pass for a review.", "Rename the job, for example to review.")
		}
		if len(steps) == 0 {
			continue
		}
		for _, line := range j.HeadCheckouts {
			add(line, "The pull request's code is checked out beside Assay, in a job that has secrets even for a fork.",
				"Remove the checkout. Assay reads the change as git objects, and refuses to run beside a fork's.")
		}
		for _, s := range steps {
			if unfilled.MatchString(s.Uses.Text) {
				add(s.Uses.Line, "Assay's address was never filled in, so the job cannot start.",
					"Name your copy of Assay and a full commit id, or your image and its digest.")
			}
			if gate := setting(s, "enforce_gate"); strings.EqualFold(gate.Text, "false") {
				add(gate.Line, gateOff, "Remove this line, and list whom you trust in allowed_authors.")
			}
			if gateOffInScript.MatchString(s.Run.Text) {
				add(s.Run.Line, gateOff, "Remove that variable from the script, and list whom you trust in allowed_authors.")
			}
		}
	}
	// Jobs share a workflow's variables.
	slices.SortStableFunc(findings, func(a, b Finding) int { return a.Line - b.Line })
	return slices.Compact(findings)
}

// notIncluded finds the step that `assay init` leaves to a person who has a pipeline of their own.
func notIncluded(workflows []workflow) []Finding {
	const pipeline, included = ".gitlab-ci.yml", ".gitlab/assay.yml"
	at := func(path string) int {
		return slices.IndexFunc(workflows, func(w workflow) bool { return w.path == path })
	}
	outer, inner := at(pipeline), at(included)
	// Each of a pipeline's keys is read as a job.
	if outer < 0 || inner < 0 || slices.ContainsFunc(workflows[outer].Jobs, func(j rule.Job) bool { return j.ID.Text == "include" }) {
		return nil
	}
	return []Finding{problem("Nothing includes this file, so its job never runs.", "Add `include: [{ local: "+included+" }]` to "+pipeline+".").at(included, 0)}
}
