package main

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/terminal"
	"github.com/hookonce/hookonce/web/client"
)

// console is what a client command works with: the server, and the streams of
// whoever runs it. Data goes to out, and remarks to aside.
type console struct {
	*client.Client
	in         io.Reader
	out, aside io.Writer
	json       bool
}

// clientCommand gives a command -c and --json, and runs it against the server.
func clientCommand(cmd *cobra.Command, run func(ctx context.Context, c console, args []string) error) *cobra.Command {
	var config configFlag
	config.addTo(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		server, err := config.connect()
		if err != nil {
			return err
		}
		return explainAccess(run(cmd.Context(), console{server, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr(), *asJSON}, args))
	}
	return cmd
}

func (c console) printJSON(value any) error { return terminal.JSON(c.out, value, "  ") }

func (c console) say(format string, args ...any) { fmt.Fprintf(c.out, format+"\n", args...) }

func (c console) remark(format string, args ...any) { fmt.Fprintf(c.aside, format+"\n", args...) }

// sleepUnlessDone returns the context's error if that ends first.
func sleepUnlessDone(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
