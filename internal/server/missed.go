package server

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"assay/internal/forge/all"
	"assay/internal/wait"
)

const (
	// redeliveryWindow is how long GitHub keeps a delivery.
	redeliveryWindow = 3 * 24 * time.Hour
	mostRedeliveries = 500
	searchTimeout    = 15 * time.Minute
	// A search that found work, or failed, is followed by another: traffic may not have
	// reached this machine yet. At most so many are made for one cause.
	searchesInARow = 4
	searchPause    = time.Minute
)

// hopeless are the refusals that another attempt would meet again.
var hopeless = []int{malformed.status, otherOwner.status, tooLarge.status}

func (s *server) askForMissed() {
	select {
	case s.missing <- struct{}{}:
	default:
	}
}

// catchUp searches for missed deliveries now, and whenever more may have been missed.
func (s *server) catchUp(ctx context.Context) {
	for first := true; ; first = false {
		searches := 1
		for ; !s.search(ctx) && searches < searchesInARow; searches++ {
			if wait.For(ctx, searchPause) != nil {
				return
			}
		}
		// Trouble that comes and goes gets one search for each pause.
		if !first && wait.For(ctx, searchPause) != nil {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-s.missing:
		}
	}
}

// search reports whether nothing is missing.
func (s *server) search(ctx context.Context) (complete bool) {
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	complete = true
	for _, f := range all.Kinds {
		if f.Missed == nil || !s.serves(f.Name) {
			continue
		}
		t := s.newTask(f.Name, slog.String("forge", string(f.Name)))
		asked, err := s.redeliver(ctx, f, t)
		if errors.Is(err, errors.ErrUnsupported) {
			continue
		}
		if complete = complete && asked == 0 && err == nil; err != nil {
			t.log.Warn("the search for missed deliveries failed", "asked", asked, "error", err)
		} else {
			t.log.Info("searched for missed deliveries", "asked", asked)
		}
	}
	return complete
}

// redeliver leaves alone what any server acknowledged: a new database knows none of that.
func (s *server) redeliver(ctx context.Context, f all.Kind, t task) (asked int, _ error) {
	missed, err := f.Missed(ctx, s.access(t), time.Now().Add(-redeliveryWindow))
	if err != nil {
		return 0, err
	}
	for _, m := range missed {
		if asked == mostRedeliveries {
			break
		}
		stored, err := s.queue.Has(ctx, string(f.Name), m.ID)
		if err != nil {
			return asked, err
		}
		if stored || slices.Contains(hopeless, m.Status) {
			continue
		}
		if err := m.Redeliver(ctx); err != nil {
			return asked, err
		}
		asked++
		s.metrics.redeliveries.WithLabelValues(string(f.Name)).Inc()
	}
	return asked, nil
}
