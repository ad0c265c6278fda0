package propose

import (
	"context"
	_ "embed" // The prompts are files.
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"assay/internal/budget"
	"assay/internal/command/reading"
	"assay/internal/model"
	"assay/internal/prompt"
)

var (
	//go:embed prompts/system.md
	writerPrompt string
	//go:embed prompts/answer.json
	answerSchema []byte
	//go:embed prompts/judge.md
	judgePrompt string
	//go:embed prompts/judgement.json
	judgementSchema []byte
)

// role is what a model is asked to do with the findings and their files.
type role struct {
	system string
	schema model.Schema
}

var (
	writing = role{writerPrompt, model.Schema{Name: "patch", JSON: answerSchema}}
	judging = role{judgePrompt, model.Schema{Name: "judgement", JSON: judgementSchema}}
)

// words is optional text, so anything else in its place is taken for none.
type words string

func (w *words) UnmarshalJSON(data []byte) error {
	_ = json.Unmarshal(data, (*string)(w))
	return nil
}

type answer struct {
	Title words  `json:"title"`
	Body  words  `json:"body"`
	Edits []edit `json:"edits"`
}

type edit struct {
	Path string `json:"path"`
	Old  string `json:"old"`
	// New is a pointer so that leaving it out deletes nothing.
	New *string `json:"new"`
}

func (a *answer) validate() error {
	if a.Edits == nil || slices.ContainsFunc(a.Edits, func(e edit) bool { return e.New == nil }) {
		return errors.New(`the answer needs a list of "edits", each with "path", "old" and "new"`)
	}
	return nil
}

type judgement struct {
	Reason words `json:"reason"`
	Sound  *bool `json:"sound"`
}

func (j *judgement) validate() error {
	if j.Sound == nil {
		return errors.New(`the answer needs "sound"`)
	}
	return nil
}

func (p *proposal) request(as role, more ...reading.Block) model.Request {
	blocks := slices.Concat(p.blocks, more)
	var texts []string
	for _, block := range blocks {
		texts = append(texts, block.Text)
	}
	mark := prompt.Mark(texts...)
	var text strings.Builder
	text.WriteString("The mark is " + mark + ".\n\n")
	for _, block := range blocks {
		text.WriteString(prompt.Block(block.Name, mark, block.Text))
	}
	settings := p.job.Settings
	return model.Request{
		System: as.system, Prompt: text.String() + "The blocks have ended. Answer with the JSON object.", Schema: as.schema, Window: settings.Model.ContextTokens,
		MaxOutputTokens: max(min(settings.Model.MaxOutputTokens, settings.Model.ContextTokens/4, settings.Ceiling.Tokens/4), 1),
	}
}

func (p *proposal) reserve(ctx context.Context, client *model.Client, request model.Request) error {
	if p.job.BeforeSpend == nil {
		return nil
	}
	quote := client.Quote(request)
	worst := budget.Ceiling{Tokens: quote.ReservedTokens}
	if quote.ReservedUSD != nil {
		worst.USD = *quote.ReservedUSD
	}
	return p.job.BeforeSpend(ctx, worst)
}

func ask[A any, P interface {
	*A
	validate() error
}](ctx context.Context, client *model.Client, request model.Request, into P) error {
	call, err := client.Begin(ctx, request)
	if err != nil {
		return err
	}
	return call.Finish(ctx, func(text string) error {
		*into = *new(A)
		if err := model.DecodeJSON(text, into); err != nil {
			return err
		}
		return into.validate()
	})
}
