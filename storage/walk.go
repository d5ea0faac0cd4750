package storage

import (
	"context"
	"iter"
)

// Pages yields every event that matches, in pages of the query's limit, so a
// walk over the whole store needs little memory and holds no snapshot open.
func Pages(ctx context.Context, store Store, query Query) iter.Seq2[[]*Event, error] {
	return func(yield func([]*Event, error) bool) {
		for {
			page, err := store.List(ctx, query)
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if len(page) == 0 {
				return
			}
			query.After = page[len(page)-1].ID
			if !yield(page, nil) || len(page) < query.Limit {
				return
			}
		}
	}
}
