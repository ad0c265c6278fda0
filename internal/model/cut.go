package model

import "math/bits"

// smallestWindow is the least context that a real server runs with. A cut keeps at
// least half of the window.
const smallestWindow = 2048

// wasCut reports whether the server read only part of the prompt, going by the
// input that it counted, and if so the size of its window.
func wasCut(req Request, resp Response) (window int64, cut bool) {
	count := resp.Used.Input
	if count < smallestWindow/2 {
		return 0, false
	}
	prompt := measure(req.Prompt)
	// Ollama's cuts leave the whole window, one token less, or half of it and half of
	// the four or five opening tokens that it keeps.
	for _, window := range []int64{count, count + 1, 2 * (count - 2), 2 * (count - 3)} {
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

func roundSize(window int64) bool {
	return window >= smallestWindow && (window%1024 == 0 || window%1000 == 0)
}

// likelyFilled reports whether req is likelier to have overrun a window of this size
// than to have matched it by chance. Powers of two are the defaults, and few.
func likelyFilled(window int64, req Request) bool {
	popular := window%4096 == 0 || window%4000 == 0 || window%10000 == 0
	return bits.OnesCount64(uint64(window)) == 1 || popular && window < likelyInput(req)*3/2
}
