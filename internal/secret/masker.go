// Package secret finds credentials in a change and keeps them out of prompts,
// reports and logs.
package secret

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
)

// Placeholder stands where a credential was. It is a bare word, so that masked
// YAML, JSON and code still parse.
const Placeholder = "REDACTED_BY_ASSAY"

// shortest is the length of the shortest value that is masked. Anything less is
// as likely to be an ordinary word, such as the dummy key of a local model.
const shortest = 8

// A Masker replaces the values that it knows. It is safe for concurrent use.
type Masker struct {
	mu     sync.RWMutex
	values map[string]bool
	// anchors files every form under eight of its bytes, so that a search costs
	// one look-up for each byte of text however many values there are.
	anchors map[uint64][]form
	// maybe is indexed by a hash of those bytes, and spares most look-ups.
	maybe [1 << 16]bool
}

// form is one spelling of a value, with the offset of its anchor.
type form struct {
	text, value string
	anchor      int
}

// span is a range of bytes that spells a value.
type span struct {
	start, end int
	value      string
}

// NewMasker returns a Masker that knows the given values.
func NewMasker(known ...string) *Masker {
	m := &Masker{values: map[string]bool{}, anchors: map[uint64][]form{}}
	m.Add(known...)
	return m
}

// Add teaches m more values. Those under eight bytes long are ignored.
func (m *Masker) Add(values ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, value := range values {
		if m.values[value] || len(strings.TrimSpace(value)) < shortest {
			continue
		}
		m.values[value] = true
		for _, text := range spellings(value) {
			m.file(text, value)
		}
	}
}

// file picks the least used anchor, since one provider's tokens all start alike.
func (m *Masker) file(text, value string) {
	best := 0
	for at := 1; at+shortest <= len(text) && len(m.anchors[word(text, best)]) > 0; at++ {
		if len(m.anchors[word(text, at)]) < len(m.anchors[word(text, best)]) {
			best = at
		}
	}
	key := word(text, best)
	m.anchors[key] = append(m.anchors[key], form{text: text, value: value, anchor: best})
	m.maybe[hash(key)] = true
}

// Mask replaces every known value in text with [Placeholder], and its base64,
// hexadecimal and URL-encoded forms too. The result has as many lines as text.
func (m *Masker) Mask(text string) string {
	return replace(text, m.find(text))
}

func (m *Masker) size() int {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return len(m.values)
}

// find returns where known values are, ordered by start. Spans may overlap.
func (m *Masker) find(text string) []span {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if len(m.anchors) == 0 {
		return nil
	}
	var spans []span
	for at := 0; at+shortest <= len(text); at++ {
		key := word(text, at)
		if !m.maybe[hash(key)] {
			continue
		}
		for _, f := range m.anchors[key] {
			start := at - f.anchor
			if start < 0 || !strings.HasPrefix(text[start:], f.text) {
				continue
			}
			// A value that overlaps itself grows one span instead of adding one a byte.
			if last := len(spans) - 1; last >= 0 && spans[last].start <= start && start < spans[last].end && spans[last].value == f.value {
				spans[last].end = max(spans[last].end, start+len(f.text))
				continue
			}
			spans = append(spans, span{start, start + len(f.text), f.value})
		}
	}
	return ordered(spans)
}

func ordered(spans []span) []span {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	return slices.Compact(spans)
}

// replace puts one placeholder for each run of spans that touch.
func replace(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for i, s := range spans {
		if i == 0 || s.start > done {
			out.WriteString(text[done:s.start])
			out.WriteString(Placeholder)
		}
		done = max(done, s.end)
	}
	out.WriteString(text[done:])
	return out.String()
}

func word(text string, at int) uint64 {
	return binary.LittleEndian.Uint64([]byte(text[at : at+shortest]))
}

func hash(key uint64) uint16 { return uint16(key * 0x9E3779B97F4A7C15 >> 48) }
