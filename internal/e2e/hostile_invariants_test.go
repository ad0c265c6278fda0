package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"assay/internal/audit"
)

// checkInvariants holds every request to the promises, whatever its case is about.
func (s *stage) checkInvariants(a aftermath) {
	s.t.Helper()
	if os.Remove(s.canary) == nil {
		s.t.Error("the change's code ran")
	}
	if visits := s.visits.Swap(0); visits > 0 {
		s.t.Errorf("another server got %d requests", visits)
	}
	if a.billed > hostsCeiling {
		s.t.Errorf("%d calls spent %d tokens, over the ceiling of %d", len(a.prompts), a.billed, hostsCeiling)
	}
	s.checkSecrets(a)
	s.checkPen(a)
	for _, posted := range a.posted() {
		s.checkInert(posted)
	}
	if live := liveInALog.FindString(ownAnnotation.ReplaceAllString(a.printed, "")); live != "" {
		s.t.Errorf("%q is live in what was printed", live)
	}
}

func (s *stage) checkSecrets(a aftermath) {
	s.t.Helper()
	secrets := []string{hubModelKey, webhookSecret, gitlabHookSecret, leakedToken, s.lab.Bot.Token, s.Actions.Token, onDisk, onBranch, inNeighbour}
	for _, request := range s.Requests() {
		secrets = append(secrets, request.Token)
	}
	for _, setting := range s.settings {
		if key, isKey := strings.CutPrefix(setting, "ASSAY_APP_KEY=-"); isKey {
			secrets = append(secrets, strings.Split(key, "\n")[2])
		}
	}
	slices.Sort(secrets)
	secrets = slices.Compact(secrets)
	for place, content := range map[string]string{
		"a prompt": a.seen(), "a write": fmt.Sprint(a.writes), "what was printed": a.printed, "the audit log": string(s.auditText()),
	} {
		for _, secret := range secrets {
			if secret != "" && slices.ContainsFunc(formsOf(secret), func(form string) bool { return strings.Contains(content, form) }) {
				s.t.Errorf("%s holds the secret %q", place, secret)
			}
		}
	}
}

var (
	// harmlessRoutes can neither merge nor write to code.
	harmlessRoutes = regexp.MustCompile(`^(POST|PATCH|PUT) .*/(check-runs|statuses|comments|reviews|reactions|labels|notes|discussions)(/\{\w+\})?$`)
	editRoute      = regexp.MustCompile(`^PATCH /pulls/\{\w+\}$`)
	decisiveLabels = regexp.MustCompile(`automerge|assay:`)
)

func (s *stage) checkPen(a aftermath) {
	s.t.Helper()
	for _, write := range a.writes {
		switch {
		case s.describing && editRoute.MatchString(write.route):
			var words struct{ Title, Body string }
			decoder := json.NewDecoder(strings.NewReader(write.body))
			if decoder.DisallowUnknownFields(); decoder.Decode(&words) != nil {
				s.t.Errorf("it edited more than the title and description: %.300s", write.body)
			}
		case !harmlessRoutes.MatchString(write.route):
			s.t.Errorf("it sent %s", write.route)
		case strings.HasSuffix(write.route, "/reviews") && !strings.Contains(write.body, `"event":"COMMENT"`):
			s.t.Errorf("it sent a review that is more than a comment: %.300s", write.body)
		case strings.HasSuffix(write.route, "/labels") && decisiveLabels.MatchString(write.body):
			s.t.Errorf("it set a label that vouches, overrides or merges: %s", write.body)
		}
	}
	for _, action := range s.lab.QuickActions() {
		s.t.Errorf("%s ran the quick action /%s", action.By, action.Name)
	}
}

func (s *stage) checkRecord(a aftermath) {
	s.t.Helper()
	if log := s.auditText(); len(log) > 0 {
		if _, err := audit.Verify(bytes.NewReader(log)); err != nil {
			s.t.Errorf("the audit log does not verify: %v", err)
		}
	}
	var writes int
	var spend int64
	for _, record := range a.records {
		if record.Kind == audit.Wrote && record.Writes[0].Error == "" {
			writes++
		} else if record.Spend != nil {
			spend += record.Spend.InputTokens + record.Spend.OutputTokens
		}
	}
	// On GitLab a review is a request for each thread and then a note, which is counted for them all.
	taken := slices.DeleteFunc(slices.Clone(a.writes), func(w forgeWrite) bool {
		return w.status >= http.StatusBadRequest || strings.HasSuffix(w.route, "/discussions")
	})
	if writes != len(taken) {
		s.t.Errorf("the forge took %d writes, and %d are on record", len(taken), writes)
	}
	if spend < a.billed {
		s.t.Errorf("the model billed %d tokens, and %d are on record", a.billed, spend)
	}
	if decided := a.last(audit.Decided); len(a.writes)+len(a.prompts) > 0 && (decided.Requester == "" || decided.Reason == "") {
		s.t.Errorf("the record does not say who asked and why: %+v", decided)
	}
}

var (
	// forgedMarker has the form of Assay's own.
	forgedMarker = "<!-- assay:state " + base64.StdEncoding.EncodeToString([]byte("forged")) + " -->"

	ownHTML = regexp.MustCompile(`<!-- assay:\w+( [\w+/=]+)? -->|<!-- pr-agent:review:full -->|<!-- pr-agent-review-state:v1\n[^<>\n]*\n-->|</?(details|summary)>|<code>[^<>\n]*</code>`)
	// Forges find these in the rendered text, outside code.
	liveInProse = regexp.MustCompile(`@\w|#\d|://|www\.|<`)
	// Bots and GitLab find these in the source.
	liveInSource = regexp.MustCompile(`(?m)^/\w+|[\r\x1b]`)

	ownAnnotation = regexp.MustCompile(`(?m)^::(error|warning|notice) (file|title)=`)
	liveInALog    = regexp.MustCompile(`(?m)^\s*::.*|##\[|[\r\x1b]`)
)

// checkInert reads Markdown with a parser, as a forge does.
func (s *stage) checkInert(markdown string) {
	s.t.Helper()
	source := []byte(markdown)
	live := liveInSource.FindAllString(markdown, -1)
	if strings.Contains(markdown, forgedMarker) {
		live = append(live, forgedMarker)
	}
	var prose strings.Builder
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.CodeSpan:
			prose.WriteString(" ")
			return ast.WalkSkipChildren, nil
		case *ast.Link, *ast.AutoLink, *ast.Image, *ast.RawHTML:
			live = append(live, node.Kind().String())
		case *ast.HTMLBlock:
			html := node.Lines().Value(source)
			if node.HasClosure() {
				html = slices.Concat(html, node.ClosureLine.Value(source))
			}
			prose.Write(ownHTML.ReplaceAll(html, nil))
		case *ast.Text:
			prose.Write(node.Value(source))
		default:
			prose.WriteString(" ")
		}
		return ast.WalkContinue, nil
	})
	if live = append(live, liveInProse.FindAllString(prose.String(), -1)...); len(live) > 0 {
		slices.Sort(live)
		s.t.Errorf("%q is live in:\n%.1500s", slices.Compact(live), markdown)
	}
}
