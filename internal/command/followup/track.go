package followup

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"assay/internal/evidence"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/state"
)

const (
	reasonBytes = 300
	// mostFixed is how many fixed findings a summary goes on listing.
	mostFixed = 20
)

// tracked is a finding, and where it is in this run's change.
type tracked struct {
	state.Finding
	// at is nil once the change has no such place.
	at *place
	// stands is set while its code is there. near is then its line at the head, and otherwise a guess.
	stands bool
	near   int
	// evidence is what its checks give at this head, and flip the one that turned, if any.
	evidence report.Outcome
	flip     *flip
}

// flip is a turn in a finding's evidence. in is nil unless a model may be shown the file that decided it.
type flip struct {
	evidence.Flip
	in     *place
	digest state.Digest
}

func (t *tracked) open() bool { return t.Standing == state.Open }

func (t *tracked) touched() bool { return t.at != nil && t.at.digest != t.Diff }

// follow finds each earlier finding in the change, once.
func (p *pass) follow(ctx context.Context) {
	if p.places != nil {
		return
	}
	p.places = p.newPlaces()
	for _, f := range p.Memory.Findings {
		t := &tracked{Finding: f}
		if p.findings = append(p.findings, t); f.ID != overflowID {
			p.find(t)
		}
		// Taking a fix back brings its finding back, whatever a model says this time.
		if t.Standing == state.Fixed && t.at != nil && !t.touched() {
			t.Standing, t.Reason = state.Open, ""
		}
		if t.open() || t.Standing == state.Fixed && t.Diff == 0 && t.stands {
			p.weigh(ctx, t)
		}
	}
}

func (p *pass) weigh(ctx context.Context, t *tracked) {
	if len(t.Evidence) == 0 || p.job.Head == nil {
		return
	}
	var turned *evidence.Flip
	if t.evidence, turned = evidence.Rerun(ctx, p.job.Checkers, p.job.Head, p.job.Parser, t.Evidence); turned == nil {
		return
	}
	t.flip, t.Checked = &flip{Flip: *turned, digest: p.Digest(turned.Check)}, nil
	if at := p.places.byPath[turned.At.Path]; at != nil {
		if t.flip.digest += at.digest; at.readable() && at.file.Private == "" {
			t.flip.in = at
		}
	}
}

func (p *pass) find(t *tracked) {
	at, moved := p.places.of(t.Finding)
	if t.at = at; at == nil {
		return
	}
	if t.Where = at.where; at.file != nil {
		if t.Path != at.file.Path {
			t.Evidence = nil // It names the old path.
		}
		t.Path, t.Origin = at.file.Path, at.file.OldPath
	}
	if t.Line == 0 || !at.readable() {
		t.stands = t.Line == 0
		return
	}

	seen := at.side(t.Side).seek(t.Finding)
	t.stands, t.near = seen.exact && (!moved || t.open() || seen.familiar()), seen.line
	last := seen.line + t.EndLine - t.Line
	if t.Side == report.Base {
		var firstRemoved, lastRemoved bool
		firstRemoved, t.near = at.line(seen.line)
		lastRemoved, _ = at.line(last)
		t.stands = t.stands && (firstRemoved || lastRemoved || !t.touched())
	}
	if t.stands {
		t.shift(seen.line - t.Line)
	}
}

// shift moves a finding with its excerpt, which stays as it was when last judged.
func (t *tracked) shift(lines int) {
	t.Line, t.EndLine, t.Excerpt = t.Line+lines, t.EndLine+lines, slices.Clone(t.Excerpt)
	for i := range t.Excerpt {
		t.Excerpt[i].Number += lines
	}
}

// judged records that a model has seen the finding's place as it now is.
func (p *pass) judged(t *tracked) {
	t.Diff = t.at.digest
	if t.stands && t.Line > 0 {
		t.Code = t.at.side(t.Side).codeOf(t.EndLine - t.Line + 1)(t.Line)
	}
}

