package main

import (
	"context"
	"fmt"
	"time"
)

const pollInterval = 5 * time.Millisecond

// pause sleeps, unless the run ends first.
func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// until polls a condition, and fails naming what it waited for when patience runs out.
func until(ctx context.Context, patience time.Duration, what string, met func() bool) error {
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("waited %s for %s", patience, what))
	defer cancel()
	for !met() {
		if err := pause(ctx, pollInterval); err != nil {
			return err
		}
	}
	return nil
}
