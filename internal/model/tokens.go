package model

import (
	"unicode"
	"unicode/utf8"

	"assay/internal/budget"
)

const (
	// framingTokens allows for a chat template, and for what a server adds to a schema.
	framingTokens = 512
	// A server also explains tools to its model, and frames each tool and each result.
	toolsFramingTokens, itemFramingTokens = 1024, 64
	// windowBytesPerToken is low for code, so that what seems to fit a window does.
	windowBytesPerToken = 3
)

// EstimateTokens guesses how many tokens that many bytes of code make, at 3.5 bytes each.
func EstimateTokens(bytes int) int64 { return (int64(bytes)*2 + 6) / 7 }

// textBytes is the size of all that is sent but the model's own replies.
func textBytes(req Request) int {
	n := len(req.System) + len(req.Prompt) + len(req.Schema.JSON)
	for _, tool := range req.tools {
		n += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	for _, turn := range req.turns {
		for _, result := range turn.Results {
			n += len(result.CallID) + len(result.Text)
		}
	}
	return n
}

// replyTokens is the likely size of the model's earlier replies.
func replyTokens(req Request) (n int64) {
	for _, turn := range req.turns {
		if turn.read > 0 {
			n += turn.written
		} else {
			n += EstimateTokens(turn.replyBytes())
		}
	}
	return n
}

func (t Turn) replyBytes() (n int) {
	for _, item := range t.Reply {
		n += len(item)
	}
	return n
}

func likelyInput(req Request) int64 { return EstimateTokens(textBytes(req)) + replyTokens(req) }

// windowTokens is the window that a request and its answer need.
func windowTokens(req Request) int64 {
	return int64(textBytes(req)/windowBytesPerToken) + replyTokens(req) + req.MaxOutputTokens
}

// worstCase takes every byte as a token, and every token as written to a cache.
func worstCase(req Request) budget.Tokens {
	input := framingTokens + sentBytes(req.System) + sentBytes(req.Prompt) + int64(len(req.Schema.JSON))
	if len(req.tools) > 0 {
		input += toolsFramingTokens + int64(textBytes(Request{tools: req.tools, turns: req.turns})+itemFramingTokens*len(req.tools))
	}
	for _, turn := range req.turns {
		// Thinking that came back short or encrypted may be read again in full.
		input += int64(turn.replyBytes()+itemFramingTokens*len(turn.Results)) + turn.written
	}
	return budget.Tokens{Input: input, CacheWrite: input, Output: req.MaxOutputTokens}
}

// sentBytes allows for JSON, which turns each invalid byte into a three-byte U+FFFD.
func sentBytes(text string) int64 {
	if utf8.ValidString(text) {
		return int64(len(text))
	}
	return int64(len(string([]rune(text))))
}

// believed is what to charge for a response: its own counts, except that a count too
// low to be true gives way to the estimate.
func believed(req Request, resp Response) budget.Tokens {
	used := resp.Used
	if used.Input < measure(req.System).fewestTokens()+measure(req.Prompt).fewestTokens() {
		used.Input = likelyInput(req)
	}
	if used.Output < measure(resp.Text).fewestTokens() {
		used.Output = min(EstimateTokens(len(resp.Text)), req.MaxOutputTokens)
	}
	return used
}

// bulk is the part of a text that no tokeniser can make cheap. It leaves out white
// space and runs of one character, of which a single token may hold a hundred.
type bulk struct{ words, runes int64 }

func measure(text string) bulk {
	var b bulk
	var last rune
	inWord := false
	for _, r := range text {
		wordy := unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
		if wordy && !inWord {
			b.words++
		}
		if r != last && !unicode.IsSpace(r) {
			b.runes++
		}
		last, inWord = r, wordy
	}
	return b
}

// fewestTokens is a count that no honest tokeniser goes under. Tokens seldom span
// words, and seldom average six characters; text must defy both to go lower.
func (b bulk) fewestTokens() int64 { return min(b.words*9/10, b.runes/6) }

// modestTokens is a count that most tokenisers exceed.
func (b bulk) modestTokens() int64 { return min(b.words*3/2, b.runes/4) }
