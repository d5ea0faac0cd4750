package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/spf13/cobra"
)

// flood is a crowd of connections that send nothing, larger than the server's descriptor limit.
type flood struct {
	descriptors int
	lasts       time.Duration
}

func floodCommand(o *options) *cobra.Command {
	var f flood
	cmd := scenario(o, "flood", "Flood a server that has few descriptors with idle connections",
		func(ctx context.Context) (report, error) {
			if f.descriptors < 1 || f.descriptors > 4096 {
				return report{}, errors.New("--descriptors must be from 1 to 4096")
			}
			return underLoad(ctx, *o, flakyPercent, f.limit, f.inject)
		})
	cmd.Flags().IntVar(&f.descriptors, "descriptors", 1024, "the server's limit; the flood holds twice as many connections")
	cmd.Flags().DurationVar(&f.lasts, "for", time.Minute, "how long the flood lasts at its height")
	return cmd
}

// limit lowers the hard limit too, or Go would raise the soft one again.
func (f *flood) limit(r *rig) error {
	for _, s := range r.servers {
		s.command = append([]string{"sh", "-c", fmt.Sprintf(`ulimit -n %d && exec "$@"`, f.descriptors), "sh"}, s.command...)
	}
	return nil
}

// inject raises the flood, then keeps replacing its oldest connections, as the server drops some.
func (f *flood) inject(ctx context.Context, r *rig) error {
	s := r.servers[0]
	var idle []net.Conn
	defer func() {
		for _, conn := range idle {
			conn.Close()
		}
	}()
	open := func(count int) error {
		for range count {
			conn, err := (&net.Dialer{Timeout: r.patience}).DialContext(ctx, "tcp", s.address)
			if err != nil {
				return fmt.Errorf("the server stopped taking connections: %w", err)
			}
			if idle = append(idle, conn); len(idle) > 2*f.descriptors {
				idle[0].Close()
				idle = idle[1:]
			}
		}
		return nil
	}

	if err := open(2 * f.descriptors); err != nil {
		return err
	}
	for end := time.Now().Add(f.lasts); time.Now().Before(end); {
		if err := errors.Join(open(20), r.awaitAcknowledged(ctx, 1), pause(ctx, 100*time.Millisecond)); err != nil {
			return err
		}
		if err := until(ctx, r.patience, "a new connection to be served during the flood", s.ready); err != nil {
			return err
		}
	}
	// The store loses data without a word if it cannot open a file, so this must never happen.
	if bytes.Contains(s.log(), []byte("too many open files")) {
		return errors.New(`the server ran out of descriptors: its log says "too many open files"`)
	}
	return nil
}
