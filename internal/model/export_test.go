package model

import (
	"context"
	"time"
)

// OnSleep replaces the waits between attempts.
func (c *Client) OnSleep(f func(time.Duration)) {
	c.sleep = func(ctx context.Context, d time.Duration) error {
		f(d)
		return ctx.Err()
	}
}
