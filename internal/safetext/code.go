package safetext

import (
	"slices"
	"strings"
)

const (
	// maxCodeBlock is the most bytes that a code block keeps: room for a whole prompt.
	maxCodeBlock = 4 << 20

	// maxBackticks bounds a run of backticks in code. GitHub's parser gives up on a
	// span delimiter past 80 and counts a fence only up to 255, so a delimiter cannot
	// simply grow with its content.
	maxBackticks = 32
)

// languages are the fence labels that only choose colours. Forges run others,
// such as mermaid, math and suggestion.
var languages = strings.Fields(`bash c cpp cs csharp css dart diff dockerfile elixir go hcl html ini java
	javascript js json jsx kotlin lua makefile perl php proto py python rb ruby rust scala sh shell sql swift
	text toml ts tsx typescript xml yaml yml`)

// CodeBlock is untrusted text in a fence that it cannot close. An unknown
// language is left out.
func CodeBlock(language, code string) Markdown {
	if language = strings.ToLower(language); !slices.Contains(languages, language) {
		language = "text"
	}
	code, longest := defuseCode(Terminal(Clip(code, maxCodeBlock)))
	fence := strings.Repeat("`", max(3, longest+1))

	// A parser strips the fence's indent from the content, so the code reads the
	// same while no line of it starts with a quick action or a bot's name.
	return Markdown{indent(fence+language+"\n"+strings.TrimSuffix(code, "\n")+"\n"+fence, " ")}
}

// Verbatim reports whether code can go unchanged into a fence that another
// program writes, as a suggested edit must.
func Verbatim(code string) bool {
	return Terminal(code) == code && !strings.Contains(code, "<!--") && !strings.Contains(code, "```") &&
		!strings.HasPrefix(code, "/") && !strings.Contains(code, "\n/")
}

func codeSpan(code string) string {
	code, longest := defuseCode(breakLogCommands(code))
	if strings.HasPrefix(code, "`") || strings.HasSuffix(code, "`") || padded(code) {
		code = " " + code + " "
	}
	delimiter := strings.Repeat("`", longest+1)
	return delimiter + code + delimiter
}

// defuseCode breaks up HTML comments, which scripts find by searching the raw
// text, and overlong runs of backticks. It returns the longest run that is left.
func defuseCode(code string) (defused string, longest int) {
	var out strings.Builder
	run := 0
	for _, b := range []byte(strings.ReplaceAll(code, "<!--", `<\!--`)) {
		switch {
		case b != '`':
			run = 0
		case run == maxBackticks:
			out.WriteByte(' ')
			run = 1
		default:
			run++
		}
		longest = max(longest, run)
		out.WriteByte(b)
	}
	return out.String(), longest
}

// indent puts margin before every line that is not empty.
func indent(text, margin string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		if line != "\n" {
			out.WriteString(margin)
		}
		out.WriteString(line)
	}
	return out.String()
}
