package config

import "time"

// Mode says how far a review looks.
type Mode string

// The modes.
const (
	Deep  Mode = "deep"
	Quick Mode = "quick"
)

// Trigger is a reason to have a stronger model read a part again.
type Trigger string

// The triggers.
const (
	// OnCap follows a call that ran out of turns or time, and OnNoTools one that used no tool.
	OnCap     Trigger = "cap"
	OnNoTools Trigger = "no-tools"
	OnBlocker Trigger = "blocker"
	// OnFailure follows a call that gave no usable answer.
	OnFailure Trigger = "failure"
)

// Depth is what a deep review may use. The models are on the same server as the first.
type Depth struct {
	Mode     Mode
	MaxTurns int
	MaxTime  time.Duration

	Stronger   string
	EscalateOn []Trigger
	Second     string
}

var depthSettings = []setting{
	{
		key: "mode", fallback: "deep", set: store(oneOf(Deep, Quick), func(h *Host) *Mode { return &h.Depth.Mode }),
		meaning: "`deep`, or `quick` for one pass with no tools.",
	},
	{
		key: "max_turns", fallback: "12", set: store(between(1, 100), func(h *Host) *int { return &h.Depth.MaxTurns }),
		meaning: "The most turns of one conversation with tools.",
	},
	{
		key: "tool_time", fallback: "6m", set: store(parseDuration, func(h *Host) *time.Duration { return &h.Depth.MaxTime }),
		meaning: "How long one conversation may go on using tools.",
	},
	{
		key: "escalation_model", set: store(asText, func(h *Host) *string { return &h.Depth.Stronger }),
		meaning: "A stronger model, on the same server, that reads a part again.",
	},
	{
		key: "escalate_on", fallback: "cap, failure", set: store(parseTriggers, func(h *Host) *[]Trigger { return &h.Depth.EscalateOn }),
		meaning: "When the stronger model reads: `cap` (turns or time ran out), `failure`, `blocker` or `no-tools`.",
	},
	{
		key: "second_opinion_model", set: store(asText, func(h *Host) *string { return &h.Depth.Second }),
		meaning: "A model that reads the whole change too.",
	},
}

func parseTriggers(text string) (triggers []Trigger, _ error) {
	for _, word := range parseList(text) {
		trigger, err := OneOf(word, OnCap, OnFailure, OnBlocker, OnNoTools)
		if err != nil {
			return nil, err
		}
		triggers = append(triggers, trigger)
	}
	return triggers, nil
}

// modelNames lists every model that a run may ask.
func (h Host) modelNames() []string {
	names := h.Model.Names()
	for _, name := range []string{h.Model.Weak, h.Depth.Stronger, h.Depth.Second} {
		if name != "" {
			names = append(names, name)
		}
	}
	return names
}
