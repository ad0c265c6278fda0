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
	{key: "mode", fallback: "deep", set: store(oneOf(Deep, Quick), func(h *Host) *Mode { return &h.Depth.Mode })},
	{key: "max_turns", fallback: "12", set: store(between(1, 100), func(h *Host) *int { return &h.Depth.MaxTurns })},
	{key: "tool_time", fallback: "6m", set: store(parseDuration, func(h *Host) *time.Duration { return &h.Depth.MaxTime })},
	{key: "escalation_model", set: store(asText, func(h *Host) *string { return &h.Depth.Stronger })},
	{key: "escalate_on", fallback: "cap, failure", set: store(parseTriggers, func(h *Host) *[]Trigger { return &h.Depth.EscalateOn })},
	{key: "second_opinion_model", set: store(asText, func(h *Host) *string { return &h.Depth.Second })},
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
