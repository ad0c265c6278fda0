package anthropic

import (
	"encoding/json"
	"strings"

	"assay/internal/budget"
	"assay/internal/model"
	"assay/internal/model/wire"
)

type answer struct {
	Content    []json.RawMessage
	StopReason string `json:"stop_reason"`
	// Usage is decoded apart, so that an odd count does not cost the answer.
	Usage json.RawMessage
}

var stops = map[string]model.Stop{
	"end_turn":                      model.Finished,
	"stop_sequence":                 model.Finished,
	"max_tokens":                    model.OutputLimit,
	"model_context_window_exceeded": model.WindowFull,
	"refusal":                       model.Declined,
	"tool_use":                      model.WantsTools,
}

func (a answer) response() (model.Response, error) {
	if a.Content == nil {
		return model.Response{}, wire.NotAnAnswer()
	}
	resp := model.Response{Stop: stops[a.StopReason], Used: tokens(a.Usage)}
	for _, raw := range a.Content {
		var b struct {
			Type, Text, ID, Name string
			Input                wire.Arguments
		}
		if json.Unmarshal(raw, &b) != nil {
			return model.Response{}, wire.NotAnAnswer()
		}
		switch b.Type {
		case "tool_use":
			resp.Calls = append(resp.Calls, model.ToolCall{ID: b.ID, Name: b.Name, Arguments: b.Input.String()})
		case "text":
			resp.Text += b.Text
		}
		// The API may send a blank text block, but takes none.
		if b.Type != "text" || strings.TrimSpace(b.Text) != "" {
			resp.Native = append(resp.Native, raw)
		}
	}
	return resp, nil
}

func tokens(usage json.RawMessage) budget.Tokens {
	// Narrow, unsigned counts refuse negative and absurd values, and cannot overflow below.
	var u struct {
		Uncached   uint32  `json:"input_tokens"`
		CacheRead  uint32  `json:"cache_read_input_tokens"`
		CacheWrite uint32  `json:"cache_creation_input_tokens"`
		Output     *uint32 `json:"output_tokens"`
	}
	if json.Unmarshal(usage, &u) != nil || u.Output == nil {
		return budget.Tokens{}
	}
	t := budget.Tokens{CacheRead: int64(u.CacheRead), CacheWrite: int64(u.CacheWrite), Output: int64(*u.Output)}
	t.Input = int64(u.Uncached) + t.CacheRead + t.CacheWrite
	return t
}
