package gitlab

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// commandFields are the fields of a request in which GitLab looks for quick actions.
var commandFields = []string{"body", "description", "note"}

// defusing lies under every request, so that no write can run a quick action with the token's rights.
type defusing struct{ next http.RoundTripper }

func (d defusing) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body == nil || req.Body == http.NoBody {
		return d.next.RoundTrip(req)
	}
	defer req.Body.Close()
	content, err := defuseFields(req.Body)
	if err != nil {
		return nil, fmt.Errorf("the request could not be checked for quick actions: %w", err)
	}
	safe := req.Clone(req.Context())
	safe.Body, safe.GetBody, safe.ContentLength = io.NopCloser(bytes.NewReader(content)), nil, int64(len(content))
	return d.next.RoundTrip(safe)
}

func defuseFields(body io.Reader) ([]byte, error) {
	var fields map[string]json.RawMessage
	if err := json.NewDecoder(body).Decode(&fields); err != nil {
		return nil, err
	}
	for _, name := range commandFields {
		if fields[name] == nil {
			continue
		}
		var text string
		err := json.Unmarshal(fields[name], &text)
		if err == nil {
			fields[name], err = json.Marshal(defuse(text))
		}
		if err != nil {
			return nil, err
		}
	}
	return json.Marshal(fields)
}

// unseen is what GitLab may delete before it matches.
var unseen = strings.NewReplacer("\r", "", "\x00", "")

// defuse leaves no line that starts with a slash, in code or out of it: GitLab's versions
// differ on what is code. A space before a line is not rendered, except in a code block.
func defuse(text string) string {
	text = strings.ReplaceAll(unseen.Replace(text), "\n/", "\n /")
	// Space at the very start may be trimmed, so there it takes an escape.
	if trimmed := strings.TrimLeft(text, " \t\n\v\f"); strings.HasPrefix(trimmed, "/") {
		return `\` + trimmed
	}
	return text
}
