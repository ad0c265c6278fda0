// Package syntax outlines source files.
package syntax

// Parser outlines files in a child process. It is safe for concurrent use.
type Parser struct{}

// NewParser starts nothing until the parser is used.
func NewParser() *Parser { return &Parser{} }

// Close ends the child process.
func (p *Parser) Close() {}

// ServeIfChild returns at once in an ordinary process.
func ServeIfChild() {}
