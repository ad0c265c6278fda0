package publish

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"assay/internal/safetext"
	"assay/internal/slash"
	"assay/internal/state"
)

// Kept is a plan in a form that gob can store. Published again, it makes the very same
// writes, so each that has been made is known and passed over.
type Kept struct {
	Plan Plan
	// Memory is the plan's, as JSON, since gob reads a pointer to an empty text as none.
	Memory  []byte
	Splices map[slash.Name]Splice
	// Over stands for the summary that the plan replaces.
	Over [sha256.Size]byte
}

// Splice is what a command made of one description.
type Splice struct {
	From     string
	To       safetext.Description
	Obstacle string
}

var errEditedMeanwhile = errors.New("it was edited while Assay was interrupted, so ask again")

// Keep readies a plan for the job's next attempt. description is the pull request's.
func (p *Publisher) Keep(plan Plan, description string) (err error) {
	kept := &Kept{Plan: plan, Splices: map[slash.Name]Splice{}, Over: p.Sticky.digest()}
	if plan.Memory != nil {
		if kept.Memory, err = json.Marshal(plan.Memory); err != nil {
			return err
		}
	}
	kept.Plan.Memory, kept.Plan.Posts = nil, slices.Clone(plan.Posts)
	p.Job.Progress.Plan = kept
	for i, post := range plan.Posts {
		if kept.Plan.Posts[i].Suggestions = nil; post.Describe != nil {
			_, _ = p.describe(post, description) // The outcome is kept, whichever it is.
		}
	}
	return p.Job.Save()
}

// describe keeps what it makes, as a function cannot be stored.
func (p *Publisher) describe(post Post, current string) (safetext.Description, error) {
	made, obstacle := post.Describe(current)
	if p.Job != nil && p.Job.Progress.Plan != nil {
		splice := Splice{From: current, To: made}
		if obstacle != nil {
			splice.Obstacle = obstacle.Error()
		}
		p.Job.Progress.Plan.Splices[post.Name] = splice
	}
	return made, obstacle
}

// Restore gives the plan back.
func (k *Kept) Restore() (plan Plan, err error) {
	plan = k.Plan
	plan.Posts = slices.Clone(plan.Posts)
	for i, post := range plan.Posts {
		if splice, found := k.Splices[post.Name]; found {
			plan.Posts[i].Describe = splice.on
		}
	}
	if len(k.Memory) > 0 {
		err = json.Unmarshal(k.Memory, &plan.Memory)
	}
	return plan, err
}

func (s Splice) on(current string) (safetext.Description, error) {
	switch {
	case s.Obstacle != "":
		return s.To, errors.New(s.Obstacle)
	case current != s.From && strings.TrimSpace(current) != strings.TrimSpace(s.To.String()):
		return s.To, errEditedMeanwhile
	default:
		return s.To, nil
	}
}

// Outdated reports whether another job has written the summary since the plan was made.
func (k *Kept) Outdated(now Sticky) bool {
	return k.Plan.Summary.Len() > 0 && now.digest() != k.Over && !strings.Contains(now.Comment.Body, k.Plan.Summary.String())
}

func (s Sticky) digest() [sha256.Size]byte {
	return sha256.Sum256([]byte(state.Unsealed(s.Comment.Body).String()))
}
