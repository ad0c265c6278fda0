package trust

import (
	"slices"
	"strings"

	"assay/internal/forge"
)

// Policy is the host's word on who may cause what. The zero value trusts only those
// who can write, and reviews no fork.
type Policy struct {
	// Off lets anyone cause a full review.
	Off bool
	// Free is set for a job that calls no model, and so need turn nobody away.
	Free                 bool
	Associations, Logins []string
	// Untrusted is Skip or CommentOnly.
	Untrusted, Fork Action
	// ApproveLabels vouch for a head, and OverrideLabels pass its check.
	ApproveLabels, OverrideLabels []string
	Caps                          Caps
	Vouching                      Vouching
}

// Vouching is how a maintainer starts a review where a comment would not. It decides nothing.
type Vouching struct {
	// By is a deed, which the head's id completes. If it is empty, comments are heard.
	By string
	// ForksOnly is set where they are heard on a branch of the repository itself.
	ForksOnly bool
}

func (v Vouching) replacesComments(f Facts) bool { return v.By != "" && (!v.ForksOnly || !f.SameRepo) }

// HowToVouch follows "by" in advice to a maintainer.
func (p Policy) HowToVouch(f Facts) string {
	if p.Vouching.replacesComments(f) {
		return p.Vouching.By + " `" + f.Head + "`"
	}
	return "commenting `/review " + f.Head + "`"
}

// Action is how much a pull request gets.
type Action string

// The actions. Any other value is Skip.
const (
	Skip        Action = "skip"
	CommentOnly Action = "comment-only"
	Full        Action = "full"
)

// Caps bound spend across runs. A field that is zero sets no cap.
type Caps struct {
	RunsPerHour, RunsPerAuthorPerHour int
	TokensPerPullRequest              int64
	USDPerPullRequest                 float64
}

// Hourly reports whether the caps need the whole repository's recent runs.
func (c Caps) Hourly() bool { return c.RunsPerHour > 0 || c.RunsPerAuthorPerHour > 0 }

// PerPullRequest reports whether the caps need a pull request's earlier spend.
func (c Caps) PerPullRequest() bool { return c.TokensPerPullRequest > 0 || c.USDPerPullRequest > 0 }

// Any reports whether runs must be counted at all.
func (c Caps) Any() bool { return c.Hourly() || c.PerPullRequest() }

// Lists reports whether an account is trusted whatever its permission.
func (p Policy) Lists(user forge.User) bool {
	return user.Login != "" && (HasName(p.Logins, user.Login) || HasName(p.Associations, user.Association))
}

// Trusts reports whether an account needs nobody to vouch for it.
func (p Policy) Trusts(a Account) bool { return p.Lists(a.User) || a.Permission == forge.CanWrite }

// Heeds reports whether an account's commands count. One that is not heeded gets no
// answer, so nothing more need be looked up for it.
func (p Policy) Heeds(a Account) bool { return a.Person && (p.Off || p.Trusts(a)) }

// HasName ignores the case of ASCII letters only, so that no look-alike folds into a match.
func HasName(names []string, name string) bool {
	return name != "" && slices.ContainsFunc(names, func(listed string) bool {
		return len(listed) == len(name) && strings.EqualFold(listed, name)
	})
}
