package safetext

// Description is a pull request's description: its author's own text, and Markdown.
type Description struct{ text string }

// String returns the source.
func (d Description) String() string { return d.text }
