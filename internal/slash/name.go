package slash

import (
	"cmp"
	"slices"
	"strings"
)

// Name is a command's name, as it is typed after the slash.
type Name string

// The commands that other packages name. The zero value is none.
const (
	Review    Name = "review"
	Describe  Name = "describe"
	Improve   Name = "improve"
	Ask       Name = "ask"
	Changelog Name = "update_changelog"
	AddDocs   Name = "add_docs"
	Labels    Name = "generate_labels"
	Config    Name = "config"
	Help      Name = "help"
)

var (
	// others each have a parser of their own.
	others  = []Name{"dismiss", "apply", "accept_claim"}
	aliases = map[Name]Name{
		"review_pr": Review, "auto_review": Review, "describe_pr": Describe, "improve_code": Improve,
		"ask_question": Ask, "ask_line": Ask, "settings": Config, "assay": Help,
	}
	// unoffered are PR-Agent's. They get an answer, where any other bot's command gets none.
	unoffered = []Name{"similar_issue", "help_docs", "answer", "test", "analyze", "custom_prompt", "improve_component", "find_similar_component"}
)

// Lookup finds the name that a word stands for.
func Lookup(word string) Name {
	// Going through upper case makes ſ an s, as the other commands' patterns do.
	name := Name(strings.ReplaceAll(strings.ToLower(strings.ToUpper(word)), "-", "_"))
	return cmp.Or(aliases[name], name)
}

// Aliases lists the command's other names.
func (n Name) Aliases() (names []string) {
	for alias, usual := range aliases {
		if usual == n && n != Help {
			names = append(names, string(alias))
		}
	}
	slices.Sort(names)
	return names
}
