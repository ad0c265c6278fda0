//go:build !unix

package syntax

// closeInherited has nothing to do: on Windows, Go passes on only the handles that it lists.
func closeInherited(string) error { return nil }
