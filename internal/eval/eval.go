// Package eval replays changes that are known to have brought in a defect, and measures
// how often a review finds it, or how often the first prompt holds the code needed to.
package eval

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"assay/internal/config"
	"assay/internal/report"
	"assay/internal/run"
	"assay/internal/slash"
)

// Clones says where the user keeps the repositories.
type Clones struct {
	// Dir is one repository, or with Folder set a folder of them.
	Dir string
	// Folder is Dir's content.
	Folder fs.FS
}

func (c Clones) find(repo string) (string, error) {
	if c.Folder == nil {
		return c.Dir, nil
	}
	if repo == "" {
		return "", errors.New(`it names no "repo"; add one, or use -C`)
	}
	for _, name := range []string{repo, strings.ReplaceAll(repo, "/", "+"), path.Base(repo)} {
		for _, folder := range []string{name, name + ".git"} {
			// Git would take any other folder for part of a repository above it.
			for _, mark := range []string{".git", "HEAD"} {
				if _, err := fs.Stat(c.Folder, path.Join(folder, mark)); err == nil {
					return filepath.Join(c.Dir, folder), nil
				} else if !errors.Is(err, fs.ErrNotExist) {
					return "", err
				}
			}
		}
	}
	return "", fmt.Errorf("there is no clone of it; clone %s into %s", repo, filepath.Join(c.Dir, repo))
}

// Run replays the cases in turn, under one ceiling for them all. With no model, or in a
// dry run, it measures context instead and calls nothing. It fails only if ctx ends.
func Run(ctx context.Context, runner run.Runner, clones Clones, cases []Case, progress func(done int)) (*Results, error) {
	results := &Results{Schema: schema, Measure: Findings, Model: runner.Host.Model.Name, ToleranceLines: toleranceLines}
	if runner.DryRun || !runner.Host.UsesModel() {
		results.Measure, runner.DryRun, runner.Host = Context, true, withPlaceholder(runner.Host)
	}
	ceiling := runner.Host.Ceiling
	for i, c := range cases {
		progress(i)
		outcome, began := Outcome{ID: c.ID}, time.Now()
		runner.Host.Ceiling.Tokens = ceiling.Tokens - results.Total.InputTokens - results.Total.OutputTokens
		if ceiling.USD > 0 && results.Total.CostUSD != nil {
			runner.Host.Ceiling.USD = ceiling.USD - *results.Total.CostUSD
		}
		var err error
		if left := runner.Host.Ceiling; left.Tokens <= 0 || ceiling.USD > 0 && left.USD <= 0 {
			err = errors.New("earlier cases reached the ceiling; raise max_tokens_per_run or max_cost_per_run")
		} else {
			err = outcome.replay(ctx, runner, clones, c)
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if err != nil {
			outcome.Error = runner.Masker.Mask(err.Error())
		}
		outcome.Seconds = time.Since(began).Round(time.Millisecond).Seconds()
		results.add(outcome)
	}
	return results, nil
}

// withPlaceholder gives a dry run a model to plan for.
func withPlaceholder(host config.Host) config.Host {
	if host.RulesOnly = false; host.Model.Name == "" {
		host.Model.Name, host.Model.URL = "none", &url.URL{Scheme: "http", Host: "model.invalid"}
		host.Model.Prices = config.Prices{"none": {}}
	}
	return host
}

func (o *Outcome) replay(ctx context.Context, runner run.Runner, clones Clones, c Case) error {
	dir, err := clones.find(c.Repo)
	if err != nil {
		return err
	}
	change, err := c.verify(ctx, dir)
	if err != nil {
		return err
	}
	result, err := runner.Local(ctx, run.LocalTarget{Dir: dir, Base: c.Parent, Head: c.Introducing}, slash.Order{Name: slash.Review})
	r := result.Report
	if r != nil {
		o.Spend = Spend{InputTokens: r.Usage.InputTokens, OutputTokens: r.Usage.OutputTokens, CostUSD: r.Usage.CostUSD}
	}
	switch {
	case err != nil:
		return err
	case runner.DryRun && r.Previewed():
		return o.scoreContext(c, r)
	case !r.Complete():
		return fmt.Errorf("the review is incomplete: %s", shortfall(r))
	}
	if i := slices.IndexFunc(r.Coverage, func(file report.Coverage) bool { return file.Path == c.File }); i >= 0 && r.Coverage[i].Status != report.Reviewed {
		return fmt.Errorf("no model read %s: %s", c.File, r.Coverage[i].Reason)
	}
	o.scoreFindings(c, r.Findings, change)
	return nil
}

func shortfall(r *report.Report) string {
	if len(r.Failures) > 0 {
		return r.Failures[0]
	}
	for _, file := range r.Coverage {
		if file.Status == report.Unread && file.Reason != report.DryRunReason {
			return file.Path + ": " + file.Reason
		}
	}
	return r.Denial
}
