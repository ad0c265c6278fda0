package wire

import (
	"encoding/json"
	"strings"
)

// Arguments is a tool call's arguments, sent as a string or, by some servers, as JSON.
type Arguments string

// UnmarshalJSON reads either form.
func (a *Arguments) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(a))
	}
	*a = Arguments(data)
	return nil
}

// String is what the model wrote, except that no arguments are an empty object.
func (a Arguments) String() string {
	if strings.TrimSpace(string(a)) == "" {
		return "{}"
	}
	return string(a)
}

// Repeatable is what may be sent back. Servers that parse earlier calls refuse the
// whole conversation if one of them is not a JSON object.
func (a Arguments) Repeatable() string {
	if text := strings.TrimSpace(string(a)); !strings.HasPrefix(text, "{") || !json.Valid([]byte(text)) {
		return "{}"
	}
	return string(a)
}
