package help

import (
	"strings"
	"testing"

	"assay/internal/command"
	"assay/internal/slash"
)

func TestHelpListsWhatItIsGiven(t *testing.T) {
	help := New([]command.Command{{Name: slash.Improve, Purpose: "Suggests."}, {Name: slash.Ask, Takes: "QUESTION", Purpose: "Answers."}, {Name: slash.Help}})
	for _, question := range []string{"", "How do I use hunter2?"} {
		r, err := help.Run(t.Context(), command.Job{Request: command.Request{Text: question}})
		if err != nil || !r.Complete() || !help.Free {
			t.Fatal(r, err)
		}
		comment := help.Post(r, command.View{}).Comment.String()
		t.Log("\n" + comment + "\n" + help.Text(r, command.View{}))
		for _, shown := range []string{comment, help.Text(r, command.View{})} {
			for _, want := range []string{"/ask QUESTION", "Answers.", "/dismiss", "/accept-claim", "/apply ID", "Shows this list.", "docs/commands.md"} {
				if strings.Count(shown, want) != 1 {
					t.Errorf("want %q once in:\n%s", want, shown)
				}
			}
			if strings.Contains(shown, noQuestion) != (question != "") || strings.Contains(shown, "hunter2") {
				t.Errorf("for %q:\n%s", question, shown)
			}
		}
	}
}
