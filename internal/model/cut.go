package model

import "math/bits"

// smallestWindow is the least context that a real server runs with. A cut keeps at
// least half of the window.
const smallestWindow = 2048

// wasCut reports whether the server read only part of the prompt, going by the
// input that it counted, and if so the size of its window.
func wasCut(req Request, resp Response) (window int64, cut bool) {
	if len(req.turns) > 0 {
		return lostTurns(req.turns, resp)
	}
	count := resp.Used.Input
	if count < smallestWindow/2 {
		return 0, false
	}
	prompt := measure(req.Prompt)
	for _, window := range windowsLeaving(count) {
		if !roundSize(window) || window >= worstCase(req).Input {
			continue
		}
		// An honest count can land here by chance, so ask for a second sign.
		if resp.MayCut && likelyFilled(window, req) || count < measure(req.System).modestTokens()+prompt.modestTokens() {
			return window, true
		}
	}
	// The system prompt is left out, as some servers do not count what they had cached.
	if count < prompt.fewestTokens() {
		return count, true
	}
	return 0, false
}

// windowsLeaving gives the windows whose cuts leave this count. Ollama's leave the whole
// window, one token less, or half of it and half of the four or five opening tokens
// that it keeps.
func windowsLeaving(count int64) []int64 {
	return []int64{count, count + 1, 2 * (count - 2), 2 * (count - 3)}
}

// lostTurns is wasCut for a conversation, from which Ollama drops the earliest messages.
// Other servers are believed: they may not count the earlier turns that they had cached.
func lostTurns(turns []Turn, resp Response) (window int64, cut bool) {
	if !resp.MayCut {
		return 0, false
	}
	count, fewest, modest := resp.Used.Input, turns[0].read, turns[0].read
	for _, turn := range turns {
		for _, result := range turn.Results {
			text := measure(result.Text)
			fewest, modest = fewest+text.fewestTokens(), modest+text.modestTokens()
		}
	}
	for _, window := range windowsLeaving(count) {
		if roundSize(window) && count < modest {
			return window, true
		}
	}
	return 0, count < fewest
}

func roundSize(window int64) bool {
	return window >= smallestWindow && (window%1024 == 0 || window%1000 == 0)
}

// likelyFilled reports whether req is likelier to have overrun a window of this size
// than to have matched it by chance. Powers of two are the defaults, and few.
func likelyFilled(window int64, req Request) bool {
	popular := window%4096 == 0 || window%4000 == 0 || window%10000 == 0
	return bits.OnesCount64(uint64(window)) == 1 || popular && window < likelyInput(req)*3/2
}
