package model

import (
	"context"
	"errors"

	"assay/internal/budget"
)

var errUncounted = &budget.Refusal{
	Reason: "the server could not count the call against its ceilings, so it was not made",
	Remedy: "A maintainer can ask again; the cause is in the server's log.",
}

// hold reserves one attempt under the ceilings that runs share, and gives what settles it.
// That room is never kept between attempts, so a pause stops the very next one.
func (c *Client) hold(ctx context.Context, r *route, req Request) (settle func(used budget.Tokens), _ error) {
	if c.opts.Tab == nil {
		return func(budget.Tokens) {}, nil
	}
	end, err := c.opts.Tab.Hold(ctx, worstCase(req), r.Price)
	switch refusal, refused := errors.AsType[*budget.Refusal](err); {
	case refused:
		return nil, refusal
	case err != nil && ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		c.notify(r, &Failure{Message: "the ledger failed", Detail: err.Error()}, "")
		return nil, errUncounted
	}
	return func(used budget.Tokens) {
		if err := end(used); err != nil {
			c.notify(r, &Failure{Message: "the ledger failed", Detail: err.Error()}, "; the call stays counted at its worst case")
		}
	}, nil
}

// slim reports whether the ledger refused an attempt for its size, and there are tools or
// their results to leave out of the next.
func (cv *conversation) slim(refused Request, err error) bool {
	if !budget.Oversize(err) {
		return false
	}
	if len(refused.tools) > 0 {
		cv.cutShort()
		return true
	}
	return cv.shed()
}
