// Package action is the CI entry: a workflow's or a pipeline's event in, and the job's
// summary, annotations, outputs and reports out.
package action

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"assay/internal/config"
	"assay/internal/forge"
	"assay/internal/forge/all"
	"assay/internal/run"
	"assay/internal/saved"
)

// maxEventBytes is one more than the largest payload that GitHub sends.
const maxEventBytes = 25<<20 + 1

// Job is one run of a workflow's step.
type Job struct {
	CI     config.CI
	Runner run.Runner
	Log    *slog.Logger
	// Out is the job's log, where the runner looks for workflow commands.
	Out     io.Writer
	Version string
	// Plan is set in a job that publishes one.
	Plan *saved.Plan
}

// Run handles the job's event, and reports on it through the runner.
func (j Job) Run(ctx context.Context) (run.Result, error) {
	result, err := j.handle(ctx)
	return result, errors.Join(err, j.save(result), j.report(result, err), j.saveCodeQuality(result, err))
}

func (j Job) handle(ctx context.Context) (run.Result, error) {
	event, err := j.event()
	if err != nil {
		return run.Result{}, err
	}
	if j.Runner.Host.Warrants.Only && (j.CI.EventName == "push" || j.CI.EventName == "schedule") {
		return run.Result{}, &config.Error{Where: j.CI.EventName, Err: errors.New(
			"this event has no pull request, so nothing was checked; run `assay warrant revalidate --since REF` on a checkout")}
	}
	if !run.Asks(event) {
		j.Log.Info("nothing to do", "event", event.Name)
		return run.Result{}, nil
	}

	request := run.Request{Event: event, Publish: j.CI.ReportDir == "" || j.Saves(), Save: j.Saves(), Plan: j.Plan, Job: j.CI.Job, Checkouts: j.CI.Checkouts}
	if err := j.requireToken(event); err != nil && request.Publish {
		return run.Result{}, err
	}
	access := all.Access{Host: j.Runner.Host, Writes: request.Publish && !request.Save, Secret: j.Runner.Masker.Add, Warn: j.Runner.Warn}
	host, err := all.Connect(ctx, access, event.Repo)
	if err != nil {
		return run.Result{}, err
	}
	result, err := j.Runner.PullRequest(ctx, host, request)
	if result.Decision.Reason != "" {
		j.Log.Info("decided", "event", event.Name, "requester", event.Sender.Login, "reason", result.Decision.Reason)
	}
	return result, err
}

// requireToken lets a fork's own run go without, since it has the rules alone and writes nothing.
func (j Job) requireToken(event forge.Event) error {
	switch {
	case j.CI.NoBot == nil:
		return j.Runner.Host.RequireToken()
	case event.Kind == forge.Changed && event.Fork && !event.Privileged && !j.Runner.Host.HoldsSecrets():
		return nil
	default:
		return j.CI.NoBot
	}
}

func (j Job) event() (forge.Event, error) {
	if j.CI.Event != nil {
		event := *j.CI.Event
		// Protected variables reach no fork's pipeline, wherever it runs.
		event.Privileged = event.Privileged && j.CI.NoBot == nil
		return event, nil
	}
	if j.CI.EventName == "" {
		return forge.Event{Kind: forge.Changed, Name: "a job that names a pull request", Repo: j.CI.Repo, Number: j.CI.Number, Privileged: true}, nil
	}
	payload, err := readEvent(j.CI.EventFile)
	if err != nil {
		return forge.Event{}, &config.Error{Where: "GITHUB_EVENT_PATH", Err: err}
	}
	event, err := all.ParseEvent(j.Runner.Host, j.CI.EventName, payload)
	if err != nil {
		return forge.Event{}, &config.Error{Where: "GITHUB_EVENT_PATH", Err: err}
	}

	if event.Repo == "" {
		event.Repo = j.CI.Repo
	}
	if event.Kind == forge.Dispatched && event.Number == 0 {
		event.Number = j.CI.Number
	}
	switch {
	case !strings.EqualFold(event.Repo, j.CI.Repo):
		return event, &config.Error{Where: "GITHUB_EVENT_PATH", Err: fmt.Errorf("the event is about %s, but the job is for %s", event.Repo, j.CI.Repo)}
	case event.Kind == forge.Dispatched && event.Number == 0:
		return event, &config.Error{Where: "the workflow's input `pr`", Err: config.ErrNoTarget}
	default:
		return event, nil
	}
}

func readEvent(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxEventBytes))
}
