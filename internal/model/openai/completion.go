package openai

import (
	"encoding/json"
	"strings"

	"assay/internal/budget"
	"assay/internal/model"
	"assay/internal/model/wire"
)

type completion struct {
	Choices []struct {
		Message      reply
		FinishReason string `json:"finish_reason"`
	}
	// Usage is decoded apart, so that an odd count does not cost the answer.
	Usage       json.RawMessage
	Fingerprint string `json:"system_fingerprint"`
}

// stops includes the spellings of servers that stray from OpenAI's, or that give none.
var stops = map[string]model.Stop{
	"stop": model.Finished, "": model.Finished, "eos": model.Finished, "eos_token": model.Finished, "end_turn": model.Finished,
	"length": model.OutputLimit, "max_tokens": model.OutputLimit,
	"model_length":   model.WindowFull,
	"content_filter": model.Declined,
	"tool_calls":     model.WantsTools,
}

func (c completion) response(turns int) (model.Response, error) {
	if len(c.Choices) == 0 {
		return model.Response{}, wire.NotAnAnswer()
	}
	choice := c.Choices[0]
	resp := model.Response{
		Text:   string(choice.Message.Content),
		Stop:   stops[strings.ToLower(choice.FinishReason)],
		Used:   tokens(c.Usage),
		MayCut: c.Fingerprint == "fp_ollama",
	}
	resp.Calls, resp.Native = choice.Message.calls(turns)
	if choice.Message.Refusal != "" {
		resp.Stop = model.Declined
	}
	return resp, nil
}

func tokens(usage json.RawMessage) budget.Tokens {
	// Narrow, unsigned counts refuse negative and absurd values, and cannot overflow below.
	var u struct {
		Prompt     uint32  `json:"prompt_tokens"`
		Completion *uint32 `json:"completion_tokens"`
		Total      uint32  `json:"total_tokens"`
		Details    struct {
			Cached     uint32 `json:"cached_tokens"`
			CacheWrite uint32 `json:"cache_write_tokens"`
		} `json:"prompt_tokens_details"`
	}
	if json.Unmarshal(usage, &u) != nil || u.Completion == nil {
		return budget.Tokens{}
	}
	t := budget.Tokens{Input: int64(u.Prompt), CacheRead: int64(u.Details.Cached), CacheWrite: int64(u.Details.CacheWrite)}
	// Some gateways leave the cache out of prompt_tokens.
	if cached := t.CacheRead + t.CacheWrite; cached > t.Input {
		t.Input += cached
	}
	// Gemini counts thinking in the total alone.
	t.Output = max(int64(*u.Completion), int64(u.Total)-t.Input)
	return t
}
