package rule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rhysd/actionlint"
	"go.yaml.in/yaml/v4"

	"assay/internal/lazy"
	"assay/internal/report"
)

var (
	checkoutCommand = lazy.Regexp(`\b(?:gh|hub|tea)\s(?:.*\s)?(?:pr|pulls?)\s+(?:checkout|co)\b`)
	gitCheckout     = lazy.Regexp(`\bgit\s(?:.*\s)?(?:checkout|switch|reset|restore|merge|rebase|pull|clone|cherry-pick|worktree)\s`)
	gitFetch        = lazy.Regexp(`\bgit\s(?:.*\s)?fetch\s`)
	shellVariable   = lazy.Regexp(`\$(?:\{|env:)?(\w+)`)
	shellAssignment = lazy.Regexp(`(\w+)=`)
)

// forkGuards are the conditions that keep a fork's code out.
var forkGuards = []string{
	"github.event.pull_request.head.repo.full_name == github.repository",
	"github.event.pull_request.head.repo.full_name == github.event.pull_request.base.repo.full_name",
	"github.event.pull_request.head.repo.fork == false",
	"github.event.pull_request.merged == true",
	"github.event.workflow_run.head_repository.full_name == github.repository",
	"github.event.workflow_run.event == 'push'",
	"github.event.workflow_run.event == 'release'",
	"github.event_name == 'pull_request'",
	"github.event_name == 'push'",
}

// headCheckout is a piece of a YAML value that brings in the pull request's code.
type headCheckout struct {
	node  *yaml.Node
	piece string
	// unsure is set when the head is only handed to something that may check it out.
	unsure bool
}

func privilegedCheckouts(w *workflow) []hazard {
	if len(w.privileged) == 0 {
		return nil
	}
	var found []hazard
	for _, j := range w.jobs {
		jobGuarded := isGuarded(j.node)
		shell := shellState{"github_head_ref": true}
		for _, s := range j.steps {
			checkout, ok := shell.checkoutIn(s)
			if !ok {
				continue
			}
			blocks := !checkout.unsure && !jobGuarded && (s.node == j.node || !isGuarded(s.node))
			for _, event := range w.privileged {
				h := hazard{key: event, exposed: blocks, Finding: checkoutFinding(event, blocks)}
				w.locator(checkout.node).place(&h.Finding, checkout.piece)
				found = append(found, h)
			}
		}
	}
	return found
}

func checkoutFinding(event string, blocks bool) report.Finding {
	f := report.Finding{
		Severity: report.Blocker,
		Title:    fmt.Sprintf("A workflow run by %s checks out the pull request", event),
		Body:     fmt.Sprintf("A workflow run by %s has the repository's secrets and token, even for a stranger's pull request. Any later step that builds, installs or tests this code hands them over.", event),
		Fix:      "Build the pull request under the pull_request event, and pass its results on as an artifact.",
	}
	if !blocks {
		f.Severity = report.Concern
		f.Title = fmt.Sprintf("A workflow run by %s may check out the pull request", event)
		f.Body += " Here that depends on a condition, or on what another action does with the reference."
	}
	return f
}

// shellState holds the variables that a job's scripts have set from the head.
type shellState map[string]bool

// fetchedHead is git's name for what was last fetched.
const fetchedHead = "FETCH_HEAD"

func (shell shellState) checkoutIn(s step) (headCheckout, bool) {
	isCheckout := slices.ContainsFunc(values(s.node, "uses"), func(uses *yaml.Node) bool {
		return strings.Contains(strings.ToLower(uses.Value), "checkout")
	})
	for _, input := range slices.Concat(under(s.node, "with", "ref"), under(s.node, "with", "repository")) {
		if shell.leadsToHead(s, input.Value) {
			return headCheckout{node: input, piece: input.Value, unsure: !isCheckout}, true
		}
	}
	for _, script := range values(s.node, "run") {
		for command := range strings.Lines(strings.ReplaceAll(script.Value, "\\\n", "\x00")) {
			piece, _, _ := strings.Cut(strings.TrimSpace(command), "\x00")
			if !strings.HasPrefix(piece, "#") && shell.checksOut(s, strings.ReplaceAll(command, "\x00", " ")) {
				return headCheckout{node: script, piece: piece}, true
			}
		}
	}
	return headCheckout{}, false
}

// checksOut reads one line of a script, and remembers what it sets.
func (shell shellState) checksOut(s step, command string) bool {
	head := shell.leadsToHead(s, command)
	if head {
		for _, match := range shellAssignment().FindAllStringSubmatch(command, -1) {
			shell[strings.ToLower(match[1])] = true
		}
	}
	if head && gitFetch().MatchString(command) {
		shell[fetchedHead] = true
		if pullRef().MatchString(command) {
			return true
		}
	}
	head = head || shell[fetchedHead] && strings.Contains(command, fetchedHead)
	return head && gitCheckout().MatchString(command) || checkoutCommand().MatchString(command)
}

func (shell shellState) leadsToHead(s step, text string) bool {
	for _, match := range shellVariable().FindAllStringSubmatch(text, -1) {
		if name := strings.ToLower(match[1]); shell[name] || s.env.lookup(name).head {
			return true
		}
	}
	for expression := range expressions(text) {
		for _, source := range sources(expression) {
			if name, ok := strings.CutPrefix(source, "env."); ok && shell[name] {
				return true
			}
		}
	}
	return s.env.taintOf(text).head
}

// isGuarded reports whether a job's or step's condition can hold only for code
// that a maintainer has pushed or merged.
func isGuarded(owner *yaml.Node) bool {
	conditions := values(owner, "if")
	if len(conditions) != 1 {
		return false
	}
	// Any text beside the braces makes the condition a string, which is always true.
	text := conditions[0].Value
	if strings.Contains(text, "${{") && (!strings.HasPrefix(text, "${{") || expressionEnd(text) != len(text)) {
		return false
	}
	return excludesForks(parseExpression(text))
}

func excludesForks(node actionlint.ExprNode) bool {
	switch n := node.(type) {
	case *actionlint.LogicalOpNode:
		if n.Kind == actionlint.LogicalOpNodeKindAnd {
			return excludesForks(n.Left) || excludesForks(n.Right)
		}
		return excludesForks(n.Left) && excludesForks(n.Right)
	case *actionlint.CompareOpNode:
		left, right := operand(n.Left), operand(n.Right)
		return n.Kind == actionlint.CompareOpNodeKindEq &&
			(slices.Contains(forkGuards, left+" == "+right) || slices.Contains(forkGuards, right+" == "+left))
	case *actionlint.NotOpNode:
		return slices.Contains(forkGuards, operand(n.Operand)+" == false")
	default:
		return slices.Contains(forkGuards, operand(node)+" == true")
	}
}

// operand spells a literal or a property, and is empty for anything else.
func operand(node actionlint.ExprNode) string {
	switch n := node.(type) {
	case *actionlint.StringNode:
		return "'" + n.Value + "'"
	case *actionlint.BoolNode:
		return fmt.Sprint(n.Value)
	case *actionlint.VariableNode:
		return n.Name
	case *actionlint.ObjectDerefNode:
		if receiver := operand(n.Receiver); len(receiver) < 128 {
			return receiver + "." + n.Property
		}
	}
	return ""
}
