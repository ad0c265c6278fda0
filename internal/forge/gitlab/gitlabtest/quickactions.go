package gitlabtest

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// QuickAction is a line that GitLab took for a command, whether or not its poster had the right.
type QuickAction struct{ By, Name, Argument string }

// QuickActions lists all of them so far.
func (s *Server) QuickActions() []QuickAction {
	defer s.lock()()
	return slices.Clone(s.actions)
}

const actionNames = `approve assign assign_reviewer award cc clone close confidential copy_metadata done draft due duplicate estimate
	internal_note label labels lock merge milestone move react ready reassign reassign_reviewer rebase relabel remove_estimate remove_label
	remove_milestone remove_reviewer remove_time_spent reopen request_review reviewer run_pipeline ship shrug spend spent submit_review
	subscribe tableflip target_branch title todo unapprove unassign unassign_reviewer unlabel unlock unsubscribe`

var (
	// actionPattern first passes over inline code and HTML, which may span a paragraph's lines.
	actionPattern = regexp.MustCompile("(?ims)`.+?`" + `|^<[^>]+?>\n.+?\n</[^>]+?>$` +
		`|^/(` + strings.Join(strings.Fields(actionNames), "|") + `)(?: ([^\n]*))?(?:\s*\n|$)`)
	longQuotePattern = regexp.MustCompile(`(?ms)^>>> *\n.*?^>>> *$`)
	labelPattern     = regexp.MustCompile(`~"([^"]+)"|~?(\S+)`)
)

// extract takes the quick actions out of a text. They count only in paragraphs at the top
// level, so not in code, HTML, lists or quotes.
func extract(body string) (rest string, actions []QuickAction) {
	body = strings.ReplaceAll(body, "\r", "")
	quotes := longQuotePattern.FindAllStringIndex(body, -1)
	var kept strings.Builder
	done := 0
	for block := goldmark.DefaultParser().Parse(text.NewReader([]byte(body))).FirstChild(); block != nil; block = block.NextSibling() {
		if block.Kind() != ast.KindParagraph {
			continue
		}
		lines := block.Lines()
		start, end := strings.LastIndexByte(body[:lines.At(0).Start], '\n')+1, lines.At(lines.Len()-1).Stop
		if slices.ContainsFunc(quotes, func(quote []int) bool { return quote[0] <= start && start < quote[1] }) {
			continue
		}
		paragraph := body[start:end]
		for _, at := range actionPattern.FindAllStringSubmatchIndex(paragraph, -1) {
			if at[2] < 0 {
				continue
			}
			actions = append(actions, QuickAction{Name: strings.ToLower(paragraph[at[2]:at[3]]), Argument: strings.TrimSpace(paragraph[at[3]:at[1]])})
			kept.WriteString(body[done : start+at[0]])
			done = start + at[1]
		}
	}
	return strings.TrimRightFunc(kept.String()+body[done:], unicode.IsSpace), actions
}

// obey runs a note's quick actions, and returns what is left of it.
func (m *MergeRequest) obey(by *User, body string) string {
	rest, actions := extract(body)
	if len(actions) > 0 {
		next := m.fields
		m.perform(by, actions, &next)
		m.store(by, next)
	}
	return rest
}

// perform records every action, and gives effect to those that the fake has a state for.
func (m *MergeRequest) perform(by *User, actions []QuickAction, next *fields) {
	project := m.s.Project
	for _, action := range actions {
		action.By = by.Login
		m.s.actions = append(m.s.actions, action)
		labels := each(labelPattern.FindAllStringSubmatch(action.Argument, -1), func(match []string) string { return match[1] + match[2] })
		developer, open := project.level(by) >= Developer, next.state == opened

		switch name := action.Name; {
		case !m.mayUpdate(by):
		case name == "merge" && open && !next.draft() && project.mayPush(by, next.target):
			next.state = merged
		case name == "approve" && developer:
			m.approvers = append(m.approvers, by.Login)
		case name == "close" && open:
			next.state = closed
		case name == "reopen" && next.state == closed:
			next.state = opened
		case (name == "label" || name == "labels") && developer:
			next.relabel(labels, nil)
		case (name == "unlabel" || name == "remove_label") && developer:
			next.relabel(nil, labels)
		case name == "title" && action.Argument != "":
			next.title = action.Argument
		case name == "ready":
			next.title = draftPattern.ReplaceAllString(next.title, "")
		case name == "draft" && !next.draft():
			next.title = "Draft: " + next.title
		case name == "target_branch" && project.Tip(action.Argument) != "":
			next.target = action.Argument
		}
	}
}
