package report

// Severity says how much a finding matters.
type Severity string

// The severities, most serious first.
const (
	Blocker Severity = "blocker"
	Concern Severity = "concern"
	Nit     Severity = "nit"
)

// Rank orders severities: higher is more serious, and 0 is no severity at all.
func (s Severity) Rank() int {
	switch s {
	case Blocker:
		return 3
	case Concern:
		return 2
	case Nit:
		return 1
	default:
		return 0
	}
}

// Source says what produced a finding.
type Source string

// The sources of findings.
const (
	FromRule    Source = "rule"
	FromModel   Source = "model"
	FromWarrant Source = "warrant"
)

// Side says which version of a file a finding's lines count in.
type Side string

// A finding is on the Base side only when it is about removed lines.
const (
	Head Side = "head"
	Base Side = "base"
)

// Finding is one problem in a change. Its text is untrusted: a renderer makes it
// safe for wherever it is going.
type Finding struct {
	Source Source `json:"source"`
	// Rule is the rule's id, and empty for a model's finding.
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// Path is empty for a finding outside the files; Where then names the place,
	// such as "commit 1a2b3c4" or "description".
	Path  string `json:"path"`
	Where string `json:"where,omitempty"`
	Side  Side   `json:"side"`
	// Line and EndLine are inclusive and count from 1. Both are 0 for a finding
	// about a whole file.
	Line    int `json:"line"`
	EndLine int `json:"end_line"`
	// Column is on Line and EndColumn on EndLine. They count code points from 1,
	// EndColumn is one past the span, and both are 0 for whole lines.
	Column    int `json:"column,omitempty"`
	EndColumn int `json:"end_column,omitempty"`

	Title string `json:"title"`
	Body  string `json:"body"`
	// Fix is advice in words.
	Fix string `json:"fix,omitempty"`
	// Replacement is new text for the whole of lines Line to EndLine, without a
	// final newline. Empty text deletes them; nil means that there is none.
	Replacement *string `json:"replacement,omitempty"`
	// ID names the finding by its code, across pushes. It is empty outside a pull request.
	ID string `json:"id,omitempty"`
	// Security marks a defect that an attacker could gain from, by a model's word or by its rule.
	Security bool `json:"security,omitempty"`
	// Steering marks a model's report of an attempt to instruct it.
	Steering bool `json:"steering,omitempty"`
	// Evidence holds those of a model's checks that held, and Checked says in words what was checked.
	Evidence []Evidence `json:"evidence,omitempty"`
	Checked  []string   `json:"checked,omitempty"`
	// Excerpt holds the finding's lines and a few around them, secrets masked.
	Excerpt []ExcerptLine `json:"excerpt,omitempty"`
}

// Evidence is a checker that a model says bears its finding out.
type Evidence struct {
	// Check is a program such as "symbol:a/b.go::Close", and Expect is "pass" or "fail".
	Check  string `json:"check"`
	Expect string `json:"expect"`
}

// Standing says what became of an earlier finding.
type Standing string

// The standings. Only an open finding counts.
const (
	Open      Standing = ""
	Fixed     Standing = "fixed"
	Dismissed Standing = "dismissed"
)

// FixedAt is the format that opens the reason for a fix that a model pointed at. A saved plan reads the line from it.
const FixedAt = "fixed at line %d"

// Closed is a finding that no longer counts, and why.
type Closed struct {
	Finding
	// Standing is set on a resolved finding.
	Standing Standing `json:"standing,omitempty"`
	Reason   string   `json:"reason"`
}

// ExcerptLine is one numbered line of the text that a finding points at.
type ExcerptLine struct {
	Number int    `json:"line"`
	Text   string `json:"text"`
}

// Dropped is a finding that was not reported, or only its replacement, and why.
type Dropped struct {
	Title  string `json:"title"`
	Path   string `json:"path,omitempty"`
	Reason string `json:"reason"`
}
