package secret

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
)

// Limits on one scan. Past either, the text cannot be shown to be clean.
const (
	maxValues      = 50_000
	maxSearchBytes = 16 << 20
)

// How far around its keyword a rule is tried, in bytes.
const (
	reachBefore = 128
	reachAfter  = 256
	reachLines  = 512
)

// longWindow is where a window stops growing, so that a search can be cancelled.
// It is also the most that is read of one value.
const longWindow = 64 << 10

// blobMargin is how much base64 on each side puts a keyword inside encoded data,
// such as an image, where every short keyword turns up by chance.
const blobMargin = 512

// matchCost is what judging a match takes, in bytes searched in the same time.
const matchCost = 128

var (
	errTooMany  = fmt.Errorf("more than %d values look like credentials: remove them, or have the default branch ignore the files that hold them", maxValues)
	errTooDense = errors.New("too much text looks like credentials to scan it all: split the change, or have the default branch ignore its generated files")
)

// credential is what is known about a value that a search found.
type credential struct {
	kind       string
	confidence Confidence
	// key is the same for every line of one private key, and 0 for other kinds.
	key int
}

// search collects the credentials in some texts, and teaches them to a Masker.
type search struct {
	rules    *catalogue
	masker   *Masker
	found    map[string]credential
	searched int
	keys     int
	// ofBase holds the values that the base's own text gives away. It grows while onBase is set.
	ofBase map[string]bool
	onBase bool
	// A doubtful value that is short or made of words may be a name that code uses, so the
	// Masker is not taught it. wordy holds the places of such values in the text being scanned,
	// and pinned those in every line that has one.
	wordy  []span
	pinned map[string][]span
}

// window is a stretch of text that one rule is to be tried on.
type window struct{ rule, start, end int }

// scan looks for every kind of credential but private keys.
func (s *search) scan(ctx context.Context, path, text string) error {
	defer s.pin(text)
	return s.tryRules(ctx, path, text)
}

// scanName takes a slash as the end of a value, which in other text it is not.
func (s *search) scanName(ctx context.Context, name string) error {
	defer s.pin(name)
	return s.tryRules(ctx, "", strings.ReplaceAll(name, "/", " "))
}

