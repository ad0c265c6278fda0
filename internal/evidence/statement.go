package evidence

import (
	"context"
	"io/fs"
	"slices"

	"assay/internal/check"
	"assay/internal/report"
)

// unchanged expects a check to pass at both the base and the head.
const unchanged = "unchanged"

// Translation is a statement and its check, as a model gave them.
type Translation struct {
	Quote  string `json:"quote"`
	Check  string `json:"check"`
	Expect string `json:"expect"`
}

// Same reports whether two quotes differ in no more than white space.
func Same(a, b string) bool { return squeeze(a) == squeeze(b) }

// Locate finds a quote's lines in a text.
func Locate(text, quote string) (line, endLine int, found bool) {
	m, found := newText(report.Head, numbered(text)).find(quote, 0)
	return m.first + 1, m.last + 1, found
}

// Judge runs a statement's check. The caller says where the statement is.
func (c *Checker) Judge(ctx context.Context, t Translation) report.Statement {
	e := tidy(report.Evidence{Check: t.Check, Expect: t.Expect})
	s := report.Statement{Quote: t.Quote, Check: e.Check, Expect: e.Expect, Outcome: report.NotCheckable}
	if _, known := expectations[e.Expect]; e.Check == "" || !known && e.Expect != unchanged {
		s.Check, s.Expect, s.Reason = "", "", "the model gave no check for it"
		return s
	}
	if e.Expect == unchanged {
		s.Outcome, s.Reason = c.compare(ctx, e.Check)
		return s
	}
	switch got, outcome := c.try(ctx, e); {
	case outcome == report.NotCheckable:
		s.Reason = got.doubt
	case got.gone && !c.atBase(got.paths):
		s.Reason = "it names a file that is not there"
	default:
		s.Outcome, s.Reason = outcome, "it "+verbs[got.status]
	}
	return s
}

// atBase tells a file that the change removed from a path that the model made up.
func (c *Checker) atBase(paths []string) bool {
	return c.Base != nil && !slices.ContainsFunc(paths, func(name string) bool {
		_, err := fs.Stat(c.Base.Files, name)
		return err != nil
	})
}

func (c *Checker) compare(ctx context.Context, program string) (report.Outcome, string) {
	before, after := c.run(ctx, c.Base, program), c.run(ctx, c.Head, program)
	switch {
	case before.status == check.Error:
		return report.NotCheckable, before.doubt
	case after.status == check.Error:
		return report.NotCheckable, after.doubt
	case before.gone || after.gone:
		return report.NotCheckable, "its file is not on both sides"
	case before.status != after.status:
		return report.Contradicted, "it " + verbs[before.status] + " at the base and " + verbs[after.status] + " at the head"
	case after.status == check.Pass:
		return report.Confirmed, "it passes at the base and at the head"
	default:
		return report.NotCheckable, "it fails at both the base and the head"
	}
}

// Against is the evidence for a finding that a statement is contradicted. It is nil
// when the head alone does not show that.
func Against(s report.Statement) []report.Evidence {
	switch s.Expect {
	case "pass":
		return []report.Evidence{{Check: s.Check, Expect: "fail"}}
	case "fail":
		return []report.Evidence{{Check: s.Check, Expect: "pass"}}
	default:
		return nil
	}
}

// Sealable runs a check of a document as sealing would, which wants a pass from the form alone.
func (c *Checker) Sealable(ctx context.Context, program, document string) (report.Outcome, string) {
	switch got := c.run(ctx, c.Head, program); {
	case got.status == check.Error:
		return report.NotCheckable, got.doubt
	case slices.Contains(got.paths, document):
		return report.NotCheckable, "it checks the document against itself"
	case got.widened:
		return report.NotCheckable, "in Python, symbol: takes only a def or a class"
	case got.gone:
		return report.Contradicted, "its file is not there"
	case got.status == check.Fail:
		return report.Contradicted, "it fails"
	default:
		return report.Confirmed, "it passes"
	}
}
