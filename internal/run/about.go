package run

import (
	"context"
	"time"

	"assay/internal/report"
	"assay/internal/slash"
)

// About is what a list of runs needs, beyond the reports.
type About struct {
	// Number, Title, Author and Head are empty if the pull request was not looked up. Title is masked.
	Number              int
	Title, Author, Head string
	Commands            []slash.Name
	// Usage is that of all the commands together.
	Usage report.Usage
	Took  time.Duration
}

func (r *pullRequestRun) about(ctx context.Context) About {
	about := About{
		Number: r.pr.Number, Author: r.pr.Author.Login, Head: r.facts.Head,
		Commands: r.commands(), Usage: r.used, Took: time.Since(r.began),
	}
	if r.pr.Title != "" {
		about.Title = r.redactor(context.WithoutCancel(ctx))(r.pr.Title)
	}
	return about
}

// commands names the comments that steer a review as they are typed, though none is an order.
func (r *pullRequestRun) commands() (names []slash.Name) {
	switch {
	case r.facts.Applying:
		return []slash.Name{"apply"}
	case r.facts.Dismissing:
		return []slash.Name{"dismiss"}
	case r.facts.Accepting:
		return []slash.Name{"accept-claim"}
	}
	for _, order := range r.orders {
		names = append(names, order.Name)
	}
	return names
}
