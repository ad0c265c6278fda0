// Package ask answers a question about a change, or about some of its lines.
package ask

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"assay/internal/command"
	"assay/internal/command/reading"
	"assay/internal/diff"
	"assay/internal/evidence"
	"assay/internal/lazy"
	"assay/internal/report"
	"assay/internal/slash"
)

// Command is /ask.
var Command = command.Command{
	Name:    slash.Ask,
	Takes:   "QUESTION",
	Purpose: "Answers a question about the change, or about the lines that it is asked on.",
	Light:   true, Run: run,
	Post: post,
	Text: text,
}

var (
	//go:embed prompts/system.md
	system string
	//go:embed prompts/answer.json
	schema []byte
	//go:embed prompts/merge.md
	mergeSystem string
	//go:embed prompts/merge.json
	mergeSchema []byte
)

const (
	questionBytes = 4000
	answerBytes   = 12_000
	// mergeBytes is shared among the answers that are merged.
	mergeBytes = 48_000
)

var imageLink = lazy.Regexp(`(?i)!\[[^\]]*\][(\[]|<img\b|https?://\S+(\.(png|jpe?g|gif|webp|svg)\b|/user-attachments/assets/)`)

// reply is a model's answer to one call.
type reply struct {
	Answer string                   `json:"answer"`
	Quotes evidence.Optional[quote] `json:"quotes"`
}

func check(r *reply) error {
	if strings.TrimSpace(r.Answer) == "" {
		return errors.New(`the object has no "answer"`)
	}
	return nil
}

// asking is one question on its way to an answer.
type asking struct {
	*reading.Session
	job    command.Job
	clean  *reading.Cleaner
	answer *report.Answer
}

func run(ctx context.Context, job command.Job) (*report.Report, error) {
	session, err := reading.Begin(ctx, job, slash.Ask)
	if err != nil {
		return nil, err
	}
	a := asking{Session: session, job: job, clean: reading.NewCleaner(ctx, job.Secrets), answer: &report.Answer{}}
	a.Report.Answer = a.answer

	task, refusal := a.task()
	if err := a.clean.Err(); err != nil {
		return nil, err
	}
	if refusal != nil {
		a.Report.Fail(refusal.Error())
	} else if err := errors.Join(a.ask(ctx, task), a.clean.Err()); err != nil {
		return nil, err
	}
	return a.Finish()
}

// task's error tells the asker why no model is asked.
func (a asking) task() (reading.Task[reply], error) {
	request := a.job.Request
	task := reading.Task[reply]{
		Command: slash.Ask, System: system, Schema: schema, Closing: "Answer the question, as one JSON object.", Context: true, Check: check,
	}
	question := strings.TrimSpace(request.Text)
	switch {
	case question == "":
		return task, errors.New("there is no question: write it after the command, as in `/ask Why is the lock needed?`")
	case len(question) > questionBytes:
		return task, fmt.Errorf("the question is over %d bytes: ask a shorter one", questionBytes)
	}
	a.answer.Question, a.answer.UnseenImage = a.clean.Redact(question), imageLink().MatchString(question)
	task.Blocks = []reading.Block{{Name: "QUESTION", Text: question}}
	if request.On.Path == "" {
		return task, nil
	}

	file := a.fileAt(request.On.Path)
	if file == nil {
		return task, errors.New("the file that this was asked on is no longer in the change: ask in the conversation")
	}
	a.answer.About, a.answer.Moved = passageAt(file, request.On), request.On.Commit != a.job.Subject.Head
	task.Wants, task.Unwanted = func(f *diff.File) bool { return f == file }, "the question is about another file"
	task.Blocks = append(task.Blocks, reading.Block{Name: "LINES", Text: a.marked(file)})
	if a.job.Settings.Commands.Ask.History && len(request.Thread) > 0 {
		task.Blocks = append(task.Blocks, reading.Block{Name: "THREAD", Text: a.thread()})
	}
	return task, nil
}

func (a asking) ask(ctx context.Context, task reading.Task[reply]) error {
	parts, err := reading.Read(ctx, a.Session, task)
	if err != nil {
		return err
	}
	a.cite(parts)
	switch {
	case len(parts) > 1:
		return a.merge(ctx, parts)
	case len(parts) == 1:
		a.answer.Text = a.Clean(parts[0].Answer.Answer, answerBytes)
	case a.Report.Complete() && a.Report.Preview == nil:
		a.Report.Fail("the question is about no file that a model may read")
	}
	return nil
}

// merge falls back on the parts' own answers, which have been paid for.
func (a asking) merge(ctx context.Context, parts []reading.Part[reply]) error {
	task := reading.Task[reply]{
		Command: slash.Ask, System: mergeSystem, Schema: mergeSchema, Closing: "Give the one answer, as one JSON object.", Check: check,
		Blocks: []reading.Block{{Name: "QUESTION", Text: a.answer.Question}},
	}
	// A token is rarely under two bytes, so this leaves half of a small window free.
	room := min(mergeBytes, int(a.job.Settings.Model.ContextTokens))
	var separate []string
	for i, part := range parts {
		task.Blocks = append(task.Blocks, reading.Block{Name: "PART", Text: a.Clean(part.Answer.Answer, room/len(parts))})
		separate = append(separate, fmt.Sprintf("# From part %d of %d", i+1, len(parts)), a.Clean(part.Answer.Answer, answerBytes/len(parts)))
	}
	merged, ok, err := reading.Once(ctx, a.Session, task)
	if a.answer.Text = strings.Join(separate, "\n\n"); ok {
		a.answer.Text = a.Clean(merged.Answer, answerBytes)
	}
	return err
}
