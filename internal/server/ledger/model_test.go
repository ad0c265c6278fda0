package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"assay/internal/budget"
	"assay/internal/model"
	"assay/internal/model/modeltest"
	"assay/internal/model/openai"
	"assay/internal/server/store"
	"assay/internal/server/store/storetest"
)

var (
	question = model.Request{System: "Review the change.", Prompt: "+a := b", MaxOutputTokens: 1000}
	worst    = model.NewClient(model.Options{}).Quote(question).ReservedTokens
)

func clientOf(t *testing.T, server *modeltest.Server, tab budget.Tab) *model.Client {
	address, err := url.Parse(server.URL)
	must(t, err)
	opts := model.Options{Budget: budget.New(budget.Ceiling{Tokens: 1e7}), Tab: tab, Timeout: time.Minute, Retries: 1}
	for _, name := range []string{"first", "second"} {
		opts.Routes = append(opts.Routes, model.Route{Name: name, Provider: openai.New(openai.Options{BaseURL: address, Model: name}), Price: dollar})
	}
	return model.NewClient(opts)
}

func ask(ctx context.Context, client *model.Client, req model.Request) error {
	call, err := client.Begin(ctx, req)
	if err != nil {
		return err
	}
	return call.Finish(ctx, func(string) error { return nil })
}

// Every attempt uses its whole worst case, and each run needs three.
func TestTwoHundredRunsRaceForABudgetThatFitsTwenty(t *testing.T) {
	const runs, fitting, calls = 200, 20, 3
	storetest.Addresses(t, func(t *testing.T, address string) {
		machines := []*Ledger{ledgerWith(t, storetest.Open(t, address), "repository: 1 tokens/day")}
		if machines[0].db.Shared() {
			machines = append(machines, ledgerWith(t, storetest.Open(t, address), "repository: 1 tokens/day"))
		}
		for _, l := range machines {
			l.ceilings[0].Limit, l.patience = fitting*calls*worst, time.Hour
		}
		server := modeltest.New(t, modeltest.InTurn(modeltest.Reply{Text: "fine", Usage: &modeltest.Usage{Input: worst - 1000, Output: 1000}}))

		var whole atomic.Int64
		var racers sync.WaitGroup
		start := make(chan struct{})
		for i := range runs {
			tab := machines[i%len(machines)].Open(budget.Spender{Repo: ada.Repo, PullRequest: i, Author: ada.Author})
			client := clientOf(t, server, tab)
			racers.Go(func() {
				<-start
				tab.Expect(budget.Ceiling{Tokens: calls * worst})
				var err error
				for n := 0; n < calls && err == nil; n++ {
					err = ask(t.Context(), client, question)
				}
				if err == nil {
					whole.Add(1)
				} else if !strings.Contains(err.Error(), "repository's daily ceiling on tokens was reached") || client.Usage().Calls > 0 {
					t.Errorf("after %d calls: %v", client.Usage().Calls, err)
				}
				if err := tab.Close(); err != nil {
					t.Error(err)
				}
			})
		}
		close(start)
		racers.Wait()
		if sent := len(server.Requests()); sent != fitting*calls || whole.Load() != fitting {
			t.Errorf("%d calls were sent, and %d runs were whole", sent, whole.Load())
		}
		wantHighest(t, machines[0], fitting*calls*worst)
	})
}

type toolbox struct{ onCall func() }

func (toolbox) Tools() []model.Tool {
	return []model.Tool{{Name: "look", Description: "Looks.", Parameters: json.RawMessage(`{"type":"object","properties":{}}`)}}
}

func (b toolbox) Call(context.Context, model.ToolCall) string {
	b.onCall()
	return "nothing"
}

func withTools(onCall func()) model.Request {
	req := question
	req.Toolbox, req.MaxTurns = toolbox{onCall}, 5
	return req
}

var look = modeltest.Reply{ToolCalls: []modeltest.ToolCall{{Name: "look", Arguments: "{}"}}}

func TestEveryKindOfAttemptIsReservedFirstAndSettledAfter(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		l := ledgerWith(t, db, "")
		script := modeltest.InTurn(
			look, modeltest.Reply{Status: http.StatusTooManyRequests, Error: "slow down"}, modeltest.Reply{Drop: true},
			look, modeltest.Reply{}, modeltest.Reply{Text: "fine", NoUsage: true},
		)
		server := modeltest.New(t, func(req modeltest.Request) modeltest.Reply {
			var held int64
			err := db.Reader().QueryRowContext(t.Context(), `SELECT tokens FROM ledger_holds`).Scan(&held)
			if err != nil || held < int64(req.Bytes())+req.Limit {
				t.Errorf("%d tokens are held for %d bytes: %v", held, req.Bytes(), err)
			}
			return script(req)
		})
		client := clientOf(t, server, l.Open(ada))
		must(t, ask(t.Context(), client, withTools(func() {})))
		usage, sent := client.Usage(), server.Requests()
		if len(sent) != 6 || sent[5].Model != "second" || count(t, l, "ledger_holds") != 0 {
			t.Fatalf("%d attempts, of which %d are unsettled", len(sent), count(t, l, "ledger_holds"))
		}
		wantHighest(t, l, usage.InputTokens+usage.OutputTokens)
	})
}

func TestAttemptsThatMeetTrouble(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.DB) {
		l := ledgerWith(t, db, "pull request: 2000 tokens")
		server := modeltest.New(t, modeltest.InTurn(modeltest.Reply{Text: "fine"}))
		must(t, ask(t.Context(), clientOf(t, server, l.Open(ada)), withTools(func() {})))
		if sent := server.Requests(); len(sent) != 1 || len(sent[0].Tools) > 0 {
			t.Errorf("with no room for tools, it sent %+v", sent)
		}

		l = ledgerWith(t, db, "")
		before := highest(t, l)
		ctx, cancel := context.WithCancel(t.Context())
		server = modeltest.New(t, func(modeltest.Request) modeltest.Reply {
			cancel()
			return modeltest.Reply{Hang: true}
		})
		if err := ask(ctx, clientOf(t, server, l.Open(ada)), question); !errors.Is(err, context.Canceled) || count(t, l, "ledger_holds") != 0 {
			t.Errorf("a stopped attempt gave %v, and left %d unsettled", err, count(t, l, "ledger_holds"))
		}
		wantHighest(t, l, before+worst)

		server = modeltest.New(t, modeltest.InTurn(look))
		pause := func() { must(t, l.Pause(t.Context(), true)) }
		wantRefusal(t, ask(t.Context(), clientOf(t, server, l.Open(ada)), withTools(pause)), "paused")

		must(t, l.Pause(t.Context(), false))
		must(t, db.Write(t.Context(), func(tx *sql.Tx) error {
			_, err := tx.ExecContext(t.Context(), `DROP TABLE ledger_totals`)
			return err
		}))
		wantRefusal(t, ask(t.Context(), clientOf(t, server, l.Open(ada)), question), "could not count")
		if sent := len(server.Requests()); sent != 1 {
			t.Errorf("%d attempts were sent, want only the one before the pause", sent)
		}
	})
}
