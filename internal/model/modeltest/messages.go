package modeltest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

const mostBreakpoints = 4

type cacheMark struct {
	CacheControl *struct{ Type string } `json:"cache_control"`
}

// marked counts a breakpoint, if m is one.
func (req *Request) marked(m cacheMark) bool {
	if m.CacheControl == nil || m.CacheControl.Type != "ephemeral" {
		return false
	}
	req.Breakpoints++
	return true
}

type block struct {
	Type, Text, Thinking, Signature string
	ID, Name                        string
	Input                           json.RawMessage
	ToolUseID                       string `json:"tool_use_id"`
	Content                         string
	cacheMark
}

// blocks is content, for which a string may stand.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return decodeStrictly(data, (*[]block)(b))
	}
	*b = blocks{{Type: "text"}}
	return json.Unmarshal(data, &(*b)[0].Text)
}

type blockMessage struct {
	Role    string
	Content blocks
}

func (req *Request) readMessages(body []byte) error {
	var messages struct {
		Model     string
		MaxTokens int64 `json:"max_tokens"`
		System    blocks
		Messages  []blockMessage
		Tools     []struct {
			Name, Description string
			InputSchema       json.RawMessage `json:"input_schema"`
			cacheMark
		}
		ToolChoice   json.RawMessage `json:"tool_choice"`
		Temperature  *float64
		OutputConfig *struct {
			Format struct {
				Type   string
				Schema json.RawMessage
			}
		} `json:"output_config"`
	}
	if err := cmp.Or(decodeStrictly(body, &messages), checkChoice(messages.ToolChoice)); err != nil {
		return err
	}
	req.Model, req.Temperature = messages.Model, messages.Temperature
	req.LimitField, req.Limit = "max_tokens", messages.MaxTokens
	switch version := req.Header.Get("Anthropic-Version"); {
	case version != "2023-06-01" && version != "2026-10-21":
		return errors.New("anthropic-version: a known version is required")
	case version != "2023-06-01" && req.Temperature != nil:
		return errors.New("temperature: not in this version")
	}
	for _, tool := range messages.Tools {
		req.marked(tool.cacheMark)
		if err := req.offer(Tool{tool.Name, tool.Description, tool.InputSchema}); err != nil {
			return err
		}
	}
	for _, b := range messages.System {
		if b.Type != "text" || b.Text == "" {
			return errors.New("system: blocks must be text, and not empty")
		}
		req.System += b.Text
		req.Cached = req.marked(b.cacheMark)
	}
	if err := req.readBlockMessages(messages.Messages); err != nil || messages.OutputConfig == nil {
		return err
	}
	return req.readSchema(messages.OutputConfig.Format.Type, messages.OutputConfig.Format.Schema)
}

func (req *Request) readBlockMessages(messages []blockMessage) error {
	h := history{req: req}
	for _, m := range messages {
		err := fmt.Errorf("unexpected role %q", m.Role)
		switch m.Role {
		case "user":
			err = h.readUserBlocks(m.Content)
		case "assistant":
			err = h.readAssistantBlocks(m.Content)
		}
		if err != nil {
			return err
		}
	}
	if req.Breakpoints > mostBreakpoints {
		return fmt.Errorf("at most %d blocks may have cache_control", mostBreakpoints)
	}
	return h.settled()
}

// readUserBlocks wants every result in this one message, ahead of any text.
func (h *history) readUserBlocks(content blocks) error {
	for _, b := range content {
		h.req.marked(b.cacheMark)
		err := fmt.Errorf("unexpected block %q", b.Type)
		switch b.Type {
		case "text":
			err = h.said(b.Text)
		case "tool_result":
			err = h.answered(b.ToolUseID, b.Content)
		}
		if err != nil {
			return err
		}
	}
	return h.settled()
}

func (h *history) readAssistantBlocks(content blocks) error {
	var calls []ToolCall
	for _, b := range content {
		h.req.marked(b.cacheMark)
		switch {
		case b.Type == "thinking" && b.Signature != h.req.sign(b.Thinking):
			return errors.New("invalid signature in a thinking block")
		case b.Type == "text" && strings.TrimSpace(b.Text) == "":
			return errors.New("text blocks must not be empty")
		case b.Type == "tool_use":
			calls = append(calls, ToolCall{b.ID, b.Name, string(b.Input)})
		}
	}
	return h.replied(calls, len(content) > 0 && content[0].Type == "thinking")
}

var stopReasons = map[string]string{"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}

func (r Reply) message(req Request, used Usage) object {
	content := []object{}
	if r.Thinking != "" {
		content = append(content, object{"type": "thinking", "thinking": r.Thinking, "signature": req.sign(r.Thinking)})
	}
	if r.Text != "" {
		content = append(content, object{"type": "text", "text": r.Text})
	}
	stop := "end_turn"
	for _, call := range r.ToolCalls {
		input := json.RawMessage(call.Arguments)
		if !json.Valid(input) {
			input = json.RawMessage("{}")
		}
		content, stop = append(content, object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": input}), "tool_use"
	}
	return object{
		"id": "msg_1", "type": "message", "role": "assistant", "model": req.Model,
		"content": content, "stop_reason": cmp.Or(stopReasons[r.Finish], r.Finish, stop),
		"usage": object{
			"input_tokens": used.Input - used.CacheRead - used.CacheWrite, "output_tokens": used.Output,
			"cache_read_input_tokens": used.CacheRead, "cache_creation_input_tokens": used.CacheWrite,
		},
	}
}
