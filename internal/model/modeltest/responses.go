package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

type item struct {
	Type, ID, Status, Role string
	Content, Summary       json.RawMessage
	Encrypted              string `json:"encrypted_content"`
	CallID                 string `json:"call_id"`
	Name, Arguments        string
	Output                 string
}

func (req *Request) readResponses(body []byte) error {
	var create struct {
		Model, Instructions string
		Input               []item
		Store               *bool
		Include             []string
		Tools               []struct {
			Type   string
			Strict *bool
			Tool
		}
		ToolChoice      json.RawMessage `json:"tool_choice"`
		MaxOutputTokens int64           `json:"max_output_tokens"`
		Temperature     *float64
		Reasoning       struct{ Effort string }
		Text            *struct {
			Format struct {
				Type string
				namedSchema
			}
		}
	}
	if err := cmp.Or(decodeStrictly(body, &create), checkChoice(create.ToolChoice)); err != nil {
		return err
	}
	req.Model, req.System, req.Temperature, req.ReasoningEffort = create.Model, create.Instructions, create.Temperature, create.Reasoning.Effort
	req.LimitField, req.Limit = "max_output_tokens", create.MaxOutputTokens
	req.EncryptsReasoning = slices.Contains(create.Include, "reasoning.encrypted_content")
	if create.Store == nil || *create.Store {
		return errors.New("store must be false, or the service keeps the code")
	}
	for _, tool := range create.Tools {
		if tool.Strict == nil {
			return errors.New("tools: without strict, the service makes every parameter required")
		}
		if err := cmp.Or(isFunction(tool.Type), req.offer(tool.Tool)); err != nil {
			return err
		}
	}
	if err := req.readItems(create.Input); err != nil || create.Text == nil {
		return err
	}
	return req.readNamedSchema(create.Text.Format.Type, create.Text.Format.namedSchema)
}

// readItems takes a run of the model's own items as one reply.
func (req *Request) readItems(items []item) error {
	h := history{req: req}
	var calls []ToolCall
	thought := false
	for i, it := range items {
		var err error
		switch {
		case it.Role == "user":
			var text string
			err = cmp.Or(json.Unmarshal(it.Content, &text), h.said(text))
		case it.Type == "function_call_output":
			err = h.answered(it.CallID, it.Output)
		case it.Type == "reasoning" && it.Encrypted != req.sign(it.ID):
			err = fmt.Errorf("the item %q was not stored, and its encrypted content is missing or wrong", it.ID)
		case it.Type == "reasoning":
			thought = true
		case it.Type == "function_call":
			calls = append(calls, ToolCall{it.CallID, it.Name, it.Arguments})
			if i+1 == len(items) || items[i+1].Type != it.Type {
				err = h.replied(calls, thought)
				calls, thought = nil, false
			}
		case it.Role != "assistant":
			err = fmt.Errorf("unexpected item %q", it.Type)
		}
		if err != nil {
			return err
		}
	}
	return h.settled()
}

func (r Reply) response(req Request, used Usage) object {
	output := []object{}
	if r.Thinking != "" {
		id := fmt.Sprint("rs_", req.Turn)
		reasoning := object{"type": "reasoning", "id": id, "summary": []object{{"type": "summary_text", "text": r.Thinking}}}
		if req.EncryptsReasoning {
			reasoning["encrypted_content"] = req.sign(id)
		}
		output = append(output, reasoning)
	}
	if r.Text != "" {
		output = append(output, object{
			"type": "message", "id": "msg_1", "role": "assistant", "status": "completed",
			"content": []object{{"type": "output_text", "text": r.Text, "annotations": []object{}}},
		})
	}
	for _, call := range r.ToolCalls {
		output = append(output, object{
			"type": "function_call", "id": "fc_" + call.ID, "status": "completed",
			"call_id": call.ID, "name": call.Name, "arguments": call.Arguments,
		})
	}
	body := object{
		"id": "resp_1", "object": "response", "model": req.Model, "output": output,
		"status": "completed", "error": nil, "incomplete_details": nil,
		"usage": object{
			"input_tokens": used.Input, "output_tokens": used.Output, "total_tokens": used.Input + used.Output,
			"input_tokens_details": object{"cached_tokens": used.CacheRead, "cache_write_tokens": used.CacheWrite},
		},
	}
	if reason := cmp.Or(r.Finish, "stop"); reason != "stop" {
		if reason == "length" {
			reason = "max_output_tokens"
		}
		body["status"], body["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	return body
}
