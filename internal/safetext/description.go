package safetext

// Description is a pull request's description: its author's own text, and Markdown.
type Description struct{ text string }

// String returns the source.
func (d Description) String() string { return d.text }

// Title is a pull request's title that is safe to set. The zero value is empty.
type Title struct{ text string }

// String returns the title.
func (t Title) String() string { return t.text }
