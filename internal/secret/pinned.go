package secret

import "strings"

func (s span) moved(by int) span { return span{s.start + by, s.end + by, s.value} }

// pin files the wordy values just found in text under the lines that hold them.
func (s *search) pin(text string) {
	rest, at := ordered(s.wordy), 0
	s.wordy = nil
	for line := range strings.SplitSeq(text, "\n") {
		if len(rest) == 0 {
			return
		}
		var here []span
		for ; len(rest) > 0 && rest[0].start < at+len(line); rest = rest[1:] {
			here = append(here, rest[0].moved(-at))
		}
		if here != nil {
			s.pinned[line] = ordered(append(here, s.pinned[line]...))
		}
		at += len(line) + 1
	}
}

// find returns all that is to be masked in text, ordered by start.
func (s *search) find(text string) []span {
	spans, at := s.masker.find(text), 0
	if len(s.pinned) == 0 {
		return spans
	}
	for line := range strings.SplitSeq(text, "\n") {
		for _, found := range s.pinned[line] {
			spans = append(spans, found.moved(at))
		}
		at += len(line) + 1
	}
	return ordered(spans)
}

func (s *search) mask(text string) string { return replace(text, s.find(text)) }
