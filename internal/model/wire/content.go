package wire

import (
	"encoding/json"
	"strings"
)

// Content is the text of a message, sent as a string, as null or as a list of blocks.
// Thinking, and any other block that is not text, is left out.
type Content string

// UnmarshalJSON reads any of the three forms.
func (c *Content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var blocks []struct{ Type, Text string }
	if err := json.Unmarshal(data, &blocks); err != nil {
		return err
	}
	var text strings.Builder
	for _, block := range blocks {
		if block.Type == "text" {
			text.WriteString(block.Text)
		}
	}
	*c = Content(text.String())
	return nil
}
