// Package model asks a language model for an answer within a budget, with a time
// limit, bounded retries and fallbacks, and runs the tools that the model calls on the
// way. Its subpackages speak the providers' APIs.
package model

import (
	"context"
	"encoding/json"
	"time"

	"assay/internal/budget"
)

// Request is one question.
type Request struct {
	// System is the prefix that calls share, and that providers may cache.
	System string
	Prompt string
	// Schema is the shape of the answer. The zero value asks for plain text.
	Schema Schema
	// MaxOutputTokens bounds the answer, thinking included.
	MaxOutputTokens int64

	// Toolbox may be nil, for a single pass.
	Toolbox Toolbox
	// MaxTurns bounds the model's replies, the answer included. Under 2, no tools are offered.
	MaxTurns int
	// MaxTime is how long after the first turn began the model must answer. Zero sets no bound.
	MaxTime time.Duration
	// Window is the model's context in tokens. Zero sets no bound.
	Window int64

	tools []Tool
	turns []Turn
}

// Schema is a JSON Schema fit for strict mode: an object at the root, every property
// required, and no additional properties.
type Schema struct {
	Name string
	JSON json.RawMessage
}

// SchemaInWords returns the request for a server that cannot enforce a schema: the
// schema moves to the end of the system prompt.
func (r Request) SchemaInWords() Request {
	if len(r.Schema.JSON) > 0 {
		r.System += "\n\nAnswer with one JSON object that fits this JSON Schema:\n" + string(r.Schema.JSON)
		r.Schema = Schema{}
	}
	return r
}

// Provider speaks one API to one model. It is safe for concurrent use.
type Provider interface {
	// Complete makes at most one request that can be billed. Its errors are *Failure.
	Complete(ctx context.Context, req Request) (Response, error)
}

// Response is what a model sent back.
type Response struct {
	// Text may still hold inline thinking.
	Text string
	Stop Stop
	// Calls are the tools that the model wants run. Native is then its reply in the API's
	// own form, thinking included, for a later Turn.
	Calls  []ToolCall
	Native []json.RawMessage
	// Used is the zero value when the server reported no usage.
	Used budget.Tokens
	// MayCut is set when the server is known to shorten prompts without saying so.
	MayCut bool
}

// Stop says why a model stopped writing.
type Stop int

// Only a Finished answer is used.
const (
	Interrupted Stop = iota
	Finished
	OutputLimit
	WindowFull
	Declined
	WantsTools
)

// Route is one model that a client may ask.
type Route struct {
	Name     string
	Provider Provider
	// Price is nil when the host gave none.
	Price *budget.Price
}