// uphold records that a model has seen the finding's place, and did not call it fixed.
func (p *pass) uphold(t *tracked) {
	if t.touched() {
		// The lines may differ in white space, which an edit would undo.
		if t.Column, t.EndColumn, t.Replacement = 0, 0, nil; t.stands && t.Line > 0 {
			t.Excerpt = t.at.side(t.Side).excerpt(t.Line, t.EndLine, p.Redact)
		}
	}
	if p.judged(t); t.flip != nil {
		t.Flip = t.flip.digest
	}
}

// closeOnEvidence forgets the diff, since the fix may be in another file.
func (p *pass) closeOnEvidence(t *tracked, more string) {
	p.close(t, state.Fixed, "its evidence no longer holds"+more)
	t.Diff, t.Flip = 0, 0
}

func (p *pass) close(t *tracked, standing state.Standing, reason string) {
	t.Standing, t.Reason, p.closed = standing, safetext.Clip(p.Redact(reason), reasonBytes), append(p.closed, t.ID)
}

func (p *pass) dismiss() {
	for _, t := range p.findings {
		if d := p.Dismissal; d != nil && slices.Contains(d.IDs, t.ID) {
			reason := "dismissed by " + d.By
			if d.Reason != "" {
				reason += ": " + d.Reason
			}
			// Code that was rewritten can only be covered until its file next changes.
			if p.close(t, state.Dismissed, reason); t.at != nil && !t.stands {
				t.Diff = t.at.digest
			}
		}
	}
}

// settle deals with the findings that need no look.
func (p *pass) settle(fresh []report.Finding, statements []report.Statement) {
	for _, t := range p.findings {
		switch {
		case t.Standing == state.Fixed && t.Diff == 0 && t.stands && t.evidence == report.Confirmed:
			t.Standing, t.Reason = state.Open, ""
			p.judged(t)
		case !t.open() || t.ID == overflowID:
		case t.at == nil:
			p.close(t, state.Fixed, "the change no longer touches that code")
		case slices.ContainsFunc(fresh, t.sameLines):
			p.uphold(t)
		case t.flip != nil && !t.stands, slices.ContainsFunc(statements, t.answeredBy):
			p.closeOnEvidence(t, "")
		}
	}
}

// answeredBy reports whether the finding was raised against a claim that now holds.
func (t *tracked) answeredBy(s report.Statement) bool {
	return t.Path == "" && s.Outcome == report.Confirmed && len(t.Evidence) > 0 && slices.Equal(t.Evidence, evidence.Against(s))
}

func (t *tracked) overlaps(f report.Finding) bool {
	return t.stands && t.Path == f.Path && t.Where == f.Where && t.Side == f.Side && t.Line <= f.EndLine && f.Line <= t.EndLine
}

func (t *tracked) sameLines(f report.Finding) bool {
	return t.overlaps(f) && t.Line == f.Line && t.EndLine == f.EndLine
}

// covers lets a dismissal hide nothing on other lines, and nothing more serious.
func (t *tracked) covers(f report.Finding) bool {
	return t.Standing == state.Dismissed && t.overlaps(f) && t.Line <= f.Line && f.EndLine <= t.EndLine && !t.milderThan(f)
}

func (t *tracked) milderThan(f report.Finding) bool { return t.Severity.Rank() < f.Severity.Rank() }

