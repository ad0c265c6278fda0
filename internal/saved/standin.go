package saved

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"assay/internal/diff"
	"assay/internal/evidence"
	"assay/internal/model"
	"assay/internal/report"
	"assay/internal/secret"
	"assay/internal/slash"
	"assay/internal/state"
)

// fixLines is how much code is quoted for a fix, of which a report keeps only the first line's number.
const fixLines = 5

// StandIn answers a command's calls from a saved report, in the form that a model would. So
// every check that the command makes of a model is made of the plan. It takes one call at a time.
type StandIn struct {
	Report Report
	// Change is the command's own, which it has masked before its first call.
	Change *diff.Change
	// Earlier are the findings that the pull request's summary remembers.
	Earlier []state.Finding
	// Reference is the pull request's, which ends a changelog's entry.
	Reference string

	// told is set once the lists have been given, which a large change's later calls must not repeat.
	told  bool
	texts map[Place][]string
}

// Complete implements [model.Provider].
func (s *StandIn) Complete(_ context.Context, request model.Request) (model.Response, error) {
	r := s.Report
	var answer any
	switch name := slash.Name(request.Schema.Name); {
	case name == "followup":
		answer = s.judgements()
	case name != r.Command || !slices.ContainsFunc(r.Coverage, func(c report.Coverage) bool { return c.Status == report.Reviewed }):
		return model.Response{}, &model.Failure{Kind: model.Rejected, Message: "it holds no model's answer: see the job that saved it", Free: true}
	case name == slash.Review:
		answer = s.review()
	case name == slash.Improve, name == slash.AddDocs:
		answer = s.suggestions()
	case name == slash.Ask:
		answer = s.reply(request.Prompt)
	case name == slash.Changelog:
		answer = struct{ Entry string }{strings.TrimSuffix(r.Summary, " ("+s.Reference+")")}
	default:
		answer = struct {
			*report.Description
			Labels []string
		}{r.Description, append([]string{}, r.Labels...)}
	}
	s.told = true
	text, err := json.Marshal(answer)
	return model.Response{Text: string(text), Stop: model.Finished}, err
}

type reviewAnswer struct {
	Summary  string
	Findings []evidence.Claim
	Claims   []evidence.Translation
}

func (s *StandIn) review() reviewAnswer {
	answer := reviewAnswer{Findings: []evidence.Claim{}}
	if s.told {
		return answer
	}
	answer.Summary = s.Report.Summary
	for _, statement := range s.Report.Statements {
		statement.Quote = strings.TrimSuffix(statement.Quote, "…")
		answer.Claims = append(answer.Claims, statement)
	}
	for _, f := range s.Report.Findings {
		if f.EndLine-f.Line >= mostQuotedLines {
			f.Replacement = nil // It is for more lines than are quoted.
		}
		if !slices.ContainsFunc(s.Earlier, func(e state.Finding) bool {
			return e.Standing == state.Open && e.ID == f.ID && e.Severity == f.Severity && e.Title == f.Title
		}) {
			answer.Findings = append(answer.Findings, evidence.Claim{
				Path: f.Path, Quote: cmp.Or(s.quote(f.Place), wholeFile(f.Place)), NearLine: evidence.Hint(f.Line),
				Severity: f.Severity, Title: f.Title, Body: f.Body, Replacement: f.Replacement, Evidence: f.Evidence,
				Security: evidence.Flag(f.Security), Steering: evidence.Flag(f.Steering),
			})
		}
	}
	return answer
}

// wholeFile is how a model points at a file that has no line to quote.
func wholeFile(at Place) string {
	if at.Line != 0 {
		return ""
	}
	return at.Path
}

type judgement struct{ ID, Status, Reason, Quote string }

// judgements leave open each earlier finding that the plan does not call fixed.
func (s *StandIn) judgements() (answer struct{ Findings []judgement }) {
	for _, earlier := range s.Earlier {
		j := judgement{ID: earlier.ID, Status: "unsure"}
		if at := slices.IndexFunc(s.Report.Fixed, func(fix Fix) bool { return fix.ID == earlier.ID }); at >= 0 {
			fix := s.Report.Fixed[at]
			fix.EndLine = min(fix.Line+fixLines-1, len(s.lines(fix.Place)))
			j.Status, j.Reason, j.Quote = "fixed", fix.Reason, s.quote(fix.Place)
		}
		if earlier.Standing == state.Open {
			answer.Findings = append(answer.Findings, j)
		}
	}
	return answer
}

type quoted struct {
	Path, Quote string
	NearLine    int `json:"near_line"`
}

type proposal struct {
	quoted
	Replacement, Title, Reason, Category string
	Score                                *int
}

func (s *StandIn) suggestions() (answer struct{ Suggestions []proposal }) {
	answer.Suggestions = []proposal{}
	for _, e := range s.Report.Suggestions {
		if !s.told {
			answer.Suggestions = append(answer.Suggestions, proposal{quoted{e.Path, e.Present, e.Line}, e.Replacement, e.Title, e.Reason, e.Category, e.Score})
		}
	}
	return answer
}

type reply struct {
	Answer string
	Quotes []quoted
}

// reply cites only the files that a call names.
func (s *StandIn) reply(prompt string) reply {
	saved := cmp.Or(s.Report.Answer, &report.Answer{})
	answer := reply{Answer: saved.Text}
	for _, p := range saved.Cited[:min(len(saved.Cited), mostListed)] {
		if strings.Contains(prompt, evidence.QuotePath(p.Path)) {
			answer.Quotes = append(answer.Quotes, quoted{p.Path, s.quote(Place{Path: p.Path, Side: p.Side, Line: p.Line, EndLine: p.EndLine}), p.Line})
		}
	}
	return answer
}

// mostQuotedLines keeps many findings on the whole of a large file from filling the memory.
const mostQuotedLines = 200

// quote is empty for a place that the change does not have.
func (s *StandIn) quote(at Place) string {
	lines := s.lines(at)
	if at.Line < 1 || at.EndLine < at.Line || at.EndLine > len(lines) {
		return ""
	}
	return strings.Join(lines[at.Line-1:min(at.EndLine, at.Line-1+mostQuotedLines)], "\n")
}

func (s *StandIn) lines(at Place) []string {
	if s.texts == nil {
		s.texts = map[Place][]string{}
		for _, message := range secret.Messages(s.Change) {
			s.texts[Place{Where: message.Where}] = diff.SplitLines(*message.Text)
		}
		for _, file := range s.Change.Files {
			s.texts[Place{Path: file.Path}], s.texts[Place{Path: file.Path, Side: report.Base}] = diff.SplitLines(file.New), diff.SplitLines(file.Old)
		}
	}
	if at.Side != report.Base {
		at.Side = ""
	}
	return s.texts[Place{Path: at.Path, Where: at.Where, Side: at.Side}]
}
