package model

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"assay/internal/budget"
)

const (
	firstWait      = 250 * time.Millisecond
	longestBackoff = 16 * time.Second
	// longestWait is the longest Retry-After that is obeyed; a longer one closes the route.
	longestWait = time.Minute
)

// Call is a request whose first attempt has room in the budget.
type Call struct {
	client *Client
	req    Request
	// room is the reservation for the next attempt without tools on roomFor, or nil.
	room    *budget.Reservation
	roomFor *route
	// spare is the reservation for an attempt with tools that is under way, or nil.
	spare *budget.Reservation
	stats Stats
}

// Begin waits until the first attempt's worst case is reserved, or gives
// budget.ErrCeiling. Calls get room in the order in which they begin. The caller
// must call Finish once, even after ctx has ended, to give the room back, and must not
// wait for another call in between: that call's retry may be waiting for this room.
func (c *Client) Begin(ctx context.Context, req Request) (*Call, error) {
	if len(c.routes) == 0 {
		return nil, errors.New("no model is configured: set ASSAY_MODEL")
	}
	if req.MaxOutputTokens <= 0 {
		return nil, errors.New("an answer needs a limit: set ASSAY_MAX_OUTPUT_TOKENS above 0")
	}
	call := &Call{client: c, req: req}
	for _, r := range c.routes {
		if r.failure() == nil {
			if err := call.reserve(ctx, r, req); err != nil {
				return nil, err
			}
			break
		}
	}
	return call, nil
}

// Finish makes attempts, route by route, until accept takes an answer, and runs the
// tools that a model calls first. Each route starts afresh. An answer
// reaches accept without its thinking; an error from accept is passed to the model
// for another try. Finish gives ctx's error, budget.ErrCeiling, a *TooLongError or
// a message with a remedy. None of them holds a provider's or a model's words.
func (call *Call) Finish(ctx context.Context, accept func(answer string) error) error {
	defer call.release()
	var causes []string
	for _, r := range call.client.routes {
		cv := call.converse(r)
		f, err := cv.try(ctx, accept)
		call.stats = cv.stats
		if f != nil {
			causes = append(causes, r.Name+": "+f.Message)
		}
		switch {
		case errors.Is(err, budget.ErrCeiling) && len(causes) > 0:
			return fmt.Errorf("%s; then %w", strings.Join(causes, "; "), err)
		case err != nil:
			return err
		case f == nil:
			return nil
		case f.TooLong != nil:
			return f.TooLong
		}
	}
	return errors.New(strings.Join(causes, "; "))
}

// try takes turns until there is an answer or one turn has spent its attempts, and
// returns the last failure, if there is one. An error ends the whole call.
func (cv *conversation) try(ctx context.Context, accept func(string) error) (*Failure, error) {
	c, r := cv.call.client, cv.route
	var f *Failure
	for retries := 0; ; {
		var req Request
		if r.failure() == nil {
			var err error
			if req, err = cv.next(ctx); err != nil {
				return f, err
			}
		}
		// Another call may have closed the route while this one waited for room.
		if down := r.failure(); down != nil {
			return down, ctx.Err()
		}
		resp, failure, err := cv.attempt(ctx, req, accept)
		if cv.slim(req, err) {
			continue
		} else if err != nil {
			return f, err
		}
		switch f = failure; {
		case f == nil && resp.Stop != WantsTools:
			return nil, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case f == nil:
			cv.takeIn(ctx, resp)
			retries = 0
		case cv.retreat(req, f):
			cv.announceRetreat(f)
		case retries >= c.opts.Retries || f.Kind == Rejected || f.Kind == Permanent || f.RetryAfter > longestWait:
			if r.lost(f) {
				c.notify(r, f, "")
			}
			return f, nil
		default:
			if err := cv.prepareRetry(ctx, f, retries); err != nil {
				return nil, err
			}
			retries++
		}
	}
}

// announceRetreat speaks of a model that takes no tools only once in a run.
func (cv *conversation) announceRetreat(f *Failure) {
	if !f.NoTools || !cv.route.refusesTools.Swap(true) {
		cv.call.client.notify(cv.route, f, "; asking without tools")
	}
}

func (cv *conversation) prepareRetry(ctx context.Context, f *Failure, retries int) error {
	c := cv.call.client
	if f.Kind == unusable {
		// The model has tried to answer, and without tools every server can hold it to the schema.
		cv.tools, cv.note = nil, c.noteOn(f)
		c.notify(cv.route, f, "; asking again")
		return nil
	}
	// Local servers fail in this way when they cannot parse a model's call.
	if len(cv.tools) > 0 && !f.Free && retries > 0 && retries+1 == c.opts.Retries {
		cv.cutShort()
	}
	wait := max(f.RetryAfter, backoff(retries))
	c.notify(cv.route, f, "; retrying in "+wait.Round(10*time.Millisecond).String())
	return c.sleep(ctx, wait)
}

// reserve makes sure that there is room for req on r. A refused attempt keeps its
// room for the retry, so that a later, less urgent call cannot take it.
func (call *Call) reserve(ctx context.Context, r *route, req Request) (err error) {
	if call.room != nil && call.roomFor == r {
		return ctx.Err()
	}
	call.release()
	call.roomFor = r
	call.room, err = call.client.opts.Budget.Reserve(ctx, worstCase(req), r.Price)
	return err
}

func (call *Call) releaseSpare() {
	if call.spare != nil {
		call.spare.Release()
		call.spare = nil
	}
}

func (call *Call) release() {
	call.releaseSpare()
	if call.room != nil {
		call.room.Release()
		call.room = nil
	}
}

// backoff grows fourfold, with jitter so that parallel calls do not return together.
func backoff(retries int) time.Duration {
	wait := min(firstWait<<(2*min(retries, 8)), longestBackoff)
	return wait - rand.N(wait/4)
}
