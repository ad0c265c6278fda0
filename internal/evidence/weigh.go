package evidence

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"assay/internal/check"
	"assay/internal/report"
	"assay/internal/syntax"
)

// MostEvidence bounds the checks that are run for one finding.
const MostEvidence = 8

// ErrContradicted is the reason for dropping a finding whose own evidence is false.
var ErrContradicted = errors.New("contradicted by its own evidence")

// Optional is a list that a model may get wrong at no cost to the rest of its answer.
type Optional[T any] []T

// UnmarshalJSON keeps the items that have the right shape.
func (o *Optional[T]) UnmarshalJSON(raw []byte) error {
	var items []json.RawMessage
	if json.Unmarshal(raw, &items) != nil {
		items = []json.RawMessage{raw}
	}
	for _, item := range items {
		var value *T
		if json.Unmarshal(item, &value) == nil && value != nil {
			*o = append(*o, *value)
		}
	}
	return nil
}

var (
	expectations = map[string]check.Status{"pass": check.Pass, "fail": check.Fail}
	verbs        = map[check.Status]string{check.Pass: "passes", check.Fail: "fails"}
)

func tidy(e report.Evidence) report.Evidence {
	return report.Evidence{Check: strings.TrimSpace(e.Check), Expect: strings.ToLower(strings.TrimSpace(e.Expect))}
}

// try runs a check at the head, and reports whether it gave what was expected.
func (c *Checker) try(ctx context.Context, e report.Evidence) (result, report.Outcome) {
	want, known := expectations[e.Expect]
	if !known {
		return doubt("it expects neither pass nor fail"), report.NotCheckable
	}
	switch got := c.run(ctx, c.Head, e.Check); got.status {
	case check.Error:
		return got, report.NotCheckable
	case want:
		return got, report.Confirmed
	default:
		return got, report.Contradicted
	}
}

// Weigh runs what a model offered for a finding. It records the checks that held in
// the finding's Evidence, and every outcome in its Checked.
func (c *Checker) Weigh(ctx context.Context, f *report.Finding, offered []report.Evidence) error {
	for _, e := range offered[:min(len(offered), MostEvidence)] {
		e = tidy(e)
		switch got, outcome := c.tryForFinding(ctx, e); outcome {
		case report.Contradicted:
			return ErrContradicted
		case report.Confirmed:
			f.Evidence = append(f.Evidence, e)
			f.Checked = append(f.Checked, fmt.Sprintf("`%s` %s, as the model expected", e.Check, verbs[got.status]))
		default:
			f.Checked = append(f.Checked, fmt.Sprintf("`%s` shows nothing: %s", e.Check, got.doubt))
		}
	}
	if len(offered) > MostEvidence {
		f.Checked = append(f.Checked, fmt.Sprintf("only the first %d of the model's checks were tried", MostEvidence))
	}
	return nil
}

// Flip is a check that no longer gives what it did, and the place that decided that.
type Flip struct {
	report.Evidence
	At check.Place
}

// Rerun tries a finding's Evidence on a later head. It is Contradicted once any check
// gives the other result, and Confirmed while all hold. A file that is gone may only
// have moved, so a check on its content shows nothing.
func Rerun(ctx context.Context, forms check.Set, head *check.Snapshot, parser *syntax.Parser, held []report.Evidence) (report.Outcome, *Flip) {
	c := Checker{Forms: forms, Head: head, Parser: parser}
	confirmed := 0
	for _, e := range held[:min(len(held), MostEvidence)] {
		switch got, outcome := c.tryForFinding(ctx, e); {
		case got.gone:
		case outcome == report.Contradicted:
			return outcome, &Flip{e, got.place}
		case outcome == report.Confirmed:
			confirmed++
		}
	}
	if confirmed == 0 || confirmed < len(held) {
		return report.NotCheckable, nil
	}
	return report.Confirmed, nil
}
