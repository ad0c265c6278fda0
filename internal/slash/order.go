package slash

import (
	"slices"
	"strings"

	"assay/internal/lazy"
)

// Order asks for one command.
type Order struct {
	Name Name
	// Arguments are each `--key=value`, in the order typed. Nothing in them has been checked.
	Arguments []Argument
	// Text is all else that was typed, such as a question.
	Text string
	// Commit is the id that was named, in lower case, or empty.
	Commit string
	// Full asks that a review take nothing as read, and Incremental that it say what was new.
	Full, Incremental bool
}

// Argument is a setting for one run.
type Argument struct{ Key, Value string }

var (
	orderLine = commandLine(`([\w-]+)`)
	addressed = commandLine(`assay`)
	// In a word, only double quotes group, so that an apostrophe is just text. The search for
	// a closing quote stops at the next opening one, which keeps the time linear.
	word       = lazy.Regexp(`(?:"[^"]*"|“[^“”]*”|\S)+`)
	longOption = lazy.Regexp(`\A--\w`)
	switchWord = lazy.Regexp(`(?i)\A(?:true|false)\z`)
	// sectionArgument is told from a flag that a question only mentions.
	sectionArgument = lazy.Regexp(`\A--\w+(?:\.|__)[\w.]+=`)
	fullWord        = lazy.Regexp(`(?i)\A(?:--)?full[.,]?\z`)
	// commitWord takes a pasted address too. A word that only resembles an id then fails
	// to match the head, which is safer than reading it as no id.
	commitWord    = lazy.Regexp(`(?i)(?:\A|[^\w])([0-9a-f]{7,})\b`)
	leadingCommit = lazy.Regexp(`(?i)\A([0-9a-f]{40}|[0-9a-f]{64})\s+`)
	unquote       = strings.NewReplacer(`"`, "", "“", "", "”", "")
)

// ParseOrder reports whether a comment asks for an offered command, or for one that deserves
// to be told that it is not.
func ParseOrder(body string, offered []Name) (Order, bool) {
	body = strings.ReplaceAll(body, "\r\n", "\n") // As a browser sends it.
	line := orderLine().FindStringSubmatch(body)
	if line == nil {
		return Order{}, false
	}
	name := Lookup(line[1])
	known := slices.Contains(offered, name) || slices.Contains(unoffered, name)
	if !known && (!addressed().MatchString(body) || slices.Contains(others, name)) {
		return Order{}, false
	}
	// With a word after it that is no name, "assay" is the prefix of another kind of command.
	if strings.EqualFold(line[1], "assay") && strings.TrimSpace(line[2]) != "" {
		return Order{}, false
	}
	if name == Ask {
		return parseQuestion(line[2], body[len(line[0]):]), true
	}

	order := Order{Name: name}
	var text []string
	words := orderWords(line[2], body[len(line[0]):])
	for i, typed := range words {
		switch {
		case i > 0 && longOption().MatchString(words[i-1]) && !strings.Contains(words[i-1], "=") && !fullWord().MatchString(words[i-1]) && switchWord().MatchString(typed):
			order.Arguments[len(order.Arguments)-1].Value = typed
		case name == Review && fullWord().MatchString(typed):
			order.Full = true
		case name == Review && typed == "-i":
			order.Incremental = true
		case isArgument(typed):
			order.Arguments = append(order.Arguments, argumentOf(typed))
		default:
			text = append(text, typed)
		}
	}
	order.Text = strings.Join(text, " ")
	if ids := commitWord().FindAllStringSubmatch(order.Text, -1); len(ids) > 0 {
		order.Commit = strings.ToLower(ids[len(ids)-1][1])
	}
	return order, true
}

// orderWords are those of the first line, and any arguments that run on below it.
func orderWords(line, rest string) (words []string) {
	all := line + "\n" + rest
	for _, at := range word().FindAllStringIndex(all, -1) {
		typed := all[at[0]:at[1]]
		if at[1] > len(line) && !longOption().MatchString(typed) {
			return append(words, word().FindAllString(line[min(at[0], len(line)):], -1)...)
		}
		words = append(words, typed)
	}
	return words
}

// parseQuestion leaves a question as it was typed, with any flag or id that it mentions.
func parseQuestion(line, rest string) Order {
	order, begun := Order{Name: Ask}, false
	line = word().ReplaceAllStringFunc(line, func(typed string) string {
		if sectionArgument().MatchString(typed) || !begun && isArgument(typed) && strings.Contains(typed, "=") {
			order.Arguments = append(order.Arguments, argumentOf(typed))
			return ""
		}
		begun = true
		return typed
	})
	order.Text = strings.TrimSpace(line + "\n" + rest)
	if id := leadingCommit().FindStringSubmatch(order.Text); id != nil {
		order.Commit, order.Text = strings.ToLower(id[1]), order.Text[len(id[0]):]
	}
	if inner := strings.Trim(order.Text, `"`); len(inner) == len(order.Text)-2 && order.Text[0] == '"' && !strings.Contains(inner, `"`) {
		order.Text = inner
	}
	return order
}

func isArgument(typed string) bool {
	return strings.HasPrefix(typed, "-") && strings.Trim(typed, "-") != ""
}

// argumentOf reads a key with no value as a switch.
func argumentOf(typed string) Argument {
	key, value, hasValue := strings.Cut(strings.TrimPrefix(typed, "--"), "=")
	if !hasValue {
		value = "true"
	}
	return Argument{Key: key, Value: unquote.Replace(value)}
}
