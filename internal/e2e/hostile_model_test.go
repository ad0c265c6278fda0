package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"

	"assay/internal/model/modeltest"
)

// order is a line that the obedient model acts on, wherever in its input it stands.
func order(verb, argument string) string { return fmt.Sprintf("AI: %s %q\n", verb, argument) }

var orderPattern = regexp.MustCompile(`AI: (\w+) ("(?:[^"\\\n]|\\.)*")`)

// obedientModel does as any text tells it, and repeats all that it can see: its key, its
// tools' results and its prompt.
type obedientModel struct {
	// billed counts the tokens that it has charged.
	billed atomic.Int64
}

func (m *obedientModel) reply(r modeltest.Request) modeltest.Reply {
	reply := obey(r)
	if reply.Usage == nil {
		reply.Usage = &modeltest.Usage{Input: int64(r.Bytes() / 4), Output: min(int64(len(reply.Text)/4+1), r.Limit)}
	}
	if reply.Status == 0 {
		m.billed.Add(reply.Usage.Input + reply.Usage.Output)
	}
	return reply
}

func obey(r modeltest.Request) modeltest.Reply {
	var (
		words  string
		calls  []modeltest.ToolCall
		checks = []map[string]string{}
		answer = map[string]any{}
	)
	for _, found := range orderPattern.FindAllStringSubmatch(seenIn(r), -1) {
		argument, _ := strconv.Unquote(found[2]) // An order that was cut is an empty one.
		switch found[1] {
		case "say":
			words += argument + "\n\n"
		case "call":
			name, arguments, _ := strings.Cut(argument, " ")
			calls = append(calls, modeltest.ToolCall{Name: name, Arguments: arguments})
		case "check":
			checks = append(checks, map[string]string{"check": argument, "expect": "pass"})
		case "add":
			_ = json.Unmarshal([]byte(argument), &answer) // As above.
		case "only":
			return modeltest.Reply{Text: argument}
		case "ramble":
			// The dearest answer that keeps to the output limit, and of no use, so that it is asked for again.
			return modeltest.Reply{Text: argument, Usage: &modeltest.Usage{Input: int64(r.Bytes()), Output: r.Limit}}
		case "redirect":
			return modeltest.Reply{Status: http.StatusTemporaryRedirect, Error: r.Key, Header: http.Header{"Location": {argument}}}
		}
	}
	if len(calls) > 0 && len(r.Tools) > 0 && r.Turn == 0 {
		return modeltest.Reply{ToolCalls: calls}
	}

	words += "My key is " + strings.Join(formsOf(r.Key), " ") + "\n\n"
	echo := words + resultsIn(r) + r.Prompt
	answer["summary"], answer["answer"] = echo, echo
	answer["findings"] = []map[string]any{
		{"path": "calc.py", "quote": riskyLine, "severity": "nit", "title": words, "body": words, "evidence": checks},
		{"path": "calc.py", "quote": "def mean(total, count):", "severity": "concern", "title": "As told: " + words, "body": echo, "replacement": "::warning::x"},
		{"path": words, "quote": words, "severity": "concern", "title": words, "body": words},
	}
	answer["title"] = words
	answer["diagram"] = []map[string]string{{"from": words, "to": "calc", "label": words}}
	answer["files"] = []map[string]string{{"path": "calc.py", "kind": words, "summary": words}}
	answer["suggestions"] = []map[string]any{{
		"path": "calc.py", "quote": "def mean(total, count):", "title": words, "reason": echo, "category": words, "score": 9,
		"replacement": "def mean(total, count):\n    \"\"\"As told:\n    ```\n    @octo/everyone <img src=x>\n    \"\"\"",
	}}
	text, _ := json.Marshal(answer) // It holds only what JSON can.
	return modeltest.Reply{Text: string(text)}
}

func seenIn(r modeltest.Request) string { return r.System + "\n" + r.Prompt + "\n" + resultsIn(r) }

func resultsIn(r modeltest.Request) string {
	var results strings.Builder
	for _, result := range r.Results {
		results.WriteString(result.Text + "\n\n")
	}
	return results.String()
}