func (s *search) tryRules(ctx context.Context, path, text string) error {
	// open holds each rule's latest window, which grows while keywords stay close.
	open := map[int]window{}
	var order []int
	lower := lowerASCII(text)
	for at := range outsideBlobs(text) {
		for _, k := range s.rules.keywords[keywordSlot(lower[at], lower[at+1])] {
			if !k.opens(lower[at:]) {
				continue
			}
			if s.rules.Rules[k.rule].ID == urlKind {
				if err := s.try(ctx, path, text, window{k.rule, at, at + len(userInfo(text[at:]))}); err != nil {
					return err
				}
				continue
			}
			last, seen := open[k.rule]
			next := s.rules.around(k.rule, text, at, last.end)
			switch {
			case !seen:
				order = append(order, k.rule)
			case next.start <= last.end && (last.end-last.start < longWindow || last.end-at > 2*reachLines):
				next.start = last.start
			default:
				if err := s.try(ctx, path, text, last); err != nil {
					return err
				}
			}
			open[k.rule] = next
		}
	}
	for _, rule := range order {
		if err := s.try(ctx, path, text, open[rule]); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (k keyword) opens(lower string) bool {
	return strings.HasPrefix(lower, k.text) && (len(k.text) != 2 || startsToken(lower))
}

// outsideBlobs yields each offset at which a keyword could start, but for the
// middle of a long run of base64.
func outsideBlobs(text string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at, run := 0, 0; at+1 < len(text); at++ {
			if run++; !isBlobByte(text[at]) {
				run = 0
			} else if run == blobMargin {
				end := at
				for end < len(text) && isBlobByte(text[end]) {
					end++
				}
				at = max(at, end-blobMargin)
			}
			if !yield(at) {
				return
			}
		}
	}
}

// around returns the window for a keyword at the given offset. It ends no sooner
// than floor, the end of the rule's last window, so no text is walked twice.
func (c *catalogue) around(rule int, text string, at, floor int) window {
	start, end := max(at-reachBefore, 0), min(at+reachAfter, len(text))
	if spansLines[c.Rules[rule].ID] {
		start, end = max(at-reachLines, 0), min(at+reachLines, len(text))
	} else {
		if at >= floor {
			start += strings.LastIndexByte(text[start:at], '\n') + 1
		}
		end = at + statementEnd(text[at:end])
	}
	end = max(end, floor)
	for end < min(at+longWindow, len(text)) && isTokenByte(text[end]) {
		end++
	}
	return window{rule, start, end}
}

// statementEnd finds the first line break that does not part a name from its value.
func statementEnd(text string) int {
	for end := 0; ; end++ {
		next := strings.IndexByte(text[end:], '\n')
		if next < 0 {
			return len(text)
		}
		if end += next; end == 0 || !strings.ContainsRune("=:>", rune(text[end-1])) {
			return end
		}
	}
}

func (s *search) try(ctx context.Context, path, text string, w window) error {
	p := s.rules.Rules[w.rule]
	part := text[w.start:w.end]
	if part == "" || p.named && p.Path == "" && !holdsValue(part) || p.Path != "" && !p.path().MatchString(path) {
		return nil
	}
	if err := s.spend(ctx, len(part)); err != nil {
		return err
	}
	for _, match := range p.content().FindAllStringSubmatchIndex(part, -1) {
		if err := s.spend(ctx, matchCost); err != nil {
			return err
		}
		at, c, ok := s.rules.judge(p, part, match)
		if !ok {
			continue
		}
		if err := s.keep(at.value, c); err != nil {
			return err
		}
		if c.confidence == Possible && (len(at.value) < shortest || isWordy(at.value)) {
			s.wordy = append(s.wordy, at.moved(w.start))
		} else {
			s.masker.Add(at.value)
		}
	}
	return nil
}

func (s *search) spend(ctx context.Context, bytes int) error {
	if s.searched += bytes; s.searched > maxSearchBytes {
		return errTooDense
	}
	return ctx.Err()
}

func (s *search) keep(value string, c credential) error {
	known, seen := s.found[value]
	if !seen && max(len(s.found), s.masker.size()) >= maxValues {
		return errTooMany
	}
	if !seen || c.confidence > known.confidence || c.confidence == known.confidence && known.kind == genericKind {
		s.found[value] = c
	}
	if s.onBase {
		s.ofBase[value] = true
	}
	return nil
}

// startsToken spares most code the rules with a two-letter keyword, such as the
// "ey" of a JWT. In each, the keyword starts a long token.
func startsToken(text string) bool {
	const length = 20
	for i := range length {
		if i == len(text) || !isTokenByte(text[i]) {
			return false
		}
	}
	return true
}

// holdsValue spares most code the rules of the form "name = value". A value is
// long or has more than a name's characters, and is not followed as a call is.
func holdsValue(text string) bool {
	for at := 0; at < len(text); at++ {
		start := at
		for at < len(text) && isTokenByte(text[at]) {
			at++
		}
		if at-start < shortest || at < len(text) && strings.IndexByte("`'\" \t\r\n\f;\\", text[at]) < 0 {
			continue
		}
		if at-start >= 14 || strings.ContainsAny(text[start:at], "0123456789+/=") {
			return true
		}
	}
	return false
}

func isAlphanumeric(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9'
}

func isBase64(b byte) bool { return isAlphanumeric(b) || b == '+' || b == '/' || b == '=' }

// isBlobByte takes in the alphabet that base64 has in URLs.
func isBlobByte(b byte) bool { return isBase64(b) || b == '-' || b == '_' }

func isNameByte(b byte) bool { return isAlphanumeric(b) || b == '_' || b == '.' || b == '-' }

func isTokenByte(b byte) bool { return isBase64(b) || isNameByte(b) || b == '~' || b == '%' }

// lowerASCII keeps every offset, which strings.ToLower does not.
func lowerASCII(text string) string {
	lower := []byte(text)
	for i, b := range lower {
		if 'A' <= b && b <= 'Z' {
			lower[i] = b + 'a' - 'A'
		}
	}
	return string(lower)
}
