package report

// Outcome is what a check showed of something that was said.
type Outcome string

// The outcomes. A check that could not tell is NotCheckable.
const (
	Confirmed    Outcome = "confirmed"
	Contradicted Outcome = "contradicted"
	NotCheckable Outcome = "not checkable"
)

// Statement is something that an author says of the code, and the check that a model
// made of it.
type Statement struct {
	Quote string `json:"quote"`
	// Where names the text that holds the quote, such as "description".
	Where string `json:"where"`
	Line  int    `json:"line"`
	// Check is empty when none fits. Expect is its result if the statement is true:
	// "pass", "fail", or "unchanged" for a pass at both the base and the head.
	Check   string  `json:"check,omitempty"`
	Expect  string  `json:"expect,omitempty"`
	Outcome Outcome `json:"outcome"`
	// Reason says what the check gave, or why it shows nothing.
	Reason string `json:"reason"`
}
