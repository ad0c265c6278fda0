package report

// Patch is a change to the head that a model proposes. Nothing in it is trusted: the
// package patch checks it wherever it is used.
type Patch struct {
	Title string `json:"title,omitempty"`
	Body  string `json:"body,omitempty"`
	Edits []Edit `json:"edits"`
	// Judgement is a second model's, and Objection its reason for disputing the patch.
	Judgement Judgement `json:"judgement,omitempty"`
	Objection string    `json:"objection,omitempty"`
}

// Edit replaces the one place in a file that holds Old. A changelog's has no Old, and
// puts the lines of New before Line. Line endings are LF, whatever the file's are.
type Edit struct {
	Path string `json:"path"`
	Old  string `json:"old,omitempty"`
	New  string `json:"new"`
	Line int    `json:"line,omitempty"`
}

// Judgement is what a second model made of a patch. The zero value means that none was asked.
type Judgement string

// The judgements.
const (
	Endorsed Judgement = "endorsed"
	Disputed Judgement = "disputed"
	Unjudged Judgement = "unjudged"
)
