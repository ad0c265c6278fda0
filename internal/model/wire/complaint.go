package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"assay/internal/lazy"
)

// mostComplaintBytes bounds the text that is searched for a cause.
const mostComplaintBytes = 4096

// complaint is what a server said was wrong.
type complaint struct {
	// isError is set when the body has an error member.
	isError bool
	message string
	// clues is the message with its type, code and parameter, in lower case.
	clues string
	// status is the HTTP status repeated in the body, or 0.
	status int
	// window is the context size that llama.cpp reports.
	window int64
}

// problem is an error object. Servers disagree on its members' types.
type problem struct {
	Message  string
	Type     string
	Param    string
	Code     json.RawMessage
	Details  json.RawMessage
	Detail   json.RawMessage
	Window   int64 `json:"n_ctx"`
	Metadata struct{ Raw string }
}

// readComplaint takes what it can from a body: a member of an unexpected type is
// left empty, and a body that is not JSON is its own message.
func readComplaint(body []byte) complaint {
	// Gemini wraps its errors in a list.
	var list []json.RawMessage
	if bytes.HasPrefix(body, []byte("[")) && json.Unmarshal(body, &list) == nil && len(list) > 0 {
		body = list[0]
	}
	var envelope struct {
		problem
		Error json.RawMessage
	}
	_ = json.Unmarshal(body, &envelope)
	p := envelope.problem
	if json.Unmarshal(envelope.Error, &p.Message) != nil {
		_ = json.Unmarshal(envelope.Error, &p)
	}

	c := complaint{window: p.Window}
	c.isError = len(envelope.Error) > 0 && (p.Message != "" || len(p.Code) > 0 || p.Type == "error")
	c.message = strings.TrimSpace(cmp.Or(p.Message, string(p.Detail)) + " " + p.Metadata.Raw)
	if c.message == "" && !json.Valid(body) {
		c.message = string(body)
	}
	c.status, _ = strconv.Atoi(strings.Trim(string(p.Code), `"`))
	clues := strings.Join([]string{p.Type, string(p.Code), p.Param, c.message, string(p.Details)}, " ")
	c.clues = strings.ToLower(clues[:min(len(clues), mostComplaintBytes)])
	return c
}

var windowSpellings = lazy.Regexp(strings.Join([]string{
	`context (?:length|window|size|limit)(?: is| of)?(?: only)? \(?(\d+)`,
	`maximum model length(?: is| of)? (\d+)`,
	`tokens > (\d+) maximum`,
	`context limit: \d+ \+ \d+ > (\d+)`,
	`tokens allowed \(?(\d+)`,
	`configured limit of (\d+)`,
}, "|"))

// contextWindow is the window that the complaint names, or 0.
func (c complaint) contextWindow() int64 {
	window := c.window
	if match := windowSpellings().FindStringSubmatch(c.clues); match != nil {
		window, _ = strconv.ParseInt(cmp.Or(match[1:]...), 10, 64)
	}
	if window < 0 || window > 1<<30 {
		return 0
	}
	return window
}

var waitInWords = lazy.Regexp(`(?:retry|try again) (?:in|after) ([\d.]+) ?(ms|s)`)

// retryAfter is the wait that a reply asks for, in a header or, as Gemini does, in words.
func retryAfter(header http.Header, c complaint) time.Duration {
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		return duration(ms, time.Millisecond)
	}
	if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil {
		return duration(seconds, time.Second)
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(time.Until(date), 0)
	}
	if match := waitInWords().FindStringSubmatch(c.clues); match != nil {
		wait, _ := time.ParseDuration(match[1] + match[2])
		return wait
	}
	return 0
}

func duration(count float64, unit time.Duration) time.Duration {
	if count > 0 {
		return time.Duration(min(count*float64(unit), float64(24*time.Hour)))
	}
	return 0
}
