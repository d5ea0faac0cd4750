package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
)

const (
	diskSize    = 384 * humanize.MiByte
	diskMinFree = 128 * humanize.MiByte
	diskLeft    = diskMinFree / 2 // what the filler leaves
)

var errCannotMount = errors.New("cannot mount a tmpfs, which needs root on Linux")

func diskCommand(o *options) *cobra.Command {
	cmd := scenario(o, "disk", "Fill the store's disk and free it again; expect 503, then recovery",
		func(ctx context.Context) (report, error) {
			return underLoad(ctx, *o, flakyPercent, mountSmallDisk, fillAndFree)
		})
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := run(cmd, args)
		if errors.Is(err, errCannotMount) {
			cmd.PrintErrln("skipped:", err)
			return nil
		}
		return err
	}
	return cmd
}

func mountSmallDisk(r *rig) error {
	if r.postgres != "" {
		return errors.New("the disk fault needs the embedded store: drop --postgres")
	}
	if err := os.Mkdir(r.store(), 0o700); err != nil {
		return err
	}
	output, err := exec.Command("mount", "-t", "tmpfs", "-o", fmt.Sprint("mode=700,size=", diskSize), "hookbench", r.store()).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %w: %s", errCannotMount, err, bytes.TrimSpace(output))
	}
	r.cleanups = append(r.cleanups, func() {
		if err := syscall.Unmount(r.store(), 0); err != nil {
			fmt.Fprintf(os.Stderr, "hookbench: unmount %s: %v\n", r.store(), err)
		}
	})
	r.settings.Storage.Path = filepath.Join(r.store(), "data")
	r.settings.Storage.MinFree = humanize.IBytes(diskMinFree)
	return nil
}

func fillAndFree(ctx context.Context, r *rig) error {
	s, filler := r.servers[0], filepath.Join(r.store(), "filler")
	if err := r.awaitAcknowledged(ctx, 1000); err != nil {
		return err
	}
	if err := fill(filler); err != nil {
		return err
	}
	refusing := func() bool { return s.status(http.MethodGet, "/readyz") == http.StatusServiceUnavailable }
	if err := until(ctx, r.patience, "readiness to fail on the full disk", refusing); err != nil {
		return err
	}
	// Requests already under way may still be acknowledged; after them, none may be.
	full := r.ledger.counts()
	if err := errors.Join(r.drain(ctx, r.ledger.books), pause(ctx, time.Second)); err != nil {
		return err
	}
	if now := r.ledger.counts(); now.Refused == full.Refused || now.Acknowledged > full.Acknowledged+r.connections {
		return errors.New("the server went on acknowledging with its disk below storage.min_free")
	}
	if owed := r.ledger.owed(r.ledger.books); owed > 0 {
		return fmt.Errorf("%d deliveries stopped while the disk was full", owed)
	}

	if err := os.Remove(filler); err != nil {
		return err
	}
	return until(ctx, r.patience, "the server to recover once space is free", s.ready)
}

// fill grows a file until only diskLeft is free beside it.
func fill(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	block := make([]byte, humanize.MiByte)
	for range diskSize / len(block) {
		var disk syscall.Statfs_t
		if err := syscall.Statfs(path, &disk); err != nil || disk.Bavail*uint64(disk.Bsize) <= diskLeft {
			return err
		}
		if _, err := file.Write(block); err != nil {
			return err
		}
	}
	return nil
}
