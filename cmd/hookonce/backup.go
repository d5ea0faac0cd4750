package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/terminal"
	"github.com/hookonce/hookonce/storage/backup"
)

func newBackupCommand() *cobra.Command {
	var force bool
	cmd := clientCommand(&cobra.Command{
		Use:   "backup FILE",
		Short: "Save a snapshot of a running server's store",
		Long: `Save one consistent snapshot of a running server's store, for either engine to
restore. FILE appears only once it is whole and checked, and only its owner can
read it. With - for FILE, the backup goes to standard output.`,
		Example: `  hookonce backup monday.backup
  hookonce backup - | gzip > monday.backup.gz`,
		Args: cobra.ExactArgs(1),
	}, func(ctx context.Context, c console, args []string) (err error) {
		var summary backup.Summary
		switch path := args[0]; {
		case path != "-":
			summary, err = c.backupToFile(ctx, path, force)
		case terminal.Is(c.out):
			err = errors.New("a backup is not text; name a file, or redirect the output")
		default:
			summary, err = c.copyBackup(ctx, c.out)
			c.out = c.aside
		}
		if err != nil {
			return err
		}
		return c.printSummary("Saved", summary)
	})
	cmd.Flags().BoolVar(&force, "force", false, "replace FILE if it exists")
	return cmd
}

func (c console) backupToFile(ctx context.Context, path string, force bool) (summary backup.Summary, err error) {
	vacant := func() error {
		if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a plain file; name one, or give - for standard output", path)
		} else if err == nil && !force {
			return fmt.Errorf("%s exists already; name another file, or add --force", path)
		}
		return nil
	}
	if err := vacant(); err != nil {
		return summary, err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return summary, err
	}
	defer dir.Close()
	partial, err := os.CreateTemp(dir.Name(), "."+filepath.Base(path)+".partial-*") // mode 0600
	if err != nil {
		return summary, err
	}
	defer os.Remove(partial.Name())

	summary, err = c.copyBackup(ctx, partial)
	if err = cmp.Or(err, partial.Sync(), partial.Close(), vacant()); err != nil {
		return summary, err
	}
	return summary, cmp.Or(os.Rename(partial.Name(), path), dir.Sync())
}

// copyBackup checks the backup as it passes.
func (c console) copyBackup(ctx context.Context, out io.Writer) (backup.Summary, error) {
	stream, err := c.Backup(ctx)
	if err != nil {
		return backup.Summary{}, err
	}
	defer stream.Close()
	bar := terminal.Progress(c.aside, "Saving", -1, true)
	defer bar.Close()
	summary, err := backup.Verify(io.TeeReader(stream, io.MultiWriter(out, bar)))
	if err != nil {
		return summary, fmt.Errorf("no backup was made: %w", err)
	}
	return summary, nil
}

func (c console) printSummary(done string, summary backup.Summary) error {
	if summary.DamagedCount > 0 {
		c.remark("Warning: %s failed the checksum in the store, and cannot be delivered. The first: %v",
			terminal.Count(summary.DamagedCount, "body"), summary.Damaged)
	}
	if c.json {
		return c.printJSON(summary)
	}
	c.say("%s %s and %s.", done, terminal.Count(summary.Events, "event"), terminal.Count(summary.DedupeRecords, "dedupe record"))
	return nil
}
