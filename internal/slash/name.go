package slash

// Name is a command's name, as it is typed after the slash.
type Name string

// The commands that make a report. The zero value is none.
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

// Order asks for one command.
type Order struct {
	Name Name
	// Arguments are each `--key=value`, in the order typed. Nothing in them has been checked.
	Arguments []Argument
	// Text is all else that was typed, such as a question.
	Text string
}

// Argument is a setting for one run.
type Argument struct{ Key, Value string }
