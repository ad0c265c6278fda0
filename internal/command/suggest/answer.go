package suggest

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"assay/internal/evidence"
)

// most bounds the suggestions of one answer, and those that one comment considers.
const most = 200

// Answer is a model's reply to one call.
type Answer struct {
	Suggestions []proposal `json:"suggestions"`
}

// proposal is a suggestion as a model gave it. Nothing in it has been checked.
type proposal struct {
	Path        string        `json:"path"`
	Quote       string        `json:"quote"`
	Replacement *string       `json:"replacement"`
	NearLine    evidence.Hint `json:"near_line"`
	// These are optional, so a wrong one costs nothing else.
	Title    words `json:"title"`
	Reason   words `json:"reason"`
	Category words `json:"category"`
	Score    score `json:"score"`
}

// check refuses an answer that would otherwise read as having nothing to suggest.
func check(a *Answer) error {
	switch {
	case a.Suggestions == nil:
		return errors.New(`the answer has no "suggestions" list`)
	case len(a.Suggestions) > most:
		return fmt.Errorf("the answer has over %d suggestions", most)
	default:
		return nil
	}
}

// words is a string, or empty if the model gave anything else.
type words string

func (w *words) UnmarshalJSON(raw []byte) error {
	var texts evidence.Optional[string]
	err := texts.UnmarshalJSON(raw)
	*w = words(strings.Join(texts, " "))
	return err
}

// topScore ends the scale, which starts at 0.
const topScore = 10

// score has no value unless the model gave a number on the scale.
type score struct{ value *int }

func (s *score) UnmarshalJSON(raw []byte) error {
	text := strings.TrimSuffix(strings.Trim(string(raw), `" `), "/10")
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= 0 && n <= topScore {
		s.value = new(int(math.Round(n)))
	}
	return nil
}
