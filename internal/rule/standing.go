package rule

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"assay/internal/diff"
	"assay/internal/lazy"
)

// IsPipeline reports whether a path is GitLab's file, or the one that `assay init` writes for it
// to include. No rule reads those, so they have jobs and no findings.
func IsPipeline(path string) bool { return path == ".gitlab-ci.yml" || path == ".gitlab/assay.yml" }

// MaxStandingBytes is the largest file that [ReadStanding] takes.
const MaxStandingBytes = maxWorkflowBytes

// Standing is a workflow as it stands, whatever change brought it.
type Standing struct {
	// Result is what the rules would find if the whole file were new.
	Result
	Jobs []Job
}

// Value is a piece of a workflow. It is not masked.
type Value struct {
	Text string
	Line int
}

// Job is one of a standing workflow's.
type Job struct {
	ID, Name Value
	Steps    []Step
	// HeadCheckouts are the lines that put a stranger's code beside the job's secrets.
	HeadCheckouts []int
}

// Step is one of a job's. A pipeline's job is a single step, which uses its image.
type Step struct {
	Uses, Run Value
	inputs    map[string]Value
	// variables holds the innermost first.
	variables []map[string]Value
}

// Input is the zero value unless the step gives it.
func (s Step) Input(name string) Value { return s.inputs[name] }

// Variable is what the step, its job or its workflow sets.
func (s Step) Variable(name string) Value {
	for _, variables := range s.variables {
		if value, set := variables[strings.ToLower(name)]; set {
			return value
		}
	}
	return Value{}
}

// IsStanding reports whether [ReadStanding] knows a path.
func IsStanding(path string) bool {
	return IsPipeline(path) || workflowPath().MatchString(path) || actionPath().MatchString(path)
}

// ReadStanding runs the workflow rules over a whole file. Its error has a remedy.
func ReadStanding(path, source string, waivers map[ID]Waiver) (standing Standing, _ error) {
	if IsPipeline(path) {
		jobs, err := pipelineJobs(source)
		return Standing{Jobs: jobs}, err
	}
	s := &subject{file: &diff.File{Path: path, Kind: diff.Added, Content: diff.Text, New: source}, maskedPath: path}
	if err := s.readWorkflows(); err != nil || s.after == nil {
		return Standing{}, err
	}
	for _, r := range rules {
		if !r.readsWorkflows {
			continue
		}
		var found tally
		r.check(s, found.add)
		for _, f := range found.list() {
			standing.add(r.id, waivers[r.id], s, f)
		}
	}
	root, err := parseYAML(source)
	standing.Jobs = s.after.outline(root)
	return standing, err
}

func (w *workflow) outline(root *yaml.Node) (outline []Job) {
	env, variables := newEnvironment(nil, root), mapping(root, "env")
	for _, jobs := range values(root, "jobs") {
		keys := keysOf(jobs)
		for _, node := range entries(jobs) {
			alone := &workflow{source: w.source, lineStarts: w.lineStarts, privileged: w.privileged}
			alone.addJob(node, env)
			j, own := Job{ID: keys[node], Name: scalar(node, "name")}, mapping(node, "env")
			for _, s := range alone.jobs[0].steps {
				j.Steps = append(j.Steps, Step{
					Uses: scalar(s.node, "uses"), Run: scalar(s.node, "run"), inputs: mapping(s.node, "with"),
					variables: []map[string]Value{mapping(s.node, "env"), own, variables},
				})
			}
			for _, h := range privilegedCheckouts(alone) {
				if h.exposed {
					j.HeadCheckouts = append(j.HeadCheckouts, h.Line)
				}
			}
			j.HeadCheckouts = slices.Compact(j.HeadCheckouts)
			outline = append(outline, j)
		}
	}
	return outline
}

var headerStart = lazy.Regexp(`(?m)^\x{FEFF}?["']?spec["']? *:`)

// pipelineJobs follows neither `include` nor `extends`.
func pipelineJobs(source string) (jobs []Job, _ error) {
	// A header of inputs is a document of its own. Blank lines in its place keep the numbering.
	if at := headerStart().FindStringIndex(source); at != nil {
		if _, rest, found := strings.Cut(source[at[0]:], "\n---"); found {
			source = strings.Repeat("\n", strings.Count(source[:len(source)-len(rest)], "\n")) + rest
		}
	}
	root, err := parseYAML(source)
	if root == nil {
		return nil, err
	}
	keys, variables := keysOf(root), mapping(root, "variables")
	for _, node := range entries(root) {
		s := Step{Uses: scalar(node, "image"), variables: []map[string]Value{mapping(node, "variables"), variables}}
		s.Uses = cmp.Or(mapping(node, "image")["name"], s.Uses)
		var lines []string
		for _, script := range values(node, "script") {
			for _, line := range items(script) {
				lines = append(lines, line.Value)
			}
			s.Run = Value{strings.Join(lines, "\n"), script.Line}
		}
		jobs = append(jobs, Job{ID: keys[node], Steps: []Step{s}})
	}
	return jobs, nil
}

// keysOf gives the key of each of a mapping's own values, as it was typed.
func keysOf(n *yaml.Node) map[*yaml.Node]Value {
	keys := map[*yaml.Node]Value{}
	for i := 0; i+1 < len(n.Content); i += 2 {
		keys[resolve(n.Content[i+1])] = Value{n.Content[i].Value, n.Content[i].Line}
	}
	return keys
}

func scalar(n *yaml.Node, key string) Value {
	for _, value := range values(n, key) {
		return Value{strings.TrimSpace(value.Value), value.Line}
	}
	return Value{}
}

// mapping leaves out what is empty, which counts as not given.
func mapping(n *yaml.Node, key string) map[string]Value {
	found := map[string]Value{}
	for _, inner := range values(n, key) {
		for name, value := range entries(inner) {
			for _, long := range values(value, "value") { // GitLab's form for a variable with a description
				value = long
			}
			if _, given := found[name]; !given && strings.TrimSpace(value.Value) != "" {
				found[name] = Value{strings.TrimSpace(value.Value), value.Line}
			}
		}
	}
	return found
}
