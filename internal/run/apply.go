package run

import (
	"context"

	"assay/internal/publish"
)

// gatherApplication finds the patch that the requester approves, should the gate allow it.
func (r *pullRequestRun) gatherApplication(ctx context.Context) error { return nil }

// apply writes the approved patch. r.open and r.source give the commits and the settings.
func (r *pullRequestRun) apply(ctx context.Context) (Result, error) { return Result{}, nil }

// proposePatches adds to a review's report, before any other command runs.
func (r *pullRequestRun) proposePatches(ctx context.Context, k *kit, result *Result) error {
	return nil
}

// offerPatches adds to a plan the patches of the review's report and of each output's.
func (r *pullRequestRun) offerPatches(ctx context.Context, result Result, plan publish.Plan) publish.Plan {
	return plan
}
