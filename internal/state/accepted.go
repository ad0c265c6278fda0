package state

import "maps"

// These keep a state within MaxLength.
const (
	MostAccepted = 20
	MaxNameBytes = 200
)

// Accepted holds the claims that maintainers accepted for one head commit.
type Accepted struct {
	Head string `json:"head"`
	// By maps a claim's name to a login.
	By map[string]string `json:"by"`
}

// For returns the acceptances that cover a head.
func (a Accepted) For(head string) map[string]string {
	if a.Head != head {
		return nil
	}
	return a.By
}

// With adds claims, forgets those of another head, and reports whether all fit.
func (a Accepted) With(head, login string, claims []string) (Accepted, bool) {
	next := Accepted{Head: head, By: map[string]string{}}
	maps.Copy(next.By, a.For(head))
	for _, claim := range claims {
		if next.By[claim] = login; len(claim) > MaxNameBytes || len(next.By) > MostAccepted {
			return a, false
		}
	}
	return next, true
}
