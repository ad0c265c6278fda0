package followup

import (
	"bytes"
	"context"
	_ "embed" // The prompts are files.
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"assay/internal/budget"
	"assay/internal/evidence"
	"assay/internal/model"
	"assay/internal/prompt"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/state"
)

var (
	//go:embed prompts/system.md
	systemPrompt string
	//go:embed prompts/answer.json
	answerSchema []byte
)

const (
	// A look shows a file whole up to wholeLines, and otherwise reach lines around a finding.
	wholeLines = 120
	reach      = 40
	lookBytes  = 48 << 10
	bodyBytes  = 1000
)

// look is one call about the findings whose code was touched, or whose evidence has turned.
type look struct {
	request model.Request
	asked   []*tracked
	// waiting counts those that there was no room for.
	waiting int
}

func (t *tracked) due() bool {
	flipped := t.flip != nil && t.flip.digest != t.Flip
	return t.open() && t.at != nil && (t.touched() || flipped) && t.at.readable() && len(t.at.head().lines) > 0
}

func (p *pass) newLook() (l look) {
	m := p.job.Settings.Model
	output := max(min(m.MaxOutputTokens, m.ContextTokens/4, p.job.Settings.Ceiling.Tokens/4), 1)
	// Two bytes to a token leaves a margin for the delimiters.
	room := min(lookBytes, int(m.ContextTokens-output)*2-len(systemPrompt))

	var findings, code []string
	for _, t := range p.findings {
		if !t.due() {
			continue
		}
		finding, present := p.Redact(describe(t)), []string{p.Redact(presentCode(t.at, t.near, t.EndLine-t.Line))}
		if f := t.flip; f != nil && f.in != nil {
			present = append(present, p.Redact(presentCode(f.in, f.At.Line, f.At.EndLine-f.At.Line)))
		}
		present = slices.DeleteFunc(slices.Compact(present), func(text string) bool { return slices.Contains(code, text) })
		size := len(finding) + len(strings.Join(present, ""))
		if size > room {
			l.waiting++
			continue
		}
		room -= size
		l.asked, findings, code = append(l.asked, t), append(findings, finding), append(code, present...)
	}

	before, now := safetext.Reveal(strings.Join(findings, "\n")), safetext.Reveal(strings.Join(code, ""))
	mark := prompt.Mark(before, now)
	var schema bytes.Buffer
	_ = json.Compact(&schema, answerSchema) // The fake model refuses a bad schema.
	l.request = model.Request{
		System: systemPrompt, Schema: model.Schema{Name: "followup", JSON: schema.Bytes()}, MaxOutputTokens: output,
		Prompt: "The mark is " + mark + ".\n\n" + prompt.Block("FINDINGS", mark, before) + prompt.Block("CODE", mark, now) +
			"The untrusted material has ended. Say of each finding whether it is fixed, and answer with the JSON object.",
	}
	return l
}

func (at *place) name() string {
	if at.file == nil {
		return "the " + at.where
	}
	return fmt.Sprintf("%s (%s, mode %s)", evidence.QuotePath(at.file.Path), at.file.Kind, at.file.Mode)
}

func describe(t *tracked) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Finding %s, in %s, now near line %d\n%s\n%s\n", t.ID, t.at.name(), max(t.near, 1), t.Title, safetext.Clip(t.Body, bodyBytes))
	if t.Side == report.Base {
		text.WriteString("It is about lines that the change removed.\n")
	}
	if t.flip != nil {
		fmt.Fprintf(&text, "It rested on the check %q, which was to %s and no longer does. That alone is no fix.\n", t.flip.Check, t.flip.Expect)
	}
	for _, line := range t.Excerpt {
		sign := "then   "
		if t.Line <= line.Number && line.Number <= t.EndLine {
			sign = "then > "
		}
		text.WriteString(sign + line.Text + "\n")
	}
	return text.String()
}

