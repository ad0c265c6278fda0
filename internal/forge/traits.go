package forge

import "fmt"

// Traits are the ways in which forges differ that a reader of a review would notice. The zero value can do least.
type Traits struct {
	// Name is for messages. Nothing is decided by it.
	Name        string
	Suggestions Suggestions
	// Resolves is set when a thread can be resolved, and RequestsChanges when a review can ask for changes.
	Resolves, RequestsChanges bool
	// NumbersApart is set where an issue and a pull request can have one number, so the second is written "!7".
	NumbersApart bool
}

// Reference is how a pull request's number is written.
func (t Traits) Reference(number int) string {
	if t.NumbersApart {
		return fmt.Sprint("!", number)
	}
	return fmt.Sprint("#", number)
}

// Suggestions is how a comment offers code that can be committed with a click.
type Suggestions int

// With the zero value, it cannot.
const (
	NoSuggestions Suggestions = iota
	// OnTheRange replaces the lines that the comment sits on.
	OnTheRange
	// ByOffset is for a comment that sits on its last line alone, so the block counts the lines above it.
	ByOffset
)

// RightError is an [ErrForbidden] that can say what to grant.
type RightError struct {
	// Right is in Assay's own words, such as "admin rights on the repository".
	Right string
	// Said is what the forge answered, if that is worth knowing.
	Said string
}

func (e *RightError) Error() string {
	text := fmt.Sprintf("%v; grant %s", ErrForbidden, e.Right)
	if e.Said != "" {
		text += " (" + e.Said + ")"
	}
	return text
}

func (e *RightError) Unwrap() error { return ErrForbidden }
