package assess

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"assay/internal/command/reading"
	"assay/internal/diff"
	"assay/internal/evidence"
	"assay/internal/report"
	"assay/internal/slash"
)

// The requirements are listed first, with no diff in sight. Each part of a large change
// is then asked about the same numbered list, so that code can add the answers up.
var (
	//go:embed prompts/list.md
	listPrompt string
	//go:embed prompts/list.json
	listSchema []byte
	//go:embed prompts/judge.md
	judgePrompt string
	//go:embed prompts/judge.json
	judgeSchema []byte
)

// mostRequirements bounds one answer. A model that gives more is looping or steered.
const mostRequirements = 60

type listing struct {
	Requirements []struct {
		Issue evidence.Hint `json:"issue"`
		Text  string        `json:"text"`
	} `json:"requirements"`
}

func (l *listing) check() error {
	if l.Requirements == nil || len(l.Requirements) > mostRequirements {
		return fmt.Errorf(`the answer needs a "requirements" list of at most %d`, mostRequirements)
	}
	return nil
}

type judgements struct {
	Judgements []judgement `json:"judgements"`
}

type judgement struct {
	Requirement evidence.Hint `json:"requirement"`
	Status      string        `json:"status"`
	Path        string        `json:"path"`
	Quote       string        `json:"quote"`
}

func (j *judgements) check() error {
	if len(j.Judgements) == 0 || len(j.Judgements) > 2*mostRequirements {
		return errors.New(`the answer needs a "judgements" list, with one entry for each requirement`)
	}
	return nil
}

// asked is a requirement of the ticket at an index.
type asked struct {
	ticket int
	text   string
}

func (j *judging) judge(ctx context.Context) error {
	if len(j.issues) == 0 {
		return nil
	}
	list, listed, err := reading.Once(ctx, j.session, reading.Task[listing]{
		System: listPrompt, Schema: listSchema, Closing: "List what the issues ask for.", Blocks: j.issues, Check: (*listing).check,
	})
	if err != nil {
		return err
	}
	if !listed {
		j.excuseRest("the model gave no usable answer")
		return nil
	}
	requirements, numbered := j.number(list)
	if len(requirements) == 0 {
		j.excuseRest(noRequirement)
		return nil
	}

	parts, err := reading.Read(ctx, j.session, reading.Task[judgements]{
		Command: slash.Review, System: judgePrompt, Schema: judgeSchema, Closing: "Judge each requirement.",
		Blocks: []reading.Block{{Name: "REQUIREMENTS", Text: numbered}}, Check: (*judgements).check,
	})
	if err != nil {
		return err
	}
	if len(parts) == 0 {
		j.excuseRest("no model read the change against it")
		return nil
	}
	for i, result := range addUp(j.job.Change, parts, len(requirements), j.session.Report.Complete()) {
		ticket := &j.tickets[requirements[i].ticket]
		result.Text, result.Path = requirements[i].text, j.session.Clean(result.Path, textBytes)
		ticket.Requirements, ticket.Head = append(ticket.Requirements, result), j.job.Subject.Head
	}
	j.excuseRest(noRequirement)
	return nil
}

const noRequirement = "the model found no requirement in it"

// excuseRest gives a reason to each ticket that has neither a reason nor a result.
func (j *judging) excuseRest(reason string) {
	for i, ticket := range j.tickets {
		if ticket.Reason == "" && len(ticket.Requirements) == 0 {
			j.tickets[i].Reason = reason
		}
	}
}

// number keeps the requirements of the issues that were shown, and lists them for a prompt.
func (j *judging) number(list listing) (requirements []asked, numbered string) {
	var lines strings.Builder
	for _, r := range list.Requirements {
		at := slices.IndexFunc(j.tickets, func(t report.Ticket) bool { return t.Reason == "" && t.Number == int(r.Issue) })
		if text := strings.Join(strings.Fields(r.Text), " "); at >= 0 && text != "" {
			requirements = append(requirements, asked{at, j.session.Clean(text, textBytes)})
			fmt.Fprintf(&lines, "%d. %s\n", len(requirements), j.session.Clean(text, noteBytes))
		}
	}
	return requirements, lines.String()
}

// addUp calls a requirement met when one part shows where, and unmet when the whole change was
// read and every part says so. All else is left to a person.
func addUp(change *diff.Change, parts []reading.Part[judgements], count int, whole bool) []report.Requirement {
	results, denials := make([]report.Requirement, count), make([]int, count)
	for _, part := range parts {
		sent := map[*diff.File]bool{}
		for _, file := range part.Files {
			sent[file] = true
		}
		index, denied := evidence.NewIndex(change, sent), map[int]bool{}
		for _, said := range part.Answer.Judgements {
			i := int(said.Requirement) - 1
			if i < 0 || i >= count || results[i].Status == report.Met {
				continue
			}
			switch report.Fulfilment(strings.ToLower(strings.TrimSpace(said.Status))) {
			case report.Met:
				results[i] = shown(index, said)
			case report.Unmet:
				denied[i] = true
			default:
			}
		}
		for i := range denied {
			denials[i]++
		}
	}
	for i := range results {
		switch {
		case results[i].Status == report.Met:
		case whole && denials[i] == len(parts):
			results[i].Status = report.Unmet
		default:
			results[i].Status = report.NeedsAHuman
		}
	}
	return results
}

// shown gives a met requirement if the quote is something that the change did. The
// description and the lines that were there before show nothing.
func shown(index *evidence.Index, said judgement) report.Requirement {
	at, err := index.Anchor(evidence.Claim{Path: said.Path, Quote: said.Quote})
	if err != nil || at.Path == "" || !touches(index.File(said.Path), at) {
		return report.Requirement{}
	}
	if at.Side == report.Base {
		at.Line = 0
	}
	return report.Requirement{Status: report.Met, Path: at.Path, Line: at.Line}
}

func touches(file *diff.File, at report.Finding) bool {
	if at.Line == 0 {
		return file.Kind == diff.Deleted || file.Kind == diff.Renamed
	}
	return slices.ContainsFunc(file.Hunks, func(hunk diff.Hunk) bool {
		return slices.ContainsFunc(hunk.Lines, func(l diff.Line) bool {
			number := l.New
			if at.Side == report.Base {
				number = l.Old
			}
			return l.Op != diff.Keep && at.Line <= number && number <= at.EndLine
		})
	})
}
