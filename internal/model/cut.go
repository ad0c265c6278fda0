package model

import "math/bits"

const (
	// smallestWindow is the least context that a real server runs with. A cut keeps
	// at least half of the window.
	smallestWindow = 2048
	// windowStep divides the window sizes that people choose.
	windowStep = 1024
)

// wasCut reports whether the server read only part of the prompt, going by the
// input that it counted, and if so the size of its window.
func wasCut(req Request, resp Response) (window int64, cut bool) {
	count := resp.Used.Input
	if likelyInput(req) < smallestWindow || count < smallestWindow/2 {
		return 0, false
	}
	prompt := measure(req.Prompt)
	if window, telltale := windowBehind(count); telltale {
		// An honest count can land here by chance, so ask for a second sign.
		usualWindow := bits.OnesCount64(uint64(window)) == 1
		if resp.MayCut && usualWindow || count < measure(req.System).modestTokens()+prompt.modestTokens() {
			return window, true
		}
	}
	// The system prompt is left out, as some servers do not count what they had cached.
	if count < prompt.fewestTokens() {
		return count, true
	}
	return 0, false
}

// windowBehind recognises the counts that Ollama's cuts leave: the whole window, one
// token less, or half of it and half of the four or five opening tokens it keeps.
func windowBehind(count int64) (window int64, telltale bool) {
	switch over := count % windowStep; over {
	case 0:
		window = count
	case windowStep - 1:
		window = count + 1
	case 2, 3:
		window = 2 * (count - over)
	}
	return window, window >= smallestWindow
}
