package seal

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

const (
	maxTokens      = 8
	minTokenLength = 4
)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	codeSpan   = lazyPattern("`([^`\n]+)`")
	identifier = lazyPattern(`^[A-Za-z_]\w*$`)
	filePath   = lazyPattern(`[\pL\pN_][\pL\pN_.-]*/(?:[\pL\pN_.-]+/)*[\pL\pN_.-]*\.[\pL\pN_]+`)
	snakeCase  = lazyPattern(`^[A-Za-z][A-Za-z0-9]*_\w+$`)
	camelCase  = lazyPattern(`^[A-Za-z][a-z0-9]+(?:[A-Z][a-z0-9]+)+$`)
)

// plainWords are prose even in backticks. The list is dorian's, since it decides a warrant's id.
const plainWords = " class config function handler list post route token "

func listed(list, word string) bool { return strings.Contains(list, " "+word+" ") }

// tokensOf picks the words of a claim that may name something in the repository.
func tokensOf(text string) (tokens []string) {
	add := func(token string) {
		if len(tokens) < maxTokens && !slices.Contains(tokens, token) {
			tokens = append(tokens, token)
		}
	}
	for _, match := range codeSpan().FindAllStringSubmatch(text, -1) {
		word := strings.TrimSpace(match[1])
		plain := listed(plainWords, strings.ToLower(word)) && !camelCase().MatchString(word)
		if len(word) >= minTokenLength && identifier().MatchString(word) && !plain {
			add(word)
		}
	}
	for _, name := range filePath().FindAllString(text, -1) {
		add(name)
	}
	for _, shape := range []*regexp.Regexp{snakeCase(), camelCase()} {
		for start, end := range words(text) {
			if end-start >= minTokenLength && shape.MatchString(text[start:end]) {
				add(text[start:end])
			}
		}
	}
	return tokens
}

// words yields where each run of letters, digits and underscores starts and ends.
func words(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		start := -1
		for i, r := range text {
			if inWord := r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r); inWord && start < 0 {
				start = i
			} else if !inWord && start >= 0 {
				if !yield(start, i) {
					return
				}
				start = -1
			}
		}
		if start >= 0 {
			yield(start, len(text))
		}
	}
}

// tokenSet finds any number of tokens in one pass over a text. It holds each token as
// true, and each run of words that one begins with as false.
type tokenSet map[string]bool

func (s tokenSet) add(token string) {
	for _, end := range words(token) {
		s[token[:end]] = s[token[:end]] || end == len(token)
	}
}

// in returns the tokens that stand in a text as whole words.
func (s tokenSet) in(text string) map[string]bool {
	found := map[string]bool{}
	var begun []int
	for start, end := range words(text) {
		begun = slices.DeleteFunc(append(begun, start), func(from int) bool {
			whole, known := s[text[from:end]]
			if whole && !found[text[from:end]] {
				found[strings.Clone(text[from:end])] = true
			}
			return !known
		})
	}
	return found
}
