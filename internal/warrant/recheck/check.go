package recheck

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"assay/internal/check"
)

// noSandbox is the code of a checker that found nothing to confine it.
const noSandbox = "sandbox_unavailable"

// check runs the checkers that only read side by side, and then those that execute one at
// a time, so that a slow test starves no cheap check and two never compete for memory.
func (r *run) check(ctx context.Context, candidates []*candidate) {
	runnable := slices.DeleteFunc(slices.Clone(candidates), func(c *candidate) bool { return len(c.specs) == 0 })

	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for _, c := range runnable {
		readers.Go(func() error {
			r.runSpecs(ctx, c, false, func(spec check.Spec) check.Result { return r.runSpec(ctx, &r.head, spec) })
			return nil
		})
	}
	_ = readers.Wait() // None fails.

	executed := map[string]check.Result{}
	for _, c := range runnable {
		r.runSpecs(ctx, c, true, func(spec check.Spec) check.Result {
			key := fmt.Sprintf("%q %q %q %d", spec.Type, spec.Program, spec.Expect, spec.Timeout)
			if _, done := executed[key]; !done {
				executed[key] = r.runSpec(ctx, &r.head, spec)
			}
			return executed[key]
		})
		r.conclude(c)
	}
}

// runSpecs runs a candidate's checkers of one sort, until one fails.
func (r *run) runSpecs(ctx context.Context, c *candidate, executing bool, runOne func(check.Spec) check.Result) {
	for _, spec := range c.specs {
		if c.State == Broken || r.executes(spec) != executing {
			continue
		}
		result := runOne(spec)
		if c.results = append(c.results, result); result.Status != check.Fail {
			continue
		}
		c.State, c.Detail, c.Place = Broken, spec.Type+": "+result.Detail, result.Place
		c.InData = spec.Type == "C5" || strings.HasPrefix(spec.Program, "config-value:")
		if !executing && r.Base != nil {
			r.consultBase(ctx, c, spec)
		}
	}
}

func (r *run) executes(spec check.Spec) bool {
	name, _, _ := strings.Cut(spec.Program, ":")
	return slices.ContainsFunc(r.Checkers.Forms, func(form check.Form) bool {
		return form.Needs > check.Read && form.Type == spec.Type && (form.Name == name || form.Name == "")
	})
}

func (r *run) runSpec(ctx context.Context, in *check.Snapshot, spec check.Spec) check.Result {
	if ctx.Err() != nil {
		return check.Errored(outOfTime)
	}
	return r.Checkers.Run(ctx, in, spec)
}

// consultBase learns whether a failed checker passed before the change, and where.
func (r *run) consultBase(ctx context.Context, c *candidate, spec check.Spec) {
	base := &check.Snapshot{Files: r.Base.Files, At: r.head.At, Renamed: r.head.Renamed, Fuzzy: r.head.Fuzzy}
	switch was := r.runSpec(ctx, base, spec); was.Status {
	case check.Pass:
		c.newer = false
		if c.Place.Line == 0 && was.Place.Line > 0 {
			c.Place, c.OnBase = was.Place, true
		}
	case check.Fail:
		// A claim that the change wrote is not the base's to have broken.
		c.Inherited = c.Alteration == Unchanged || r.Trust != TrustHead
	default:
	}
}

// conclude turns a candidate's results into its state.
func (r *run) conclude(c *candidate) {
	if c.State == Broken {
		r.excuse(c)
		return
	}
	var details []string
	var moved, fault, refusal *check.Result
	for i := range c.results {
		switch result := &c.results[i]; {
		case result.Status == check.Pass:
			if c.Place = cmp.Or(c.Place, result.Place); result.Relocated {
				moved = cmp.Or(moved, result)
			} else if result.Detail != "" {
				details = append(details, result.Detail)
			}
		case strings.HasPrefix(result.Detail, check.Blocked), strings.HasPrefix(result.Detail, noSandbox):
			refusal = cmp.Or(refusal, result)
		default:
			fault = cmp.Or(fault, result)
		}
	}
	switch first := cmp.Or(fault, refusal); {
	case first != nil:
		c.Detail, c.Place, c.unexecuted = first.Detail, first.Place, fault == nil
	case moved != nil:
		c.State, c.Relocated, c.Detail, c.Place = Verified, true, cmp.Or(moved.Detail, "relocated"), moved.Place
	default:
		c.State, c.Detail = Verified, strings.Join(details, "; ")
	}
}

// excuse makes a failure Errored where the head is not the code that the claim speaks of.
func (r *run) excuse(c *candidate) {
	switch {
	case c.newer:
		c.Detail = "branch_behind: the claim is newer than this branch; merge or rebase, and run again (" + c.Detail + ")"
	case c.gone != "" && c.Place.Line == 0 && r.Earlier[c.WarrantID].Claims[c.ID] != Broken:
		c.Detail = fmt.Sprintf("watch_gone: %s was moved or deleted before this change", c.gone)
		c.adrift = true
	default:
		return
	}
	c.State, c.Inherited = Errored, false
}
