package syntax

import (
	"path"
	"strings"
)

// Language is a grammar. The zero value is none.
type Language int

// JavaScript includes JSX. TypeScript and TSX differ in what "<T>x" means.
const (
	Unknown Language = iota
	Go
	Python
	JavaScript
	TypeScript
	TSX
	Java
	Rust
	Ruby
	C
)

// rules is what an outline needs to know of a language.
type rules struct {
	name string
	// visit records what a node defines, imports or writes, and goes on to its children.
	visit func(*outliner, Node, scope)
	// branches are the kinds of node whose children may not take effect.
	branches []string
	// writable are the kinds of definition that a later statement can change.
	writable []Kind
}

var languages = [...]*rules{
	Unknown: {name: "an unknown language"},
	Go:      &goRules, Python: &pythonRules, Java: &javaRules, Rust: &rustRules, Ruby: &rubyRules, C: &cRules,
	JavaScript: scriptRules("JavaScript"), TypeScript: scriptRules("TypeScript"), TSX: scriptRules("TypeScript"),
}

func (l Language) known() bool { return l > Unknown && int(l) < len(languages) }

func (l Language) String() string {
	if !l.known() {
		l = Unknown
	}
	return languages[l].name
}

// LanguageOf goes by a file's name.
func LanguageOf(name string) Language {
	switch path.Base(name) {
	case "Rakefile", "Gemfile":
		return Ruby
	}
	switch strings.ToLower(path.Ext(name)) {
	case ".go":
		return Go
	case ".py", ".pyi", ".pyw":
		return Python
	case ".js", ".jsx", ".mjs", ".cjs":
		return JavaScript
	case ".ts", ".mts", ".cts":
		return TypeScript
	case ".tsx":
		return TSX
	case ".java":
		return Java
	case ".rs":
		return Rust
	case ".rb", ".rake", ".gemspec":
		return Ruby
	case ".c", ".h":
		return C
	default:
		return Unknown
	}
}
