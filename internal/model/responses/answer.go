package responses

import (
	"encoding/json"

	"assay/internal/budget"
	"assay/internal/model"
	"assay/internal/model/wire"
)

type answer struct {
	Output     []json.RawMessage
	Status     string
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	// Usage is decoded apart, so that an odd count does not cost the answer.
	Usage json.RawMessage
}

// item is a message, a call, or reasoning, which is passed back but never read.
type item struct {
	Type string
	// Phase is "commentary" for what a model says on its way to the answer.
	Phase     string
	Content   []struct{ Type, Text string }
	ID        string
	CallID    string `json:"call_id"`
	Name      string
	Arguments wire.Arguments
}

type functionCall struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

var incomplete = map[string]model.Stop{"max_output_tokens": model.OutputLimit, "content_filter": model.Declined}

func (a answer) response() (model.Response, error) {
	if a.Output == nil {
		return model.Response{}, wire.NotAnAnswer()
	}
	resp := model.Response{Stop: incomplete[a.Incomplete.Reason], Used: tokens(a.Usage)}
	if a.Status == "completed" {
		resp.Stop = model.Finished
	}
	for _, raw := range a.Output {
		var it item
		if json.Unmarshal(raw, &it) != nil {
			return model.Response{}, wire.NotAnAnswer()
		}
		if it.Type == "function_call" {
			resp.Calls = append(resp.Calls, model.ToolCall{ID: it.CallID, Name: it.Name, Arguments: it.Arguments.String()})
			if repeatable := it.Arguments.Repeatable(); repeatable != string(it.Arguments) {
				raw, _ = json.Marshal(functionCall{it.Type, it.ID, it.CallID, it.Name, repeatable}) // Strings always encode.
			}
		}
		for _, part := range it.Content {
			if part.Type == "refusal" {
				resp.Stop = model.Declined
			} else if part.Type == "output_text" && it.Type == "message" && it.Phase != "commentary" {
				resp.Text += part.Text
			}
		}
		resp.Native = append(resp.Native, raw)
	}
	return resp, nil
}

func tokens(usage json.RawMessage) budget.Tokens {
	// Narrow, unsigned counts refuse negative and absurd values.
	var u struct {
		Input   uint32  `json:"input_tokens"`
		Output  *uint32 `json:"output_tokens"`
		Details struct {
			Cached     uint32 `json:"cached_tokens"`
			CacheWrite uint32 `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
	}
	if json.Unmarshal(usage, &u) != nil || u.Output == nil {
		return budget.Tokens{}
	}
	return budget.Tokens{Input: int64(u.Input), CacheRead: int64(u.Details.Cached), CacheWrite: int64(u.Details.CacheWrite), Output: int64(*u.Output)}
}
