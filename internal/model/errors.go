package model

import (
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Excess says what did not fit.
type Excess int

// The ways in which a request can be too long.
const (
	// Overflow is a request that the server said does not fit its window.
	Overflow Excess = iota
	// PromptCut is a prompt that the server shortened without saying so.
	PromptCut
	// AnswerCut is an answer that stopped at the output limit.
	AnswerCut
)

// TooLongError means that the request must be made smaller before it can succeed.
type TooLongError struct {
	Excess Excess
	// Window is the model's context in tokens, and 0 when it is unknown.
	Window int64
}

func (e *TooLongError) Error() string {
	window := "context window"
	if e.Window > 0 {
		window = fmt.Sprintf("context window of %d tokens", e.Window)
	}
	switch e.Excess {
	case AnswerCut:
		return "the answer was cut off at the output limit: raise ASSAY_MAX_OUTPUT_TOKENS"
	case PromptCut:
		return "the server silently cut the prompt to fit its " + window +
			": enlarge the window (Ollama: OLLAMA_CONTEXT_LENGTH) and set ASSAY_CONTEXT_TOKENS to match"
	default:
		return "the prompt and its answer do not fit the model's " + window +
			": lower ASSAY_CONTEXT_TOKENS or ASSAY_MAX_OUTPUT_TOKENS"
	}
}

// Kind says what is worth trying after a failure.
type Kind int

// The kinds of failure.
const (
	// Rejected concerns this request alone: try the next route.
	Rejected Kind = iota
	// Transient may pass: wait, then try again.
	Transient
	// Unreachable is transient until the retries run out, and then permanent.
	Unreachable
	// Permanent would meet every request on this route.
	Permanent
	// unusable is a bad answer: ask again at once.
	unusable
)

// Failure is an attempt that gave no usable answer.
type Failure struct {
	Kind Kind
	// Message gives the cause and the remedy in Assay's own words, fit to publish.
	Message string
	// Detail is someone else's text. It is for the log alone.
	Detail string
	// Free is set when the provider clearly did no work that it could bill.
	Free bool
	// NoTools is set when the server or the model takes no tools at all.
	NoTools bool
	// RetryAfter is the wait that the provider asked for.
	RetryAfter time.Duration
	// TooLong is set when only a smaller request can succeed.
	TooLong *TooLongError
}

func (f *Failure) Error() string { return f.Message }

const (
	mostDetailRunes = 300
	// mostNoteBytes bounds what noteOn gives.
	mostNoteBytes = mostDetailRunes*utf8.UTFMax + 128
)

// noteOn tells a model why its answer was unusable.
func (c *Client) noteOn(f *Failure) string {
	return "\n\nYour last answer could not be used: " + c.brief(f.Detail) + ". Answer again, in the form that was asked for."
}

// brief makes someone else's text one short, printable line. It masks before it
// shortens, since half a secret would no longer be recognised.
func (c *Client) brief(text string) string {
	words := strings.FieldsFunc(c.opts.Mask(text), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	runes := []rune(strings.Join(words, " "))
	if len(runes) > mostDetailRunes {
		return string(runes[:mostDetailRunes]) + "…"
	}
	return string(runes)
}
