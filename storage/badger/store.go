// Package badger is the embedded storage engine. Records, indexes and queues
// live in Badger. Payloads live beside it in append-only files, whose space
// comes back as soon as their events go.
//
// One goroutine does all the writing. It folds whatever is waiting into one
// transaction, syncs the payloads, and then commits the records that name them.
package badger

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/badger/v4"
	"github.com/gofrs/flock"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/batch"
)

// Options say where a store is and how it reports.
type Options struct {
	Dir string
	// MinFree is the free space, in bytes, below which Accept fails.
	MinFree int64
	// OpenFiles is how many descriptors the store may use, or zero for any
	// number. Accept fails rather than let it grow past that.
	OpenFiles int
	Log       *slog.Logger
	// OnFailure is called once if a write has an unknown outcome. The store
	// takes no more writes after that, and the process should exit.
	OnFailure func(error)
}

// Store implements storage.Store on one local directory.
type Store struct {
	storage.Bells

	log        *slog.Logger
	lock       *flock.Flock
	disk       *disk
	db         *badger.DB
	wal        *walPrimer
	bodies     *bodyLog
	ledger     *ledger
	queues     queues
	recent     recent
	forgetting forgetting
	writer     *batch.Writer[operation]
	failure    atomic.Pointer[error]
	onFailure  func(error)

	stopReclaiming func()
	close          func() error
}

var _ storage.Store = (*Store)(nil)

// Open opens the store in a directory, creating it if need be.
func Open(options Options) (*Store, error) {
	s := &Store{log: options.Log, onFailure: options.OnFailure, disk: newDisk(options)}
	if s.log == nil {
		s.log = slog.New(slog.DiscardHandler)
	}
	s.close = sync.OnceValue(s.shutDown)
	if err := s.open(options.Dir); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the store in %s: %w", options.Dir, err), s.Close())
	}
	return s, nil
}

func (s *Store) open(dir string) (err error) {
	if s.lock, err = lockDirectory(dir); err != nil {
		return err
	}
	if _, err := s.disk.spare(); err != nil {
		return fmt.Errorf("%w; free some and start again, nothing is lost", err)
	}
	if s.db, err = openDatabase(filepath.Join(dir, "records"), s); err != nil {
		return err
	}
	s.wal = newWALPrimer(filepath.Join(dir, "records"))
	s.wal.primeIfNew()
	s.disk.tables.Store(int64(len(s.db.Tables())))
	if s.ledger, err = loadLedger(s.db); err != nil {
		return err
	}
	if err := s.checkFormat(filepath.Join(dir, "bodies")); err != nil {
		return err
	}
	if s.bodies, err = openBodyLog(filepath.Join(dir, "bodies"), s.ledger.segments); err != nil {
		return err
	}
	s.writer = batch.NewWriter(s.commit)
	if err := s.undoUnfinishedImport(context.Background()); err != nil {
		return err
	}
	s.stopReclaiming = s.startReclaiming()
	return nil
}

// Ready implements storage.Store.
func (s *Store) Ready(context.Context) error {
	if err := s.failed(); err != nil {
		return err
	}
	if s.ledger.isClosed() {
		return errClosed
	}
	spare, err := s.disk.spare()
	if err != nil {
		return err
	}
	return s.disk.admits(spare, 0)
}

// Close implements storage.Store.
func (s *Store) Close() error { return s.close() }

// shutDown undoes as much of open as was done.
func (s *Store) shutDown() error {
	var errs []error
	if s.stopReclaiming != nil {
		s.stopReclaiming()
	}
	if s.writer != nil {
		s.writer.Close()
	}
	if s.ledger != nil {
		s.ledger.close()
	}
	if s.bodies != nil {
		errs = append(errs, s.bodies.close())
	}
	// Closing writes a table, which would hang on a failing disk and fault on
	// a full one. Without it, the next start replays the write-ahead log.
	if _, full := s.disk.spare(); s.db != nil && full == nil && s.failed() == nil {
		errs = append(errs, s.db.Close())
	}
	if s.lock != nil {
		errs = append(errs, s.lock.Close())
	}
	return errors.Join(errs...)
}

var errClosed = fmt.Errorf("%w: it is closed", storage.ErrUnavailable)

// fail stops all writing for good, acknowledgements of repeats too: after a
// failed sync, nobody can say what is on the disk.
func (s *Store) fail(cause error) {
	err := fmt.Errorf("%w: a write had an unknown outcome: %w", storage.ErrUnavailable, cause)
	if s.failure.CompareAndSwap(nil, &err) && s.onFailure != nil {
		s.onFailure(err)
	}
}

func (s *Store) failed() error {
	if err := s.failure.Load(); err != nil {
		return *err
	}
	return nil
}
