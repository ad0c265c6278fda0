package rest

import (
	"encoding/json"
	"fmt"
	"strings"

	"assay/internal/forge"
	"assay/internal/lazy"
)

// Inputs are those of a workflow that someone started by hand.
type Inputs struct {
	PR       input `json:"pr"`
	PRNumber input `json:"pr_number"`
	SHA      input `json:"sha"`
}

// input is what someone typed into a dispatch, which arrives as a string or a number.
type input string

func (i *input) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		text = string(data)
	}
	*i = input(strings.TrimPrefix(strings.TrimSpace(text), "#"))
	return nil
}

var typedCommitPattern = lazy.Regexp(`^(?:[0-9a-f]{7,64})?$`)

// Event is what the sender asked for.
func (in Inputs) Event(sender forge.User) (forge.Event, error) {
	event := forge.Event{Kind: forge.Dispatched, Sender: sender, Head: strings.ToLower(string(in.SHA))}
	if !typedCommitPattern().MatchString(event.Head) {
		return event, fmt.Errorf("the input sha is %.80q; give a commit id", in.SHA)
	}
	for _, typed := range []input{in.PR, in.PRNumber} {
		if typed == "" {
			continue
		}
		number, ok := ParseNumber(string(typed))
		if !ok || event.Number != 0 && event.Number != number {
			return event, fmt.Errorf("the input pr or pr_number is %.80q; give one pull request's number", typed)
		}
		event.Number = number
	}
	return event, nil
}
