package publish

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"assay/internal/audit"
	"assay/internal/safetext"
	"assay/internal/trust"
)

// action is a kind of write, and the capability that it takes.
type action struct {
	name  string
	needs trust.Capability
}

var (
	startAction     = action{"start check", trust.Check}
	checkAction     = action{"conclude check", trust.Check}
	labelAction     = action{"remove label", trust.RemoveAutomerge}
	inlineAction    = action{"comment inline", trust.Inline}
	resolveAction   = action{"resolve threads", trust.Resolve}
	summaryAction   = action{"write summary", trust.Summary}
	answerAction    = action{"answer", trust.Answer}
	postAction      = action{"comment", trust.Post}
	reactAction     = action{"react", trust.Post}
	countAction     = action{"count spend", trust.Count}
	editAction      = action{"edit pull request", trust.Edit}
	addLabelsAction = action{"add labels", trust.Label}
	dropLabelAction = action{"remove label", trust.Label}
)

func (a action) entry(target string, body fmt.Stringer) audit.Write {
	entry := audit.Write{Action: a.name, Target: target}
	if body.String() != "" {
		entry.Digest = fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(body.String())))
	}
	return entry
}

func (p Plan) writes() (writes []audit.Write) {
	if p.RemoveAutomerge {
		writes = append(writes, labelAction.entry(automerge+", if it is there", safetext.Markdown{}))
	}
	for _, comment := range p.Inline {
		writes = append(writes, inlineAction.entry(lineName(comment.InlineComment), comment.Body))
	}
	if len(p.Resolve) > 0 {
		writes = append(writes, resolveAction.entry(strings.Join(p.Resolve, " "), safetext.Markdown{}))
	}
	if p.Summary.Len() > 0 {
		writes = append(writes, summaryAction.entry("the sticky comment", p.Summary))
	}
	if p.Answer.Len() > 0 {
		writes = append(writes, answerAction.entry("a new comment", p.Answer))
	}
	writes = append(writes, labelWrites(p.Labels)...)
	for _, post := range p.Posts {
		writes = append(writes, post.writes()...)
	}
	for _, offer := range p.Offers {
		writes = append(writes, offer.writes()...)
	}
	if p.Check.Conclusion != "" {
		writes = append(writes, checkAction.entry(string(p.Check.Conclusion), p.CheckText))
	}
	return writes
}

// write is the one place where a forge is written to: within the grant, and on the record.
func (p *Publisher) write(a action, target string, body fmt.Stringer, send func() error) error {
	if !p.Grant.Allows(a.needs) {
		return fmt.Errorf("this run may not %s", a.name)
	}
	// A check that has started must still conclude, which conclude does only as a failure.
	if p.recordErr != nil && a != checkAction {
		return p.recordErr
	}
	if err := p.announce(a); err != nil {
		return err
	}
	entry, err := a.entry(target, body), send()
	if err != nil {
		entry.Error, err = err.Error(), fmt.Errorf("%s: %w", a.name, err)
	}
	return errors.Join(err, p.record(audit.Record{Kind: audit.Wrote, Head: p.Grant.Head(), Writes: []audit.Write{entry}}))
}

func (p *Publisher) record(record audit.Record) error {
	if p.recordErr == nil {
		p.recordErr = p.Record(record)
	}
	return p.recordErr
}
