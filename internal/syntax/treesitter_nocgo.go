//go:build !cgo

package syntax

func parseHere(_ content, refuse func(refusal)) ([]string, []node) {
	refuse(notBuiltIn)
	return nil, nil
}
