package main

import (
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/demo"
)

func newDemoCommand() *cobra.Command {
	options := demo.Options{Program: os.Args[0], Out: os.Stdout}
	command := &cobra.Command{
		Use:   "demo",
		Short: "Run the server, a sample shop, and traffic with repeats and failures",
		Long: `Starts the real server, a small shop as its targets, and a sender that acts like
Stripe. It then sends repeats and a forgery, takes the shop down and loses its
replies, and counts from the shop's own books that each order took effect once.

It needs no settings or network, and removes its files when it ends.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			// A closed terminal or pipe must not leave the demo's files behind.
			signal.Ignore(syscall.SIGPIPE)
			ctx, stop := signal.NotifyContext(command.Context(), syscall.SIGHUP)
			defer stop()
			return demo.Run(ctx, options)
		},
	}
	command.Flags().BoolVar(&options.Naive, "naive", false, "run a shop that ignores idempotency keys, to see the double charges")
	command.Flags().BoolVar(&options.Exit, "exit", false, "replay the dead order and exit; fail if the books are wrong without --naive")
	return command
}
