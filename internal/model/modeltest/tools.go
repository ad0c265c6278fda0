package modeltest

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Tool is a tool that a request offers.
type Tool struct {
	Name, Description string
	Parameters        json.RawMessage
}

// ToolCall is a model's use of a tool. The server makes up an ID that is left empty.
// Anthropic cannot send arguments that are not JSON, and sends {} for them.
type ToolCall struct{ ID, Name, Arguments string }

// ToolResult is a call as the client repeated it, with the client's answer.
type ToolResult struct {
	ToolCall
	Text string
}

// Bytes is the size of the text that the model reads, a schema apart.
func (req Request) Bytes() int {
	n := len(req.System) + len(req.Prompt)
	for _, tool := range req.Tools {
		n += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	for _, result := range req.Results {
		n += len(result.Name) + len(result.Arguments) + len(result.Text)
	}
	return n
}

// afterThinking ends the ID of a call that came with thinking, so that the server can
// miss that thinking later without keeping any state.
const afterThinking = "_thought"

func (r Reply) identifiedCalls(turn int) []ToolCall {
	calls := slices.Clone(r.ToolCalls)
	for i := range calls {
		if calls[i].ID != "" {
			continue
		}
		calls[i].ID = fmt.Sprintf("call_%d_%d", turn, i)
		if r.Thinking != "" {
			calls[i].ID += afterThinking
		}
	}
	return calls
}

// sign binds thinking to its model and to what preceded it, as Anthropic does.
func (req *Request) sign(thinking string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q", req.Model, req.Tools, req.System, req.Prompt, thinking)))
}

func (req *Request) offer(tool Tool) error {
	var parameters struct{ Type string }
	switch {
	case !plainName.MatchString(tool.Name):
		return errors.New("tools: a name must be plain")
	case slices.ContainsFunc(req.Tools, func(t Tool) bool { return t.Name == tool.Name }):
		return errors.New("tools: names must be unique")
	case json.Unmarshal(tool.Parameters, &parameters) != nil || parameters.Type != "object":
		return errors.New("tools: parameters must describe an object")
	}
	req.Tools = append(req.Tools, tool)
	return nil
}

// checkChoice takes tool_choice as a string or as an object.
func checkChoice(choice json.RawMessage) error {
	if !slices.Contains([]string{"", `"auto"`, `{"type":"auto"}`}, string(choice)) {
		return errors.New("tool_choice: some models refuse to be forced, and some servers ignore it")
	}
	return nil
}

// history follows a conversation, and holds the calls that await their results.
type history struct {
	req  *Request
	open []ToolCall
}

func (h *history) replied(calls []ToolCall, thought bool) error {
	if err := h.settled(); err != nil {
		return err
	}
	if len(calls) == 0 || len(h.req.Tools) == 0 {
		return errors.New("an earlier reply needs its calls, and the tools that it called")
	}
	for _, call := range calls {
		switch {
		case call.ID == "" || slices.ContainsFunc(h.open, func(c ToolCall) bool { return c.ID == call.ID }):
			return errors.New("each call needs an id of its own")
		case !json.Valid([]byte(call.Arguments)):
			return errors.New("an earlier call's arguments are not JSON")
		case strings.HasSuffix(call.ID, afterThinking) && !thought:
			return errors.New("a call must come back with the thinking that preceded it")
		}
		h.open = append(h.open, call)
	}
	h.req.Turn++
	return nil
}

func (h *history) answered(id, text string) error {
	i := slices.IndexFunc(h.open, func(c ToolCall) bool { return c.ID == id })
	if i < 0 {
		return fmt.Errorf("no call awaits the result %q", id)
	}
	h.req.Results = append(h.req.Results, ToolResult{h.open[i], text})
	h.open = slices.Delete(h.open, i, i+1)
	return nil
}

func (h *history) said(text string) error {
	h.req.Prompt += text
	return h.settled()
}

func (h *history) settled() error {
	if len(h.open) > 0 {
		return fmt.Errorf("the call %q has no result", h.open[0].ID)
	}
	return nil
}
