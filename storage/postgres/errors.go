package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/hookonce/hookonce/storage"
)

// PostgreSQL's error codes.
const (
	deadlockDetected = "40P01"
	diskFull         = "53100"
)

// failure turns an error into one that callers of storage.Store can match.
func failure(ctx context.Context, err error) error {
	switch {
	case err == nil || errors.Is(err, storage.ErrDamaged):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case code(err) == diskFull:
		return fmt.Errorf("%w: PostgreSQL: %w", storage.ErrDiskLow, cause(err))
	}
	return fmt.Errorf("%w: PostgreSQL: %w", storage.ErrUnavailable, cause(err))
}

// cause strips the parts of the URL that the driver and the network add to an
// error. In a mistyped URL, any of them may be a piece of the password.
func cause(err error) error {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("looking up the host: " + lookup.Err)
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Err
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return errors.New("no answer in time")
	}
	if connecting, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return connecting.Unwrap()
	}
	return err
}

func code(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}
