package report

// Description is a model's account of a change. It holds no counts of lines and no list of
// the changed files, which come from the change itself.
type Description struct {
	Title   string   `json:"title,omitempty"`
	Types   []string `json:"types,omitempty"`
	Summary []string `json:"summary,omitempty"`
	// Diagram's nodes are the names that its edges join.
	Diagram []Edge     `json:"diagram,omitempty"`
	Files   []FileNote `json:"files,omitempty"`
}

// Edge is one arrow of a diagram.
type Edge struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Label string `json:"label,omitempty"`
}

// FileNote says what changed in one file, and what kind of change that is.
type FileNote struct {
	Path    string `json:"path"`
	Kind    string `json:"kind"`
	Summary string `json:"summary"`
}
