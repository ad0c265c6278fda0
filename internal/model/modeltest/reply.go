package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"time"
)

// Reply says how the server answers, in whichever API it was asked.
type Reply struct {
	// Text is the answer. Thinking goes where the API keeps it apart from the answer.
	Text, Thinking string
	// ToolCalls are sent whether or not tools were offered.
	ToolCalls []ToolCall
	// Finish is the reason for stopping. "stop", the default, "length" and
	// "content_filter" are translated for each API; any other is sent as it is.
	Finish string

	// Usage replaces the counts, which by default are a token for every four bytes.
	Usage   *Usage
	NoUsage bool
	// CutAt acts as Ollama with a window of that many tokens: it answers a longer
	// prompt all the same, and counts only a window's worth. With CutToHalf it counts
	// half of that and two more, as newer versions do.
	CutAt     int64
	CutToHalf bool
	// Window refuses a prompt of more tokens than that, as an overflow.
	Window int64

	// Status is an HTTP error, with Error as its message and Code as its type.
	Status      int
	Error, Code string
	Header      http.Header
	// Body is sent in place of the API's own JSON.
	Body string

	Delay time.Duration
	// Hang never answers. Drop closes the connection without an answer.
	Hang, Drop bool
}

// Usage is the counts to report. Input includes CacheRead and CacheWrite.
type Usage struct{ Input, Output, CacheRead, CacheWrite int64 }

type object = map[string]any

func (r Reply) write(w http.ResponseWriter, req Request) {
	if r.Drop {
		panic(http.ErrAbortHandler)
	}
	r.ToolCalls = r.identifiedCalls(req.Turn)
	written := len(r.Text) + len(r.Thinking)
	for _, call := range r.ToolCalls {
		written += len(call.Name) + len(call.Arguments)
	}
	used := Usage{Input: int64(req.Bytes())/4 + 8, Output: int64(written)/4 + 1}
	if r.Window > 0 && used.Input > r.Window {
		r = overflow(req.API, used.Input, r.Window)
	}
	if r.CutAt > 0 && used.Input > r.CutAt {
		used.Input = r.CutAt
		if r.CutToHalf {
			used.Input = r.CutAt/2 + 2
		}
	}
	if r.Usage != nil {
		used = *r.Usage
	}

	w.Header().Set("Content-Type", "application/json")
	maps.Copy(w.Header(), r.Header)
	w.WriteHeader(cmp.Or(r.Status, http.StatusOK))
	var body object
	switch {
	case r.Body != "":
		_, _ = io.WriteString(w, r.Body)
		return
	case r.Status != 0:
		body = r.failure(req.API)
	case req.API == Anthropic:
		body = r.message(req, used)
	case req.API == Responses:
		body = r.response(req, used)
	default:
		body = r.completion(req, used)
	}
	if r.NoUsage {
		delete(body, "usage")
	}
	// A client that has gone away is no fault of the server's.
	_ = json.NewEncoder(w).Encode(body)
}

func overflow(api API, tokens, window int64) Reply {
	if api == Anthropic {
		return Reply{Status: http.StatusBadRequest, Error: fmt.Sprintf("prompt is too long: %d tokens > %d maximum", tokens, window)}
	}
	return Reply{
		Status: http.StatusBadRequest,
		Code:   "context_length_exceeded",
		Error:  fmt.Sprintf("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", window, tokens),
	}
}

func (r Reply) failure(api API) object {
	problem := object{"type": cmp.Or(r.Code, "invalid_request_error"), "message": cmp.Or(r.Error, http.StatusText(r.Status))}
	if api == Anthropic {
		return object{"type": "error", "error": problem}
	}
	problem["code"], problem["param"] = r.Code, nil
	return object{"error": problem}
}
