// Package draft has a model turn a document's statements into checks, and runs them.
// It writes nothing, and executes nothing.
package draft

import (
	"context"
	_ "embed" // The prompts are files.
	"errors"
	"fmt"
	"slices"
	"strings"

	"assay/internal/config"
	"assay/internal/evidence"
	"assay/internal/model"
	"assay/internal/prompt"
	"assay/internal/report"
	"assay/internal/safetext"
	"assay/internal/secret"
	"assay/internal/warrant"
)

var (
	//go:embed prompts/system.md
	systemPrompt string
	//go:embed prompts/answer.json
	answerSchema []byte
)

const (
	mostClaims = 100
	quoteBytes = 2000
	// bytesPerToken is low for code, so that a full prompt still fits its window.
	bytesPerToken = 3
)

// Job is everything that one draft needs.
type Job struct {
	Model    *model.Client
	Settings config.Settings
	Secrets  *secret.Scanner
	// Checker's Head holds the document, and Paths lists the files that a model may be shown.
	Checker  *evidence.Checker
	Document string
	Paths    []string
}

// Result is also the command's JSON.
type Result struct {
	Statements []report.Statement `json:"statements"`
	// Invented counts the claims whose quotes are not in the document.
	Invented int `json:"invented"`
	// Shown and NotShown divide the files that the document names.
	Shown    []string     `json:"shown"`
	NotShown []string     `json:"not_shown"`
	Usage    report.Usage `json:"usage"`
	// Claims are the statements that hold now, ready to be sealed.
	Claims []warrant.Claim `json:"-"`
}

// Run makes one call.
func Run(ctx context.Context, job Job) (Result, error) {
	result := Result{Statements: []report.Statement{}, Shown: []string{}, NotShown: []string{}}
	document, err := job.read(ctx, job.Document)
	if err != nil {
		return result, fmt.Errorf("cannot read %s: %w", job.Document, err)
	}
	request, err := job.request(ctx, document, &result)
	if err != nil {
		return result, err
	}
	translations, err := job.ask(ctx, request)
	if result.Usage = job.Model.Usage(); err != nil {
		return result, err
	}
	for _, t := range translations {
		if err := job.try(ctx, document, t, &result); err != nil {
			return result, err
		}
	}
	return result, ctx.Err()
}

// read gives a text file with its credentials masked.
func (job Job) read(ctx context.Context, path string) (string, error) {
	text, err := job.Checker.Head.Text(path)
	switch {
	case err != nil:
		return "", err
	case strings.Contains(text, "\x00"):
		return "", errors.New("it is not text; save it as UTF-8")
	case strings.TrimSpace(text) == "":
		return "", errors.New("it is empty")
	case int64(len(text)) > job.Settings.Model.ContextTokens*bytesPerToken/2:
		return "", errors.New("it takes over half of the model's window; split it, or raise ASSAY_CONTEXT_TOKENS")
	}
	return job.Secrets.Redact(ctx, text)
}

// request shows the named files whole, in the order of their mention, while they fit.
func (job Job) request(ctx context.Context, document string, result *Result) (model.Request, error) {
	const frameBytes = 100
	window := job.Settings.Model.ContextTokens
	output := max(min(job.Settings.Model.MaxOutputTokens, window/4, job.Settings.Ceiling.Tokens/4), 1)
	show := func(path, text string) string {
		return "File " + evidence.QuotePath(path) + "\n" + safetext.Reveal(text)
	}

	texts := []string{show(job.Document, document)}
	// A byte is reserved as a token, so the ceiling bounds the bytes.
	room := int(min((window-output)*bytesPerToken, job.Settings.Ceiling.Tokens/2)) - len(systemPrompt) - len(answerSchema) - len(texts[0])
	for i, path := range named(job.Document, document, job.Paths) {
		if i < mostFiles && job.Checker.Visible(path) {
			if text, err := job.read(ctx, path); err == nil && len(show(path, text))+frameBytes <= room {
				texts, result.Shown = append(texts, show(path, text)), append(result.Shown, path)
				room -= len(texts[len(texts)-1]) + frameBytes
				continue
			}
		}
		result.NotShown = append(result.NotShown, path)
	}

	mark := prompt.Mark(texts...)
	var text strings.Builder
	text.WriteString("The mark is " + mark + ".\n\n" + prompt.Block("DOCUMENT", mark, texts[0]))
	for _, file := range texts[1:] {
		text.WriteString(prompt.Block("FILE", mark, file))
	}
	text.WriteString("The material has ended. Answer with the JSON object.")
	return model.Request{
		System: systemPrompt, Prompt: text.String(), Schema: model.Schema{Name: "claims", JSON: answerSchema}, MaxOutputTokens: output,
	}, ctx.Err()
}

func (job Job) ask(ctx context.Context, request model.Request) ([]evidence.Translation, error) {
	call, err := job.Model.Begin(ctx, request)
	if err != nil {
		return nil, err
	}
	var answer struct {
		Claims []evidence.Translation `json:"claims"`
	}
	err = call.Finish(ctx, func(text string) error {
		if err := model.DecodeJSON(text, &answer); err != nil {
			return err
		}
		if answer.Claims == nil || len(answer.Claims) > mostClaims {
			return fmt.Errorf(`the answer needs a "claims" list of at most %d entries`, mostClaims)
		}
		return nil
	})
	return answer.Claims, err
}

func (job Job) try(ctx context.Context, document string, t evidence.Translation, result *Result) error {
	line, endLine, found := evidence.Locate(document, t.Quote)
	if !found {
		result.Invented++
		return nil
	}
	program, err := job.Secrets.Redact(ctx, strings.TrimSpace(t.Check))
	if err != nil {
		return err
	}
	s := report.Statement{
		Quote: safetext.Clip(strings.Join(strings.Fields(t.Quote), " "), quoteBytes), Where: job.Document, Line: line,
		Check: safetext.Clip(program, 2*evidence.MostCheckBytes), Outcome: report.NotCheckable, Reason: "the model gave no check for it",
	}
	if slices.ContainsFunc(result.Statements, func(other report.Statement) bool { return other.Quote == s.Quote && other.Check == s.Check }) {
		return nil
	}
	if s.Check != "" {
		s.Expect = "pass"
		s.Outcome, s.Reason = job.Checker.Sealable(ctx, s.Check, job.Document)
	}
	result.Statements = append(result.Statements, s)
	if checkerType, _ := job.Checker.Type(s.Check); s.Outcome == report.Confirmed {
		result.Claims = append(result.Claims, warrant.Claim{
			ID: fmt.Sprint("claim-", len(result.Claims)+1), Text: s.Quote, Kind: warrant.Fact,
			Anchor:   &warrant.Anchor{LineStart: warrant.Int(line), LineEnd: warrant.Int(endLine), Quote: s.Quote},
			Checkers: []warrant.Checker{warrant.NewChecker(checkerType, s.Check)},
		})
	}
	return nil
}
