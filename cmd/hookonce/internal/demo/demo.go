// Package demo shows the whole contract at work: a sender that acts like
// Stripe, the real server, and a shop that keeps its side.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/sync/errgroup"
)

// Options say how to run the demo.
type Options struct {
	// Naive runs a shop that ignores idempotency keys.
	Naive bool
	// Exit ends the demo with its story. Otherwise it runs until its context ends.
	Exit bool
	// Program is how the user runs hookonce, for the commands that are shown.
	Program string
	Out     io.Writer
}

type demo struct {
	Options
	*stage
	screen *screen
}

// Run plays the demo on loopback ports and a temporary directory, which it removes.
func Run(ctx context.Context, options Options) error {
	dir, err := os.MkdirTemp("", "hookonce-demo-")
	if err != nil {
		return fmt.Errorf("the demo needs a temporary directory: %w", err)
	}
	defer os.RemoveAll(dir)
	stage, err := setUp(ctx, dir, options.Naive)
	if err != nil {
		return err
	}
	defer stage.tearDown()
	d := &demo{Options: options, stage: stage, screen: newScreen(options.Out)}

	group, running := errgroup.WithContext(ctx)
	running, stop := context.WithCancel(running)
	defer stop()
	group.Go(func() error { return d.server.Run(running) })
	group.Go(func() error {
		defer stop()
		err := d.play(running)
		switch {
		case running.Err() == nil:
			return err
		case ctx.Err() != nil && d.Exit:
			return errors.New("the demo was stopped before the books were checked")
		default:
			return nil // it was stopped, by the user or by the server's own error
		}
	})
	return group.Wait()
}
