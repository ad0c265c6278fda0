package all

import (
	"strings"
	"testing"

	"assay/internal/command"
	"assay/internal/config"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/slash"
)

func TestEveryCommandCanBeTypedAndEndsWithItsFooter(t *testing.T) {
	view := command.View{Settings: config.Settings{Commands: config.DefaultCommands()}, Footer: safetext.Trusted("The footer.")}
	view.MayEdit, view.MayLabel, view.MaySuggest = true, true, true
	for _, c := range Commands() {
		failed := &report.Report{Command: c.Name, Failures: []string{"no model"}}
		if order, ok := slash.ParseOrder("/"+string(c.Name), Names()); !ok || order.Name != c.Name {
			t.Errorf("no comment can ask for %s", c.Name)
		}
		if post := c.Post(failed, view); !strings.HasSuffix(post.Comment.String(), "The footer.") || post.Describe != nil || len(post.Labels.Among) > 0 {
			t.Errorf("%s posts this when it fails: %+v", c.Name, post)
		}
	}
}
