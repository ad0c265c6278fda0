package related

import (
	"iter"
	"slices"
	"strings"

	"assay/internal/lookup"
)

// maxLineBytes is how much of a line is looked at. Longer ones are seldom written by hand.
const maxLineBytes = 500

// word is a name in a line, with what its neighbours say of it.
type word struct {
	name                     string
	member, called, assigned bool
}

// keywords are those of many languages, and lead nowhere.
const keywords = ` and as assert async await bool boolean break byte case catch char class const continue def defer del do done double
 elif else elsif end enum err esac except export extends false False fi final finally float fn for from func function go if impl
 implements import in instanceof int interface is lambda len let long match mut new nil None not null NULL of or override Override package
 private protected pub public raise range return self Self static str string String struct super switch then this throw throws true True
 try typeof undefined unless use val var void when while with yield `

func isKeyword(name string) bool {
	return strings.Contains(keywords, " "+name+" ") || strings.Contains(keywords, " "+name+"\n")
}

func words(line string) iter.Seq[word] {
	line = line[:min(len(line), maxLineBytes)]
	return func(yield func(word) bool) {
		for start, end := 0, 0; start < len(line); start = end + 1 {
			end = lookup.NameEnd(line, start)
			if end-start < 2 || line[start] <= '9' {
				continue
			}
			before, after := line[:start], strings.TrimLeft(line[end:], " ")
			found := word{
				name:     line[start:end],
				member:   slices.ContainsFunc([]string{".", "->", "::", "@"}, func(mark string) bool { return strings.HasSuffix(before, mark) }),
				called:   strings.HasPrefix(after, "("),
				assigned: assigns(after),
			}
			if !yield(found) {
				return
			}
		}
	}
}

func assigns(after string) bool {
	operator := strings.TrimLeft(after, "+-|&:")
	return strings.HasPrefix(after, "++") || strings.HasPrefix(operator, "=") && !strings.HasPrefix(operator, "==") && !strings.HasPrefix(operator, "=>")
}

// isCompound is true of names such as max_size and maxSize, which are not words of a sentence.
func isCompound(name string) bool {
	return strings.Contains(name, "_") || strings.ToLower(name[1:]) != name[1:]
}