func presentCode(at *place, near, span int) string {
	lines := at.head().lines
	from, to := 0, len(lines)
	if to > wholeLines {
		near = min(near, to)
		from, to = max(near-1-reach, 0), min(near+min(span, reach)+reach, to)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "Lines %d to %d of %d in %s\n", from+1, to, len(lines), at.name())
	for _, line := range lines[from:to] {
		// A cut could leave half a credential, which would not be recognised.
		if len(line) > 2*lineBytes {
			line = "(a long line is left out)"
		}
		text.WriteString("| " + line + "\n")
	}
	return text.String()
}

// judgement is the model's word on one finding.
type judgement struct {
	ID     string `json:"id"`
	Reason string `json:"reason"`
	Quote  string `json:"quote"`
	Status string `json:"status"`
}

func (l look) decode(text string) (map[string]judgement, error) {
	var answer struct {
		Findings []judgement `json:"findings"`
	}
	if err := model.DecodeJSON(text, &answer); err != nil {
		return nil, err
	}
	byID := map[string]judgement{}
	for _, j := range answer.Findings {
		if _, twice := byID[j.ID]; twice {
			return nil, errors.New("the answer has two entries with one id")
		}
		j.Status = strings.ToLower(strings.TrimSpace(j.Status))
		byID[j.ID] = j
	}
	for _, t := range l.asked {
		if !slices.Contains([]string{"fixed", "open", "unsure"}, byID[t.ID].Status) {
			return nil, fmt.Errorf("the answer does not call finding %s fixed, open or unsure", t.ID)
		}
	}
	return byID, nil
}

// lookAgain leaves every finding open, and due, if the call fails.
func (p *pass) lookAgain(ctx context.Context, r *report.Report) error {
	if p.job.Model == nil || p.job.DryRun {
		return nil
	}
	l := p.newLook()
	if l.waiting > 0 {
		r.Note(fmt.Sprintf("earlier findings that stay open until a later run has room to look at them again: %d", l.waiting))
	}
	if len(l.asked) == 0 {
		return nil
	}
	if !p.reserved {
		if err := p.reserve(ctx, budget.Ceiling{}); err != nil {
			return err
		}
	}

	var judgements map[string]judgement
	call, err := p.job.Model.Begin(ctx, l.request)
	if err == nil {
		err = call.Finish(ctx, func(text string) (err error) {
			judgements, err = l.decode(text)
			return err
		})
	}
	if r.Usage = p.spending(); err != nil {
		r.Fail("earlier findings could not be looked at again, so they stay open: " + err.Error())
		return ctx.Err()
	}
	for _, t := range l.asked {
		p.apply(t, judgements[t.ID])
	}
	return nil
}

func (p *pass) apply(t *tracked, j judgement) {
	if j.Status == "fixed" && t.flip != nil {
		p.closeOnEvidence(t, ", and in a model's opinion it is fixed: "+j.Reason)
		return
	}
	head := t.at.head()
	first, last, found := head.quoted(j.Quote, t.near)
	if found && j.Status == "fixed" && (!t.stands || t.isNew(head, first, last)) {
		p.close(t, state.Fixed, fmt.Sprintf(report.FixedAt+", in a model's opinion: %s", first, j.Reason))
		return
	}
	if found && j.Status == "open" && !t.stands {
		t.Side, t.Line, t.EndLine, t.stands = report.Head, first, last, true
	}
	p.uphold(t)
}

// isNew reports whether lines hold anything that the finding's own excerpt did not.
// Indentation counts, since it can be the whole fix.
func (t *tracked) isNew(head *text, first, last int) bool {
	if t.Excerpt == nil && t.Side == report.Head {
		return first < t.Line || last > t.EndLine
	}
	return slices.ContainsFunc(head.lines[first-1:last], func(line string) bool {
		return !slices.ContainsFunc(t.Excerpt, func(then report.ExcerptLine) bool { return then.Text == line })
	})
}
