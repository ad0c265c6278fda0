package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
)

type chatMessage struct {
	Role, Content string
	Thinking      string `json:"reasoning_content"`
	ToolCallID    string `json:"tool_call_id"`
	ToolCalls     []struct {
		ID, Type string
		Function struct{ Name, Arguments string }
		// Extra holds Gemini's signature.
		Extra json.RawMessage `json:"extra_content"`
	} `json:"tool_calls"`
}

func (req *Request) readChat(body []byte) error {
	var chat struct {
		Model    string
		Messages []chatMessage
		Tools    []struct {
			Type     string
			Function Tool
		}
		ToolChoice          json.RawMessage `json:"tool_choice"`
		MaxTokens           *int64          `json:"max_tokens"`
		MaxCompletionTokens *int64          `json:"max_completion_tokens"`
		Temperature         *float64
		ReasoningEffort     string `json:"reasoning_effort"`
		ResponseFormat      *struct {
			Type       string
			JSONSchema namedSchema `json:"json_schema"`
		} `json:"response_format"`
	}
	if err := cmp.Or(decodeStrictly(body, &chat), checkChoice(chat.ToolChoice)); err != nil {
		return err
	}
	req.Model, req.Temperature, req.ReasoningEffort = chat.Model, chat.Temperature, chat.ReasoningEffort
	switch {
	case chat.MaxTokens != nil && chat.MaxCompletionTokens != nil:
		return errors.New("max_tokens and max_completion_tokens cannot both be set")
	case chat.MaxTokens != nil:
		req.LimitField, req.Limit = "max_tokens", *chat.MaxTokens
	case chat.MaxCompletionTokens != nil:
		req.LimitField, req.Limit = "max_completion_tokens", *chat.MaxCompletionTokens
	}
	for _, tool := range chat.Tools {
		if err := cmp.Or(isFunction(tool.Type), req.offer(tool.Function)); err != nil {
			return err
		}
	}
	h := history{req: req}
	for _, m := range chat.Messages {
		if err := h.readChatMessage(m); err != nil {
			return err
		}
	}
	if err := h.settled(); err != nil || chat.ResponseFormat == nil {
		return err
	}
	return req.readNamedSchema(chat.ResponseFormat.Type, chat.ResponseFormat.JSONSchema)
}

func isFunction(kind string) error {
	if kind != "function" {
		return fmt.Errorf("unexpected type %q", kind)
	}
	return nil
}

func (h *history) readChatMessage(m chatMessage) error {
	switch m.Role {
	case "system":
		h.req.System += m.Content
		return nil
	case "user":
		return h.said(m.Content)
	case "tool":
		return h.answered(m.ToolCallID, m.Content)
	case "assistant":
		var calls []ToolCall
		for _, call := range m.ToolCalls {
			if err := isFunction(call.Type); err != nil {
				return err
			}
			calls = append(calls, ToolCall{call.ID, call.Function.Name, call.Function.Arguments})
		}
		return h.replied(calls, m.Thinking != "")
	default:
		return fmt.Errorf("unexpected role %q", m.Role)
	}
}

func (r Reply) completion(req Request, used Usage) object {
	message := object{"role": "assistant", "content": nil, "refusal": nil}
	if r.Text != "" {
		message["content"] = r.Text
	}
	if r.Thinking != "" {
		message["reasoning_content"] = r.Thinking
	}
	finish := "stop"
	var calls []object
	for _, call := range r.ToolCalls {
		calls = append(calls, object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": call.Arguments}})
		message["tool_calls"], finish = calls, "tool_calls"
	}
	body := object{
		"id": "chatcmpl-1", "object": "chat.completion", "model": req.Model,
		"choices": []object{{"index": 0, "message": message, "finish_reason": cmp.Or(r.Finish, finish)}},
		"usage": object{
			"prompt_tokens": used.Input, "completion_tokens": used.Output, "total_tokens": used.Input + used.Output,
			"prompt_tokens_details": object{"cached_tokens": used.CacheRead, "cache_write_tokens": used.CacheWrite},
		},
	}
	if r.CutAt > 0 {
		body["system_fingerprint"] = "fp_ollama"
	}
	return body
}
