package seal

import (
	"fmt"
	"path"
	"strings"

	"assay/internal/warrant"
)

// Strength is how much a checker could show to be false.
type Strength int

// From the weakest up. A shell command comes low because nothing is known of it.
const (
	unbacked Strength = iota
	opaque
	existence
	rawText
	semanticText
	snapshot
	data
	structural
	behavioral
)

func (s Strength) String() string {
	return [...]string{
		"unbacked", "shell_executable", "existence", "raw_text", "semantic_text", "snapshot", "data", "structural", "behavioral",
	}[s]
}

// MarshalText gives the strength's name.
func (s Strength) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func strengthOf(c warrant.Checker) Strength {
	switch form, _ := formOf(c); form {
	case shellForm:
		return opaque
	case "C3 path", "C3 symbol":
		return existence
	case "C3 code":
		return semanticText
	case spanForm, snapshotForm:
		return snapshot
	case "C3 py-signature", "C3 signature", "C3 py-const", "C3 const", "C3 config-value":
		return structural
	case pytestForm, goTestForm:
		return behavioral
	}
	if c.Type == "C5" {
		return data
	}
	return rawText
}

// Risk is how likely a claim is to be trusted wrongly.
type Risk string

// Only a load-bearing claim is above Low, and High fails the strength gate.
const (
	Low    Risk = "low"
	Medium Risk = "medium"
	High   Risk = "high"
)

// Backing compares a claim's checkers with what its kind needs.
type Backing struct {
	Adequacy    []string     `json:"adequacy"`
	ClaimID     string       `json:"claim_id"`
	Executes    []string     `json:"executes"`
	Kind        warrant.Kind `json:"kind"`
	LoadBearing bool         `json:"load_bearing"`
	Reasons     []string     `json:"reasons"`
	Risk        Risk         `json:"risk"`
	Strength    Strength     `json:"strength"`
}

func (r *Repo) backing(claim warrant.Claim, flags []Flag) Backing {
	b := Backing{ClaimID: claim.ID, Kind: claim.Kind, LoadBearing: claim.LoadBearing, Reasons: []string{}}
	var executes, flaws []string
	for _, checker := range claim.Checkers {
		strength := strengthOf(checker)
		if b.Strength = max(b.Strength, strength); strength == opaque || strength == behavioral {
			name, _, _ := strings.Cut(checker.Program, ":")
			executes = append(executes, name)
		}
		flaws = append(flaws, r.testFlaws(checker)...)
	}
	b.Executes = append([]string{}, sortedSet(executes)...)
	b.Adequacy = append(mismatches(claim.Kind, b.Strength), flaws...)

	if b.Strength == unbacked {
		b.Reasons = append(b.Reasons, string(Unbacked))
	} else if len(b.Adequacy) > 0 {
		b.Reasons = append(b.Reasons, "adequacy_mismatch")
	}
	inadequate := len(b.Reasons) > 0
	for _, flag := range flags {
		if flag != Unbacked && flag != SingleFile {
			b.Reasons = append(b.Reasons, "binding:"+string(flag))
		}
	}
	switch {
	case !claim.LoadBearing || len(b.Reasons) == 0:
		b.Risk = Low
	case inadequate && b.Strength <= rawText:
		b.Risk = High
	default:
		b.Risk = Medium
	}
	return b
}

func mismatches(kind warrant.Kind, strength Strength) []string {
	const note = "adequacy_mismatch: '%s' claim backed only by %s; %s"
	switch {
	case strength == unbacked:
	case kind == warrant.Behavior && strength < structural:
		return []string{fmt.Sprintf(note, kind, strength, "a C4 test would show what the code does")}
	case kind == warrant.Quantity && strength < rawText:
		return []string{fmt.Sprintf(note, kind, strength, "const, config-value, regex or a C5 form would pin the value")}
	}
	return []string{}
}

func (r *Repo) testFlaws(c warrant.Checker) []string {
	form, operand := formOf(c)
	_, node, named := strings.Cut(strings.TrimSpace(operand), "::")
	if form != pytestForm || !named {
		return nil
	}
	for _, file := range r.programPaths(c) {
		if flaw := pytestFlaw(r.source(path.Clean(file)), strings.Split(node, "::")); flaw != "" {
			return []string{fmt.Sprintf("c4_adequacy: %s %s, so it may pass whatever the code does", node, flaw)}
		}
	}
	return nil
}
