package report

// Assessment holds a review's sections. One that is switched off is nil. None changes the verdict.
type Assessment struct {
	Effort   *Effort   `json:"effort,omitempty"`
	Tests    *Tests    `json:"tests,omitempty"`
	Security *Security `json:"security,omitempty"`
	Tickets  []Ticket  `json:"tickets,omitempty"`
}

// MostEffort is the highest level of effort. The lowest is 1.
const MostEffort = 5

// Effort is how much there is for a person to read.
type Effort struct {
	Level   int `json:"level"`
	Lines   int `json:"lines"`
	Files   int `json:"files"`
	Folders int `json:"folders"`
}

// Tests counts the test files that were added or edited.
type Tests struct {
	Files int `json:"files"`
}

// Security counts the findings that are marked as such.
type Security struct {
	Findings int `json:"findings"`
	// Whole is set when a model read all that it should. Without it, no finding is not an all-clear.
	Whole bool `json:"whole"`
}

// Ticket is a linked issue, and how far the change does what it asks.
type Ticket struct {
	// Repo is empty for this repository's own.
	Repo   string `json:"repo,omitempty"`
	Number int    `json:"number"`
	Title  string `json:"title,omitempty"`
	// Head is the commit that was judged, which may be an earlier one.
	Head    string     `json:"head,omitempty"`
	Verdict Compliance `json:"verdict"`
	// Reason says why it was not assessed.
	Reason       string        `json:"reason,omitempty"`
	Requirements []Requirement `json:"requirements,omitempty"`
	// Unlisted counts further requirements, which the verdict takes into account.
	Unlisted int `json:"unlisted,omitempty"`
}

// Compliance is the verdict on a ticket.
type Compliance string

// The verdicts on a ticket. With CodeVerified nothing is unmet, but a person must check something.
const (
	FullyCompliant     Compliance = "Fully compliant"
	CodeVerified       Compliance = "PR Code Verified"
	PartiallyCompliant Compliance = "Partially compliant"
	NotCompliant       Compliance = "Not compliant"
	NotAssessed        Compliance = "Not assessed"
)

// Requirement is one thing that a ticket asks for.
type Requirement struct {
	Text   string     `json:"text"`
	Status Fulfilment `json:"status"`
	// Path and Line are where the change meets it. Line is 0 for removed lines or a whole file.
	Path string `json:"path,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Fulfilment says whether a requirement is met.
type Fulfilment string

// The states of a requirement.
const (
	Met         Fulfilment = "met"
	Unmet       Fulfilment = "unmet"
	NeedsAHuman Fulfilment = "needs-a-human"
)
