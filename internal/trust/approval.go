package trust

import (
	"strings"

	"assay/internal/forge"
)

// standing says whether an approval covers the head, and if not, why.
type standing int

const (
	absent standing = iota
	notAMaintainer
	otherCommit
	unproven
	covers
)

func (a Account) maintains() bool { return a.Person && a.Permission == forge.CanWrite }

func (f Facts) standing(a Approval) standing {
	switch {
	case a.By.Login == "":
		return absent
	case !a.By.maintains():
		return notAMaintainer
	case !strings.HasPrefix(f.Head, a.Commit):
		return otherCommit
	case a.Commit == f.Head:
		return covers
	// An author can forge a commit with the same short id, so one proves no more than none.
	case !f.HeadSince.IsZero() && f.HeadSince.Before(a.At):
		return covers
	default:
		return unproven
	}
}

// NeedsTime reports whether only [Facts.HeadSince] can decide an approval.
func (p Policy) NeedsTime(f Facts) bool {
	return f.standing(f.Override) == unproven ||
		p.NeedsVouch(f) && (f.standing(f.Command) == unproven || f.standing(f.Label) == unproven)
}

// Vouched reports whether an approval makes the head trusted, whoever wrote it.
func (f Facts) Vouched() bool {
	_, vouched := f.vouch()
	return vouched
}

// vouch returns the approval that makes the head trusted, if there is one.
func (f Facts) vouch() (Approval, bool) {
	switch {
	case f.Trigger == Terminal:
		return Approval{By: f.Requester}, true
	case f.Trigger == Commanded && f.standing(f.Command) == covers:
		return f.Command, true
	default:
		return f.Label, f.standing(f.Label) == covers
	}
}
