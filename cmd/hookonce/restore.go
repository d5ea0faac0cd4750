package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/node"
	"github.com/hookonce/hookonce/cmd/hookonce/internal/terminal"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/backup"
	"github.com/hookonce/hookonce/storage/badger"
)

type restoreCommand struct {
	console
	config configFlag
	dryRun bool
}

func newRestoreCommand() *cobra.Command {
	var r restoreCommand
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill an empty store from a backup",
		Long: `Fill the empty store that the config names from a backup, with no server running
on it. A file that is cut short or altered is refused, and leaves nothing behind.
With - for FILE, the backup is read from standard input.`,
		Example: `  hookonce restore monday.backup
  hookonce restore monday.backup --dry-run`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r.in, r.out, r.aside = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
			return r.run(cmd.Context(), args[0])
		},
	}
	r.config.addTo(cmd)
	cmd.Flags().BoolVar(&r.dryRun, "dry-run", false, "only check the file")
	cmd.Flags().BoolVar(&r.json, "json", false, "print JSON")
	return cmd
}

func (r *restoreCommand) run(ctx context.Context, path string) error {
	// A pipe can be read only once, and Restore makes the same checks.
	if info, err := os.Stat(path); r.dryRun || err == nil && info.Mode().IsRegular() {
		summary, err := r.read(ctx, path, "Checking", backup.Verify)
		if err != nil {
			return err
		}
		if r.dryRun {
			return r.printSummary("The backup is sound, with", summary)
		}
	}
	summary, err := r.read(ctx, path, "Restoring", func(file io.Reader) (backup.Summary, error) { return r.restore(ctx, file) })
	if err != nil {
		return err
	}
	return r.printSummary("Restored", summary)
}

func (r *restoreCommand) restore(ctx context.Context, file io.Reader) (summary backup.Summary, err error) {
	config, err := r.config.load()
	if err != nil {
		return summary, err
	}
	log := slog.New(slog.NewTextHandler(r.aside, &slog.HandlerOptions{Level: slog.LevelWarn}))
	store, err := node.OpenStore(ctx, config, log, func(error) {}) // the write that failed says so too
	if errors.Is(err, badger.ErrInUse) {
		return summary, fmt.Errorf("%w; stop that server first", err)
	}
	if err != nil {
		return summary, err
	}
	summary, err = backup.Restore(ctx, file, store)
	if errors.Is(err, storage.ErrNotEmpty) {
		err = fmt.Errorf("%w; point storage.path or storage.postgres at a new one, or move the old one away", storage.ErrNotEmpty)
	}
	return summary, cmp.Or(err, store.Close())
}

// read passes the backup through use, with a progress bar, until ctx ends.
func (r *restoreCommand) read(ctx context.Context, path, what string, use func(io.Reader) (backup.Summary, error)) (backup.Summary, error) {
	source, size := r.in, int64(-1)
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return backup.Summary{}, err
		}
		defer file.Close()
		defer context.AfterFunc(ctx, func() { file.Close() })()
		if info, err := file.Stat(); err == nil {
			size = cmp.Or(info.Size(), size)
		}
		source = file
	}
	bar := terminal.Progress(r.aside, what, size, true)
	defer bar.Close()
	summary, err := use(io.TeeReader(source, bar))
	if err != nil {
		return summary, fmt.Errorf("cannot restore %s: %w", path, cmp.Or(ctx.Err(), err))
	}
	return summary, nil
}
