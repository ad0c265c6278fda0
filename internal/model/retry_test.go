package model_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"assay/internal/budget"
	"assay/internal/model"
	"assay/internal/model/modeltest"
)

func header(name, value string) http.Header { return http.Header{name: {value}} }

// firstFails fails the first choice of model, and answers for any other.
func firstFails(failure reply) func(sent) reply {
	return func(req sent) reply {
		if req.Model == "first" {
			return failure
		}
		return good
	}
}

func TestPassingFailuresAreRetriedWithGrowingWaits(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		for _, failure := range []reply{
			{Status: 408}, {Status: 409}, {Status: 429}, {Status: 500}, {Status: 503}, {Status: 529}, {Drop: true},
			{Status: 502, Body: "<html>Bad gateway</html>"},
			{Body: `{"error":{"code":502,"message":"upstream failed"}}`},
			{Status: 400, Header: header("X-Should-Retry", "true")},
		} {
			r := d.replying(t, failure, failure, good)
			r.wantAnswer()
			if len(r.waits) != 2 || r.waits[0] < 100*time.Millisecond || r.waits[1] < 2*r.waits[0] {
				t.Errorf("%+v: waited %v", failure, r.waits)
			}
		}
	})
}

func TestRetryAfterIsObeyed(t *testing.T) {
	eachDialect(t, func(t *testing.T, d dialect) {
		date := time.Now().Add(50 * time.Second).UTC().Format(http.TimeFormat)
		for _, c := range []struct {
			reply       reply
			least, most float64
		}{
			{reply{Header: header("Retry-After", "7")}, 7, 7},
			{reply{Header: header("Retry-After", "60")}, 60, 60},
			{reply{Header: header("Retry-After", date)}, 20, 50},
			{reply{Header: http.Header{"Retry-After-Ms": {"1500"}, "Retry-After": {"2"}}}, 1.5, 1.5},
			{reply{Error: "Please retry in 12.5s."}, 12.5, 12.5},
			{reply{Header: header("Retry-After", "-3")}, 0.1, 0.25},
			{reply{Header: header("Retry-After", "NaN")}, 0.1, 0.25},
			{reply{Header: header("Retry-After", "soon")}, 0.1, 0.25},
		} {
			c.reply.Status = http.StatusTooManyRequests
			r := d.replying(t, c.reply, good)
			r.wantAnswer()
			if len(r.waits) != 1 || r.waits[0].Seconds() < c.least || r.waits[0].Seconds() > c.most {
				t.Errorf("%+v: waited %v", c.reply, r.waits)
			}
		}
	})
}

func TestFallbacks(t *testing.T) {
	const (
		closed  = "first second second"
		skipped = "first second first second"
		retried = "first first first second first first first second"
	)
	for name, c := range map[string]struct {
		failure reply
		asked   string
	}{
		"no quota":          {reply{Status: 429, Code: "insufficient_quota", Header: header("Retry-After", "1")}, closed},
		"spend limit, 429":  {reply{Status: 429, Code: "enforced_spend_limit_reached"}, closed},
		"spend limit, 400":  {reply{Status: 400, Code: "enforced_spend_limit_reached"}, closed},
		"payment required":  {reply{Status: 402}, closed},
		"refused key":       {reply{Status: 401}, closed},
		"unknown model":     {reply{Status: 404}, closed},
		"a long wait":       {reply{Status: 429, Header: header("Retry-After", "61")}, closed},
		"an absurd wait":    {reply{Status: 429, Header: header("Retry-After", "1e300")}, closed},
		"a filtered prompt": {reply{Status: 400, Code: "content_filter"}, skipped},
		"told not to retry": {reply{Status: 500, Header: header("X-Should-Retry", "false")}, skipped},
		"overloaded":        {reply{Status: 529}, retried},
		"unusable answers":  {reply{Text: "Sure!"}, retried},
	} {
		t.Run(name, func(t *testing.T) {
			eachDialect(t, func(t *testing.T, d dialect) {
				r := d.start(t, setup{models: []string{"first", "second"}}, firstFails(c.failure))
				r.wantAnswer()
				r.wantAnswer()
				r.wantAsked(c.asked)
				requests := r.server.Requests()
				if got := requests[len(requests)-1].Prompt; got != question.Prompt {
					t.Errorf("the fallback was asked %q", got)
				}
			})
		})
	}
}

func TestEveryModelsFailureIsNamed(t *testing.T) {
	r := chat.start(t, setup{models: []string{"first", "second"}}, modeltest.InTurn(reply{Status: 404}, reply{Status: 402}))
	for range 2 {
		_ = r.wantFailure("first: the server has no such model", "second: the account has no quota")
	}
	r.wantAsked("first second")
	if strings.Count(r.log, "\n") != 2 || len(r.Usage().Models) > 0 {
		t.Errorf("log %q, usage %+v", r.log, r.Usage())
	}
}

func TestAModelIsGivenUpAfterThreeLostCallsInARow(t *testing.T) {
	lost := slices.Repeat([]reply{{Status: 503}}, 3)
	r := chat.replying(t, slices.Concat(lost, lost, []reply{good}, lost)...)
	for range 10 {
		_, _ = ask(t.Context(), r.Client, question)
	}
	if got, want := len(r.server.Requests()), 2*3+1+3*3; got != want {
		t.Errorf("%d requests, want %d", got, want)
	}
}

type providerFunc func() error

func (p providerFunc) Complete(context.Context, model.Request) (model.Response, error) {
	return model.Response{}, p()
}

func clientOf(p providerFunc) *model.Client {
	return model.NewClient(model.Options{
		Routes: []model.Route{{Name: "first", Provider: p}},
		Budget: budget.New(budget.Ceiling{Tokens: worst}), Timeout: time.Minute, Retries: 10,
	})
}

func TestAServerOutOfReachIsGivenUpAfterOneCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var attempts []time.Time
		c := clientOf(func() error {
			attempts = append(attempts, time.Now())
			return &model.Failure{Kind: model.Unreachable, Free: true, Message: "could not reach it"}
		})
		for range 2 {
			if _, err := ask(t.Context(), c, question); err == nil || err.Error() != "first: could not reach it" {
				t.Errorf("got %v", err)
			}
		}
		if len(attempts) != 11 {
			t.Fatalf("%d attempts, want 11", len(attempts))
		}
		if wait := attempts[10].Sub(attempts[9]); wait < 12*time.Second || wait > 16*time.Second {
			t.Errorf("the last wait was %v", wait)
		}
	})
}

func TestCancellingEndsAWaitAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := clientOf(func() error { return &model.Failure{Kind: model.Transient, Free: true, RetryAfter: time.Minute} })
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		start := time.Now()
		if _, err := ask(ctx, c, question); !errors.Is(err, context.Canceled) || time.Since(start) != time.Second {
			t.Errorf("got %v after %v on the fake clock", err, time.Since(start))
		}
	})
}
