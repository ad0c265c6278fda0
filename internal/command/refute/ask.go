package refute

import (
	"context"
	_ "embed" // The prompts are files.
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"assay/internal/evidence"
	"assay/internal/model"
	"assay/internal/prompt"
)

var (
	//go:embed prompts/system.md
	systemPrompt string
	//go:embed prompts/answer.json
	answerSchema []byte
)

const (
	mostPerCall = 6
	mostTurns   = 4
	mostTime    = 2 * time.Minute
)

// judgement is a model's word on one finding.
type judgement struct {
	// Report counts from 1 within its call.
	Report evidence.Hint `json:"report"`
	Reason string        `json:"reason"`
	Wrong  bool          `json:"wrong"`
	Path   string        `json:"path"`
	Quote  string        `json:"quote"`
}

// ask makes the calls, which get room in the budget in the findings' order.
func (job Job) ask(ctx context.Context, open []*trial) {
	var calls sync.WaitGroup
	defer calls.Wait()
	slots := make(chan struct{}, max(job.Settings.Model.Parallel, 1))
	// At three bytes to a token, this leaves two thirds of the window for tools and the answer.
	for _, batch := range batches(open, int(job.Settings.Model.ContextTokens)) {
		slots <- struct{}{}
		call, err := job.Model.Begin(ctx, job.request(batch))
		calls.Go(func() {
			defer func() { <-slots }()
			var judgements []judgement
			if err == nil {
				judgements, err = finish(ctx, call)
			}
			for i, t := range batch {
				t.judgement, t.err = judgementOn(i+1, judgements), err
			}
		})
	}
}

func batches(open []*trial, roomBytes int) (all [][]*trial) {
	used := 0
	for _, t := range open {
		if len(all) == 0 || len(all[len(all)-1]) == mostPerCall || used+len(t.brief) > roomBytes {
			all, used = append(all, nil), 0
		}
		all[len(all)-1], used = append(all[len(all)-1], t), used+len(t.brief)
	}
	return all
}

func (job Job) request(batch []*trial) model.Request {
	briefs := make([]string, len(batch))
	for i, t := range batch {
		briefs[i] = t.brief
	}
	mark := prompt.Mark(briefs...)
	var text strings.Builder
	text.WriteString("The mark is " + mark + ".\n\n")
	for i, brief := range briefs {
		text.WriteString(prompt.Block(fmt.Sprint("REPORT-", i+1), mark, brief))
	}
	text.WriteString("The reports have ended. Judge each, and answer with the JSON object.")

	window := job.Settings.Model.ContextTokens
	return model.Request{
		System: systemPrompt, Prompt: text.String(), Schema: model.Schema{Name: "refutation", JSON: answerSchema},
		MaxOutputTokens: max(min(job.Settings.Model.MaxOutputTokens, window/4, job.Settings.Ceiling.Tokens/4), 1),
		Toolbox:         job.Tools, MaxTurns: mostTurns, MaxTime: mostTime, Window: window,
	}
}

// finish asks again only once after an unusable answer, since the review stands without one.
func finish(ctx context.Context, call *model.Call) (judgements []judgement, err error) {
	retried := false
	err = call.Finish(ctx, func(text string) error {
		var answer struct {
			Judgements []judgement `json:"judgements"`
		}
		err := model.DecodeJSON(text, &answer)
		if err == nil && answer.Judgements == nil {
			err = errors.New(`the answer has no "judgements" list`)
		}
		if err != nil && !retried {
			retried = true
			return err
		}
		judgements = answer.Judgements
		return nil
	})
	return judgements, err
}

// judgementOn is nil unless there is exactly one.
func judgementOn(number int, all []judgement) *judgement {
	own := slices.DeleteFunc(slices.Clone(all), func(j judgement) bool { return int(j.Report) != number })
	if len(own) != 1 {
		return nil
	}
	return &own[0]
}
