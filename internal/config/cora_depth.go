package config

import (
	"cmp"
	"strconv"
	"strings"
)

const (
	coraTurns       = "MAX_TOOL_ITERATIONS"
	coraEscalates   = "AGENT_REVIEW_T1_CONTINUATION"
	coraSkipsFirst  = "AGENT_REVIEW_SKIP_T0"
	coraNeedsTool   = "CORA_REQUIRE_INITIAL_TOOL_CALL"
	coraTriggers    = "CORA_ESCALATION_TRIGGERS"
	coraStronger    = "T1_MODEL"
	coraAsksSecond  = "AGENT_REVIEW_T2_DISAGREEMENT"
	coraSecondModel = "AGENT_REVIEW_T2_MODEL"
)

var coraDepthVariables = []string{coraTurns, coraEscalates, coraSkipsFirst, coraNeedsTool, coraTriggers, coraStronger, coraAsksSecond, coraSecondModel}

var coraTriggerNames = strings.NewReplacer("wall_hit", string(OnCap), "low_confidence", string(OnFailure), "no_tool_use", string(OnNoTools))

// readCoraDepth translates cora's tiers. As in cora, a switch is on only when it says true.
func (h *Host) readCoraDepth(env Env) {
	on := func(name string) bool { return strings.EqualFold(env[name], "true") }
	if turns, err := strconv.Atoi(env[coraTurns]); err == nil && turns <= 0 {
		h.values["mode"] = value{string(Quick), coraTurns}
	} else if env[coraTurns] != "" {
		h.values["max_turns"] = value{env[coraTurns], coraTurns}
	}

	stronger := value{cmp.Or(env[coraStronger], "core"), coraStronger}
	var triggers []string
	if on(coraEscalates) {
		triggers = append(triggers, coraTriggerNames.Replace(strings.ToLower(cmp.Or(env[coraTriggers], "wall_hit"))))
	}
	if on(coraNeedsTool) {
		triggers = append(triggers, string(OnNoTools))
	}
	switch {
	case on(coraSkipsFirst) && h.values["mode"].text != string(Quick):
		h.values["model"] = stronger
	case len(triggers) > 0:
		h.values["escalation_model"], h.values["escalate_on"] = stronger, value{strings.Join(triggers, ", "), coraTriggers}
	}
	if on(coraAsksSecond) {
		h.values["second_opinion_model"] = value{cmp.Or(env[coraSecondModel], "alt-reviewer"), coraSecondModel}
	}
}
