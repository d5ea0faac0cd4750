package postgres

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hookonce/hookonce/storage"
)

// commitBytes bounds the payloads in one commit, unless one alone is larger.
const commitBytes = 8 << 20

// operation is an arrival or, if that is nil, a change.
type operation struct {
	arrival *storage.Arrival
	change  storage.Change

	receipt storage.Receipt
	// err is a failure of this operation that spares the rest of its commit.
	err error
}

// Accept implements storage.Store.
func (s *Store) Accept(ctx context.Context, arrival *storage.Arrival) (storage.Receipt, error) {
	if err := s.Ready(ctx); err != nil {
		return storage.Receipt{}, err
	}
	op := &operation{arrival: arrival}
	if err := s.eventWriter.WriteOrShed(op); err != nil {
		return storage.Receipt{}, err
	}
	return op.receipt, op.err
}

// Update implements storage.Store.
func (s *Store) Update(ctx context.Context, changes ...storage.Change) error {
	ops := make([]*operation, len(changes))
	for i, change := range changes {
		ops[i] = &operation{change: change}
	}
	if err := s.eventWriter.Write(ctx, ops...); err != nil {
		return err
	}
	for _, op := range ops {
		if op.err != nil {
			return op.err
		}
	}
	return nil
}

// commitEvents takes two round trips however many operations there are: one to
// lock and read, and one to write and commit.
func (s *Store) commitEvents(ops []*operation) (int, error) {
	ops = fitting(ops, func(op *operation) storage.Sealed {
		if op.arrival == nil {
			return nil
		}
		return op.arrival.Payload
	})
	var work *transaction
	err := s.transact(context.Background(), s.writePool, func(ctx context.Context, conn *pgxpool.Conn) error {
		work = newTransaction()
		var reads, writes pgx.Batch
		reads.Queue(`BEGIN`)
		work.lock(&reads, ops)
		if err := conn.SendBatch(ctx, &reads).Close(); err != nil {
			return err
		}
		for _, op := range ops {
			if op.arrival != nil {
				op.receipt, op.err = work.accept(op.arrival)
			} else {
				op.err = work.change(op.change)
			}
		}
		work.edits.write(&writes)
		writes.Queue(`COMMIT`)
		return conn.SendBatch(ctx, &writes).Close()
	})
	if err == nil {
		s.wake(work.edits.queue.stirred)
		s.churn.Add(int64(work.edits.queue.churn))
		if work.erased {
			s.erased.Store(true)
		}
	}
	return len(ops), err
}

// fitting returns the leading operations that one commit can take.
func fitting[Op any](ops []Op, payload func(Op) storage.Sealed) []Op {
	size := 0
	for i, op := range ops {
		if size += len(payload(op)); size > commitBytes && i > 0 {
			return ops[:i]
		}
	}
	return ops
}
