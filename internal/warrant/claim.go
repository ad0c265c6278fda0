package warrant

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"assay/internal/check"
)

// Claim is one statement of an artifact, and what bears it out.
type Claim struct {
	ID, Text string
	Kind     Kind
	Anchor   *Anchor
	// LoadBearing makes the claim's breaking revoke its warrant.
	LoadBearing bool
	// Supports holds ids of read-set entries.
	Supports []string
	Checkers []Checker
}

// Kind is what sort of thing a claim says.
type Kind string

// The kinds that a claims file may use.
const (
	Fact      Kind = "fact"
	Reference Kind = "reference"
	Behavior  Kind = "behavior"
	Quantity  Kind = "quantity"
	Decision  Kind = "decision"
)

// Anchor is where the artifact makes a claim.
type Anchor struct {
	LineStart, LineEnd Number
	Quote              string
}

// Checker is a program that tests a claim, and the paths whose change calls for it.
type Checker struct {
	Type, Program, Expect string
	Watch                 []string
	// Timeout is in seconds.
	Timeout Number
}

// NewChecker returns a checker with every default.
func NewChecker(checkerType, program string) Checker {
	return Checker{Type: checkerType, Program: program, Expect: "exit:0", Timeout: Int(30)}
}

// Backed reports whether anything checks the claim.
func (c Claim) Backed() bool { return len(c.Checkers) > 0 }

// Clone returns a copy that shares nothing that can be changed.
func (c Claim) Clone() Claim {
	if c.Anchor != nil {
		c.Anchor = new(*c.Anchor)
	}
	c.Supports, c.Checkers = slices.Clone(c.Supports), slices.Clone(c.Checkers)
	for i := range c.Checkers {
		c.Checkers[i].Watch = slices.Clone(c.Checkers[i].Watch)
	}
	return c
}

// Specs returns the claim's checkers in their written order, ready to run. A support
// that is not in w's read-set is left out. Each is searched for, so for many claims
// give a w that holds only the claim's own entries.
func (c Claim) Specs(w *Warrant) []check.Spec {
	var supports []check.Support
	for _, id := range c.Supports {
		if e, ok := w.Entry(id); ok {
			supports = append(supports, check.Support{ID: e.ID, URI: e.URI, Selector: e.Selector, Hash: e.Hash, Version: e.Version})
		}
	}
	specs := make([]check.Spec, len(c.Checkers))
	for i, checker := range c.Checkers {
		seconds := min(max(checker.Timeout.Float(), 0), check.MaxTimeout.Seconds())
		specs[i] = check.Spec{
			Type: checker.Type, Program: checker.Program, Expect: checker.Expect,
			Timeout: time.Duration(seconds * float64(time.Second)), Supports: supports,
		}
	}
	return specs
}

// ParseClaims reads a claims file as a person or a model wrote it.
func ParseClaims(content string) ([]Claim, error) {
	var claims []Claim
	if err := decode(content, claimsSchema, &claims, true); err != nil {
		return nil, err
	}
	seen := make(map[string]int, len(claims))
	for i, claim := range claims {
		if first, repeated := seen[claim.ID]; repeated {
			return nil, fmt.Errorf("claims[%d]: duplicate claim id %.80q; claims[%d] has it too", i, claim.ID, first)
		}
		seen[claim.ID] = i
		if err := claim.validate(); err != nil {
			return nil, fmt.Errorf("claims[%d] (%.80q): %w", i, claim.ID, err)
		}
	}
	return claims, nil
}

// MarshalClaims gives a claims file's bytes.
func MarshalClaims(claims []Claim) []byte { return encode(claimsSchema, &claims) }

func (c Claim) validate() error {
	if err := oneOf("kind", c.Kind, Fact, Reference, Behavior, Quantity, Decision); err != nil {
		return err
	}
	for _, checker := range c.Checkers {
		if err := oneOf("checker type", checker.Type, "C1", "C3", "C4", "C5"); err != nil {
			return err
		}
	}
	return nil
}

func oneOf[T ~string](what string, value T, choices ...T) error {
	if slices.Contains(choices, value) {
		return nil
	}
	names := make([]string, len(choices))
	for i, choice := range choices {
		if names[i] = string(choice); looseName(names[i]) == looseName(string(value)) {
			return fmt.Errorf("bad %s %.40q; write it as %q", what, value, choice)
		}
	}
	return fmt.Errorf("bad %s %.40q; use one of %s", what, value, strings.Join(names, ", "))
}
