package rule

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"assay/internal/diff"
	"assay/internal/lazy"
)

var (
	workflowPath = lazy.Regexp(`^(?:\.github/workflows/[^/]+|\.(?:gitea|forgejo)/workflows/(?s:.+))\.(?i:ya?ml)$`)
	actionPath   = lazy.Regexp(`(?:^|/)action\.ya?ml$`)
)

// privilegedEvents run with the repository's secrets, whoever set them off.
var privilegedEvents = []string{"pull_request_target", "workflow_run", "issue_comment"}

// workflow is a workflow or a composite action, as far as the rules need it.
type workflow struct {
	source string
	// lineStarts holds the offset in source of each line.
	lineStarts []int
	// privileged lists the privileged events that start it.
	privileged  []string
	permissions []*yaml.Node
	jobs        []job
}

// job holds steps. One that calls another workflow is its own only step.
type job struct {
	node  *yaml.Node
	steps []step
}

type step struct {
	node *yaml.Node
	env  *environment
}

// readWorkflows parses both sides of a workflow. A base that cannot be parsed
// never ran, so all that the head holds is new.
func (s *subject) readWorkflows() (err error) {
	file := s.file
	if file == nil || file.Kind == diff.Deleted || !strings.HasSuffix(strings.ToLower(file.Path), "ml") {
		return nil
	}
	isWorkflow := workflowPath().MatchString(file.Path)
	if !isWorkflow && !actionPath().MatchString(file.Path) {
		return nil
	}
	if file.Content != diff.Text {
		if isWorkflow {
			return errors.New("its text was not read; make it plain text that the default branch does not ignore")
		}
		return nil
	}
	if s.after, err = parseWorkflow(file.New); err != nil {
		// Other tools keep templates under the name that actions use.
		if !isWorkflow && !strings.Contains(file.New, "runs") {
			return nil
		}
		return err
	}
	if workflowPath().MatchString(file.OldPath) || !isWorkflow && actionPath().MatchString(file.OldPath) {
		s.before, _ = parseWorkflow(file.Old)
	}
	return nil
}

func parseWorkflow(source string) (*workflow, error) {
	root, err := parseYAML(source)
	if err != nil {
		return nil, err
	}
	w := &workflow{source: source, permissions: values(root, "permissions"), privileged: privilegedTriggers(root)}
	at := 0
	for line := range strings.Lines(source) {
		w.lineStarts = append(w.lineStarts, at)
		at += len(line)
	}

	env := newEnvironment(nil, root)
	for _, jobs := range values(root, "jobs") {
		for _, node := range entries(jobs) {
			w.addJob(node, env)
		}
	}
	for _, runs := range values(root, "runs") {
		w.addJob(runs, env)
	}
	return w, nil
}

func (w *workflow) addJob(node *yaml.Node, outer *environment) {
	w.permissions = append(w.permissions, values(node, "permissions")...)
	env := newEnvironment(outer, node)
	j := job{node: node}
	if len(values(node, "uses")) > 0 {
		j.steps = append(j.steps, step{node, env})
	}
	for _, steps := range values(node, "steps") {
		for _, member := range items(steps) {
			j.steps = append(j.steps, step{member, newEnvironment(env, member)})
		}
	}
	w.jobs = append(w.jobs, j)
}

func privilegedTriggers(root *yaml.Node) []string {
	var events []string
	for _, on := range values(root, "on") {
		for _, event := range items(on) {
			events = append(events, strings.ToLower(event.Value))
			for name := range entries(event) {
				events = append(events, name)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(privilegedEvents), func(event string) bool { return !slices.Contains(events, event) })
}
