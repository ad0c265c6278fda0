package openai

import (
	"cmp"
	"encoding/json"
	"fmt"

	"assay/internal/model"
	"assay/internal/model/wire"
)

type tool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// reply is a model's message, both as it arrives and as it is sent back.
type reply struct {
	Role      string       `json:"role"`
	Content   wire.Content `json:"content,omitempty"`
	Refusal   string       `json:"refusal,omitempty"`
	ToolCalls []toolCall   `json:"tool_calls"`
	// Thinking is never read. It goes back under the name that it came by, as DeepSeek,
	// vLLM, OpenRouter and LiteLLM want while a model is calling tools.
	ReasoningContent *json.RawMessage `json:"reasoning_content,omitempty"`
	Reasoning        *json.RawMessage `json:"reasoning,omitempty"`
	ReasoningDetails *json.RawMessage `json:"reasoning_details,omitempty"`
	ThinkingBlocks   *json.RawMessage `json:"thinking_blocks,omitempty"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string         `json:"name"`
		Arguments wire.Arguments `json:"arguments"`
	} `json:"function"`
	// Extra holds the signature of Gemini's thinking.
	Extra *json.RawMessage `json:"extra_content,omitempty"`
}

// calls gives the calls in the reply that follows so many turns, and the message to send
// back. A server may leave an id out, or use one twice.
func (r reply) calls(turns int) ([]model.ToolCall, []json.RawMessage) {
	if len(r.ToolCalls) == 0 {
		return nil, nil
	}
	var calls []model.ToolCall
	taken := map[string]bool{"": true}
	for i := range r.ToolCalls {
		call := &r.ToolCalls[i]
		if taken[call.ID] {
			call.ID = fmt.Sprintf("assay_%d_%d", turns, i)
		}
		taken[call.ID] = true
		calls = append(calls, model.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments.String()})
		call.Type, call.Function.Arguments = cmp.Or(call.Type, "function"), wire.Arguments(call.Function.Arguments.Repeatable())
	}
	r.Role = "assistant"
	native, _ := json.Marshal(r) // It was just read as JSON.
	return calls, []json.RawMessage{native}
}
