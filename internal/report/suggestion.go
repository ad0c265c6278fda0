package report

// Suggestion is a checked edit to whole lines of the head. Its text is untrusted.
type Suggestion struct {
	Path string `json:"path"`
	// Line and EndLine are inclusive, and count from 1.
	Line    int `json:"line"`
	EndLine int `json:"end_line"`
	// Present is what those lines hold, and Replacement what they would. Neither has a
	// final newline, and an empty replacement deletes the lines.
	Present     string `json:"present"`
	Replacement string `json:"replacement"`

	Title    string `json:"title"`
	Reason   string `json:"reason,omitempty"`
	Category string `json:"category,omitempty"`
	// Score runs from 0 to 10, and is nil when the model gave none.
	Score *int `json:"score,omitempty"`
	// Checked says in words what was checked.
	Checked []string `json:"checked,omitempty"`
}