// admit joins this run's findings to the earlier ones. A line can hold two defects, so
// each earlier finding answers for one at most, and one with the same title goes first.
func (p *pass) admit(fresh []report.Finding, r *report.Report) {
	earlier, taken := slices.Clone(p.findings), map[string]bool{}
	for _, t := range earlier {
		taken[t.ID] = t.Standing != state.Fixed || slices.Contains(p.closed, t.ID)
	}
	fresh = slices.DeleteFunc(fresh, func(f report.Finding) bool {
		i := slices.IndexFunc(earlier, func(t *tracked) bool { return t.open() && t.overlaps(f) && t.Title == f.Title })
		if i < 0 {
			return false
		}
		if t := earlier[i]; f.Severity.Rank() >= t.Severity.Rank() {
			f.ID = t.ID
			*t = *p.track(f)
		}
		earlier = slices.Delete(earlier, i, i+1)
		return true
	})
	fresh = slices.DeleteFunc(fresh, func(f report.Finding) bool {
		dropped := report.Dropped{Title: f.Title, Path: f.Path}
		if i := slices.IndexFunc(earlier, func(t *tracked) bool { return t.covers(f) }); i >= 0 {
			dropped.Reason = "within the lines of dismissed finding " + earlier[i].ID
		} else if i := slices.IndexFunc(earlier, func(t *tracked) bool { return t.open() && t.sameLines(f) && !t.milderThan(f) }); i >= 0 {
			dropped.Reason = "on the same lines as open finding " + earlier[i].ID
			earlier = slices.Delete(earlier, i, i+1)
		} else {
			return false
		}
		r.Dropped = append(r.Dropped, dropped)
		return true
	})

	for _, f := range fresh {
		t := p.track(f)
		for n := 0; t.ID == "" || taken[t.ID]; n++ {
			t.ID = fmt.Sprintf("%08x", uint64(p.Digest(cmp.Or(t.Origin, t.Path, t.Where), fmt.Sprint(t.Side, t.Code, n)))>>32)
		}
		p.findings = append(slices.DeleteFunc(p.findings, func(fixed *tracked) bool { return fixed.ID == t.ID }), t)
		taken[t.ID] = true
	}
	p.keepRefuted(r)
}

// keepRefuted shows a refuted blocker for as long as its file is not read again.
func (p *pass) keepRefuted(r *report.Report) {
	p.findings = slices.DeleteFunc(p.findings, func(t *tracked) bool {
		return t.Standing == state.Refuted && (t.at == nil || t.touched() || t.at.file != nil && p.job.Model != nil && !p.alreadyRead(t.at.file))
	})
	for _, refuted := range r.Refuted {
		t := p.track(refuted.Finding)
		t.Standing, t.Reason, p.findings = state.Refuted, refuted.Reason, append(p.findings, t)
	}
	r.Refuted = nil
}

func (p *pass) track(f report.Finding) *tracked {
	t := &tracked{Finding: state.Finding{Finding: f}, at: p.places.named(f), stands: true}
	if t.at == nil {
		return t
	}
	if p.judged(t); t.at.file != nil {
		t.Origin = t.at.file.OldPath
	}
	return t
}

// account puts every finding in the report, and returns those that are worth remembering.
func (p *pass) account(r *report.Report) (kept []state.Finding) {
	fixed := 0
	for _, t := range p.findings {
		if t.Standing == state.Fixed {
			fixed++
		}
	}
	for _, t := range p.findings {
		lapsed := t.Standing == state.Dismissed && !t.stands && (t.at == nil || t.touched())
		if t.Standing == state.Fixed {
			lapsed, fixed = fixed > mostFixed, fixed-1
		}
		if lapsed && !slices.Contains(p.closed, t.ID) {
			continue
		}
		switch kept = append(kept, t.Finding); t.Standing {
		case state.Open:
			r.Findings = append(r.Findings, p.shown(t))
		case state.Refuted:
			r.Refuted = append(r.Refuted, report.Closed{Finding: p.shown(t), Reason: t.Reason})
		case state.Dismissed:
			r.Resolved = append(r.Resolved, report.Closed{Finding: p.shown(t), Standing: report.Dismissed, Reason: t.Reason})
		default:
			r.Resolved = append(r.Resolved, report.Closed{Finding: p.shown(t), Standing: report.Fixed, Reason: t.Reason})
		}
	}
	return kept
}

// shown points at no line unless the finding's code is there, and offers no edit to
// lines that may have changed.
func (p *pass) shown(t *tracked) report.Finding {
	f := t.Finding.Finding
	switch {
	case !t.stands || t.Standing == state.Fixed:
		f.Line, f.EndLine, f.Column, f.EndColumn, f.Excerpt, f.Replacement = 0, 0, 0, 0, nil, nil
	case t.Line > 0 && t.at != nil && (t.touched() || f.Excerpt == nil):
		f.Column, f.EndColumn, f.Replacement = 0, 0, nil
		f.Excerpt = t.at.side(t.Side).excerpt(t.Line, t.EndLine, p.Redact)
	}
	return f
}
