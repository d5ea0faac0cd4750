package storage

import (
	"context"
	"time"
)

// TakeTurn is true for one caller in each period, whichever node it is on, so
// that a chore does not multiply with nodes.
func TakeTurn(ctx context.Context, store Store, chore string, period time.Duration) (bool, error) {
	now, mine := time.Now(), false
	_, err := Table[time.Time]{store, "turn"}.Update(ctx, chore, func(last *time.Time) {
		// A turn from the future means that a clock was set back.
		if mine = now.Sub(*last).Abs() >= period; mine {
			*last = now
		}
	})
	return mine && err == nil, err
}
