// Package wait passes time, until a context ends.
package wait

import (
	"context"
	"time"
)

// For gives the context's error if that ends first.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Every calls do after each interval. The next interval begins when do has returned.
func Every(ctx context.Context, interval time.Duration, do func()) {
	for For(ctx, interval) == nil {
		do()
	}
}
