package rule

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/rhysd/actionlint"
	"go.yaml.in/yaml/v4"

	"assay/internal/lazy"
)

// untrustedProperties hold text that a stranger writes: actionlint's list, and
// what a workflow_run event repeats from it.
var untrustedProperties = sync.OnceValue(func() []string {
	properties := []string{
		"github.event.workflow_run.display_title",
		"github.event.workflow_run.head_branch",
		"github.event.workflow_run.head_commit.author",
		"github.event.workflow_run.head_commit.message",
		"github.event.workflow_run.head_repository.description",
		"github.event.workflow_run.pull_requests.*.head.ref",
	}
	for queue := []*actionlint.UntrustedInputMap{actionlint.BuiltinUntrustedInputs["github"]}; len(queue) > 0; queue = queue[1:] {
		if len(queue[0].Children) == 0 {
			properties = append(properties, queue[0].String())
		}
		for _, child := range queue[0].Children {
			queue = append(queue, child)
		}
	}
	slices.Sort(properties)
	return properties
})

// headProperties say where to find a pull request's own code.
var headProperties = []string{
	"github.head_ref",
	"github.event.pull_request.head",
	"github.event.pull_request.merge_commit_sha",
	"github.event.workflow_run.head_branch",
	"github.event.workflow_run.head_commit.id",
	"github.event.workflow_run.head_repository",
	"github.event.workflow_run.head_sha",
	"github.event.workflow_run.pull_requests.*.head",
}

var (
	pullRef = lazy.Regexp(`\bpull/[^\n]{1,200}?/(?:head|merge)\b`)
	// headOutput matches an earlier step's result whose name says that it is the head.
	headOutput = lazy.Regexp(`^(?:steps|needs)\.[^.]+\.outputs\.(?:.*[._-])?(?:head|pr)(?:[._-]?(?:sha|ref|branch|repo|commit)|$)`)
)

// taint says what a value is made from.
type taint struct {
	// untrusted names a property in it that a stranger writes.
	untrusted string
	// listed is its entry in untrustedProperties, which holds none of the author's text.
	listed string
	// head is set when it leads to the pull request's code.
	head bool
}

func (t taint) with(other taint) taint {
	return taint{cmp.Or(t.untrusted, other.untrusted), cmp.Or(t.listed, other.listed), t.head || other.head}
}

// environment is the env of a workflow, job or step, with names in lower case.
type environment struct {
	outer *environment
	vars  map[string]taint
}

func newEnvironment(outer *environment, owner *yaml.Node) *environment {
	e := &environment{outer: outer, vars: map[string]taint{}}
	for _, env := range values(owner, "env") {
		for name, value := range entries(env) {
			e.vars[name] = e.vars[name].with(outer.taintOf(value.Value))
		}
	}
	return e
}

func (e *environment) lookup(name string) taint {
	for ; e != nil; e = e.outer {
		if t, ok := e.vars[name]; ok {
			return t
		}
	}
	return taint{}
}

// taintOf looks at every expression in text.
func (e *environment) taintOf(text string) taint {
	t := taint{head: strings.Contains(text, "pull/") && pullRef().MatchString(text)}
	for expression := range expressions(text) {
		for _, source := range sources(expression) {
			t = t.with(e.taintOfSource(source))
		}
	}
	return t
}

func (e *environment) taintOfSource(source string) taint {
	if name, ok := strings.CutPrefix(source, "env."); ok {
		name, _, _ = strings.Cut(name, ".")
		return e.lookup(name)
	}
	if !strings.HasPrefix(source, "github.") {
		return taint{head: headOutput().MatchString(source)}
	}
	named := func(property string) bool { return names(source, property) }
	t := taint{head: slices.ContainsFunc(headProperties, named)}
	if i := slices.IndexFunc(untrustedProperties(), named); i >= 0 {
		t.untrusted, t.listed = strings.TrimSuffix(source, ".**"), untrustedProperties()[i]
	}
	return t
}
