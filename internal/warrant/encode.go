package warrant

import "hash"

// flushAt is how much canonical JSON is held before it is hashed.
const flushAt = 1 << 10

// encoder writes JSON as Python does: indented by two spaces, or canonical. Go's own
// encoders escape other characters, and spell fractions another way.
type encoder struct {
	out       []byte
	depth     int
	canonical bool
	// sink takes canonical output as it is written.
	sink hash.Hash
}

func encode[T any](s *schema[T], v *T) []byte {
	var e encoder
	s.write(&e, v)
	return append(e.out, '\n')
}

func (e *encoder) flush() {
	e.sink.Write(e.out)
	e.out = e.out[:0]
}

func (e *encoder) raw(text string) { e.out = append(e.out, text...) }

func (e *encoder) open(bracket byte) {
	e.out = append(e.out, bracket)
	e.depth++
}

func (e *encoder) close(bracket byte, items int) {
	if e.depth--; items > 0 {
		e.newline()
	}
	e.out = append(e.out, bracket)
	if e.canonical && len(e.out) >= flushAt {
		e.flush()
	}
}

func (e *encoder) item(i int) {
	if i > 0 {
		e.out = append(e.out, ',')
	}
	e.newline()
}

func (e *encoder) key(i int, name string) {
	e.item(i)
	e.raw(`"`)
	e.raw(name)
	e.raw(`":`)
	if !e.canonical {
		e.raw(" ")
	}
}

func (e *encoder) newline() {
	if e.canonical {
		return
	}
	e.raw("\n")
	for range e.depth {
		e.raw("  ")
	}
}

func (e *encoder) text(value *string) {
	const digits = "0123456789abcdef"
	text, start := *value, 0
	e.raw(`"`)
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		e.raw(text[start:i])
		start = i + 1
		switch c {
		case '"', '\\':
			e.out = append(e.out, '\\', c)
		case '\b', '\t', '\n', '\f', '\r':
			e.out = append(e.out, '\\', "btn fr"[c-'\b'])
		default:
			e.out = append(e.out, '\\', 'u', '0', '0', digits[c>>4], digits[c&0xF])
		}
	}
	e.raw(text[start:])
	e.raw(`"`)
}
