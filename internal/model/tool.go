package model

import (
	"context"
	"encoding/json"
)

// Toolbox is what a model may call while it works on an answer. It is safe for
// concurrent use.
type Toolbox interface {
	// Tools gives the same list each time, so that providers can cache it.
	Tools() []Tool
	// Call gives the result, or what went wrong, as text for the model. It returns soon
	// after ctx ends. The caller delimits the text, and shortens it if it must.
	Call(ctx context.Context, call ToolCall) string
}

// Tool describes a tool to a model.
type Tool struct {
	// Name is at most 64 letters, digits, underscores and hyphens.
	Name, Description string
	// Parameters is a JSON Schema with an object at its root.
	Parameters json.RawMessage
}

// ToolCall is a model's use of a tool. The name may be unknown, and the arguments may
// be invalid JSON.
type ToolCall struct{ ID, Name, Arguments string }

// Turn is a reply that called tools, and what they gave.
type Turn struct {
	// Reply is the Native of the provider's Response.
	Reply []json.RawMessage
	// Results has one for each call, in order.
	Results []ToolResult
	// read and written are the reply's input and output tokens. Without a count, they are
	// zero and the output limit.
	read, written int64
}

// ToolResult answers a call.
type ToolResult struct{ CallID, Text string }

// Tools are what a provider must offer in this turn.
func (r Request) Tools() []Tool { return r.tools }

// Turns follow the prompt. There are none without Tools.
func (r Request) Turns() []Turn { return r.turns }

// Stats says how a call's last conversation went.
type Stats struct {
	// Turns counts the model's replies, and ToolCalls the calls that were run.
	Turns, ToolCalls int
	// Capped is set when turns, time, the window or the budget ran out, so that the model
	// had to answer without tools.
	Capped bool
	// ToolsRefused is set when the server or the model takes no tools, and so answered
	// from the prompt alone.
	ToolsRefused bool
}

// Stats may be read once Finish has returned.
func (call *Call) Stats() Stats { return call.stats }
