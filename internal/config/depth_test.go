package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestCorasTiers(t *testing.T) {
	for entries, want := range map[string]string{
		"":                      "review {deep 12 6m0s  [cap failure] }",
		"MAX_TOOL_ITERATIONS=0": "review {quick 12 6m0s  [cap failure] }",
		"MAX_TOOL_ITERATIONS=5 T0_WALL_TIME_S=60 T1_MODEL=big": "review {deep 5 1m0s  [cap failure] }",
		"AGENT_REVIEW_T1_CONTINUATION=True":                    "review {deep 12 6m0s core [cap] }",
		"AGENT_REVIEW_T1_CONTINUATION=true CORA_ESCALATION_TRIGGERS=blocker,low_confidence CORA_REQUIRE_INITIAL_TOOL_CALL=true": "review {deep 12 6m0s core [blocker failure no-tools] }",
		"AGENT_REVIEW_SKIP_T0=true T1_MODEL=big AGENT_REVIEW_T2_DISAGREEMENT=true":                                              "big {deep 12 6m0s  [cap failure] alt-reviewer}",
	} {
		h := loadCIHost(t, append(strings.Fields(entries), "LLM_GATEWAY_KEY=the-gateways-key")...)
		if got := fmt.Sprint(h.Model.Name, " ", h.Depth); got != want || len(h.Warnings) > 0 {
			t.Errorf("%s: got %q, %q", entries, got, h.Warnings)
		}
	}
}
