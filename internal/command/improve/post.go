package improve

import (
	"fmt"
	"strings"

	"assay/internal/command"
	"assay/internal/command/suggest"
	"assay/internal/config"
	"assay/internal/report"
	"assay/internal/safetext"
)

func post(r *report.Report, view command.View) command.Post {
	options := view.Settings.Commands.Improve
	finished, empty := suggest.Finished(r), len(r.Suggestions) == 0
	if finished && empty && !options.PostEmpty {
		return command.Post{}
	}
	post := page(view.Settings.Commands).Post(r, view)
	// A run that gave nothing but its failure must not erase the last suggestions.
	post.Persistent = options.Persistent && (finished || !empty)
	return post
}

func page(settings config.Commands) suggest.Page {
	options := settings.Improve
	heading := safetext.Trusted("## Assay's suggestions")
	if settings.LegacyMarkers {
		heading = safetext.Trusted("## PR Code Suggestions ✨\n\n<!-- pr-agent:improve:summary -->")
	}
	return suggest.Page{
		Heading: heading,
		Nothing: "The model read the change, and has nothing to suggest.",
		Columns: []suggest.Column{
			{Name: "Category", Of: func(s report.Suggestion) string { return strings.ToUpper(category(s)[:1]) + category(s)[1:] }},
			{Name: "Impact", Of: func(s report.Suggestion) string { return impact(s, options) }},
		},
		Inline: func(s report.Suggestion) bool {
			score, given := suggest.Score(s)
			return options.Committable || given && options.InlineFrom > 0 && score >= options.InlineFrom
		},
		Brief: options.Committable,
	}
}

func impact(s report.Suggestion, options config.ImproveOptions) string {
	score, given := suggest.Score(s)
	name := "Low"
	switch {
	case !given:
		return "Not scored"
	case score >= options.High:
		name = "High"
	case score >= options.Medium:
		name = "Medium"
	}
	return fmt.Sprintf("%s (%d)", name, score)
}
