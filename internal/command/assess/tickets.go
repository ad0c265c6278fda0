package assess

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"assay/internal/background"
	"assay/internal/command"
	"assay/internal/command/reading"
	"assay/internal/forge"
	"assay/internal/lazy"
	"assay/internal/report"
	"assay/internal/slash"
)

// Tickets are carried in a comment from push to push, so they are small.
const (
	mostJudged = 3
	// mostTried allows for numbers that turn out to be pull requests.
	mostTried = 6
	mostNamed = 8
	// mostListed is the requirements that a ticket keeps.
	mostListed = 8

	issueBytes, commentBytes = 10_000, 1000
	textBytes, noteBytes     = 140, 400
)

// branchNumber is as in "fix/12-crash".
var branchNumber = lazy.Regexp(`(?:^|/)([1-9]\d{0,8})(?:[-_]|$)`)

func branchNumbers(job command.Job) []int {
	match := branchNumber().FindStringSubmatch(job.Request.Branch)
	if match == nil || !job.Settings.Commands.Review.TicketFromBranch {
		return nil
	}
	number, _ := strconv.Atoi(match[1]) // The pattern allows nine digits.
	return []int{number}
}

func authorsWords(job command.Job) string { return job.Change.Title + "\n" + job.Change.Description }

// judging is one run's reading of the linked issues.
type judging struct {
	job     command.Job
	session *reading.Session
	tickets []report.Ticket
	// issues holds the text of each ticket that the model is asked about.
	issues []reading.Block
}

func judgeTickets(ctx context.Context, job command.Job, r *report.Report) ([]report.Ticket, error) {
	issues, lacking := issuesOf(ctx, job)
	// The review has its own account of the files, and this reading needs no tool or log.
	job.Equip, job.Equipment, job.AlreadyRead, job.Unfinished = nil, command.Equipment{}, nil, nil
	session, err := reading.Begin(ctx, job, slash.Review)
	if err != nil {
		return nil, err
	}
	if lacking != nil {
		r.Note("linked issues were not assessed: " + session.Clean(lacking.Error(), noteBytes))
		return nil, ctx.Err()
	}

	j := &judging{job: job, session: session}
	if more := j.gather(ctx, issues); more > 0 {
		r.Note(fmt.Sprintf("%d more links to issues were not looked at", more))
	}
	if err := j.judge(ctx); err != nil {
		return nil, err
	}
	own, err := session.Finish()
	if err != nil {
		return nil, err
	}
	for _, failure := range own.Failures {
		r.Note("in assessing linked issues: " + failure)
	}
	for _, name := range own.Guidance {
		if !slices.Contains(r.Guidance, name) {
			r.Guidance = append(r.Guidance, name)
		}
	}
	return j.tickets, nil
}

func issuesOf(ctx context.Context, job command.Job) (*background.Issues, error) {
	equipment, err := job.Equipment, error(nil)
	if equipment.Issues == nil && job.Equip != nil {
		equipment, err = job.Equip(ctx)
	}
	if err == nil && equipment.Issues == nil {
		err = errors.New("this run cannot read issues")
	}
	return equipment.Issues, err
}

// gather makes a ticket of each link, and returns how many it had no room for.
func (j *judging) gather(ctx context.Context, issues *background.Issues) (more int) {
	links := issues.Links(authorsWords(j.job))
	typed := len(links)
	for _, number := range branchNumbers(j.job) {
		if link := (background.Link{Number: number}); !slices.Contains(links, link) {
			links = append(links, link)
		}
	}

	tried := 0
	for i, link := range links {
		if len(j.tickets) == mostNamed {
			return len(links) - i
		}
		ticket := report.Ticket{Number: link.Number}
		switch {
		case link.Repo != "":
			ticket.Repo, ticket.Reason = j.session.Clean(link.Repo, textBytes), "another repository's issue is not read"
		case link.Number == j.job.Request.Number:
			continue
		case len(j.issues) == mostJudged || tried == mostTried:
			ticket.Reason = "only the first links are read"
		default:
			tried++
			thread, err := issues.Read(ctx, link.Number)
			// A number in a branch's name may be a year or a version.
			if thread.PullRequest || i >= typed && errors.Is(err, forge.ErrNoIssue) {
				continue
			}
			j.admit(&ticket, thread, err)
		}
		j.tickets = append(j.tickets, ticket)
	}
	return 0
}

func (j *judging) admit(ticket *report.Ticket, thread background.Thread, err error) {
	if err != nil {
		ticket.Reason = j.session.Clean(err.Error(), noteBytes)
		return
	}
	ticket.Title = j.session.Clean(thread.Title, textBytes)
	texts := []string{fmt.Sprintf("Issue %d: %s", ticket.Number, j.session.Clean(thread.Title+"\n\n"+thread.Body, issueBytes))}
	for _, post := range thread.Posts {
		texts = append(texts, "A maintainer added: "+j.session.Clean(post.Body, commentBytes))
	}
	j.issues = append(j.issues, reading.Block{Name: "ISSUE", Text: strings.Join(texts, "\n\n")})
}
