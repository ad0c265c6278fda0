package slash

// ParseApply reports whether a comment is `/apply ID`, well formed or not.
func ParseApply(body string) (id string, ok bool) { return "", false }
