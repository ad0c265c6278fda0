package report

import "fmt"

// Answer is a question and the reply to it. Its text is untrusted.
type Answer struct {
	Question string `json:"question"`
	// About is the place on the diff where it was asked, if any. Moved is set when that
	// was at an earlier commit.
	About *Passage `json:"about,omitempty"`
	Moved bool     `json:"moved,omitempty"`
	// UnseenImage is set when the question links to an image, which is never fetched.
	UnseenImage bool `json:"unseen_image,omitempty"`
	// Text is empty when there is no reply.
	Text string `json:"text"`
	// Cited holds the quotes that were found in the change. The others are among the dropped.
	Cited []Passage `json:"cited,omitempty"`
}

// Passage is a run of lines in a changed file.
type Passage struct {
	Path string `json:"path"`
	Side Side   `json:"side"`
	// Line and EndLine are inclusive and count from 1. Both are 0 for a whole file.
	Line    int    `json:"line"`
	EndLine int    `json:"end_line"`
	Text    string `json:"text,omitempty"`
}

// Place names the passage, as in "a/b.go:3-5".
func (p Passage) Place() string {
	switch {
	case p.Line <= 0:
		return p.Path
	case p.EndLine > p.Line:
		return fmt.Sprintf("%s:%d-%d", p.Path, p.Line, p.EndLine)
	default:
		return fmt.Sprintf("%s:%d", p.Path, p.Line)
	}
}
