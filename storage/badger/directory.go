package badger

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/gofrs/flock"

	"github.com/hookonce/hookonce/storage"
)

// format is the version of the layout in keys.go and bodylog.go.
const format = 1

// memTableSize must never be lowered: a log left by a crash has to fit.
const memTableSize = 16 << 20

// ErrInUse means that another process has the store open.
var ErrInUse = errors.New("another hookonce is using it")

func lockDirectory(dir string) (*flock.Flock, error) {
	if err := makeDirectory(dir); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		err = ErrInUse
	}
	return lock, err
}

func makeDirectory(dir string) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return syncDirectory(filepath.Dir(dir))
}

func syncDirectory(dir string) error {
	file, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(file.Sync(), file.Close())
}

// openDatabase opens Badger in managed mode: we number the commits, so a
// reader never waits for the sync of one that is under way.
func openDatabase(dir string, store *Store) (*badger.DB, error) {
	if err := errors.Join(makeDirectory(dir), removeEmptyLogs(dir)); err != nil {
		return nil, err
	}
	return badger.OpenManaged(badger.DefaultOptions(dir).
		WithSyncWrites(true).
		WithDetectConflicts(false). // there is one writer
		WithMemTableSize(memTableSize).
		WithNumMemtables(3).
		WithNumCompactors(2).
		WithBaseTableSize(4 << 20).
		WithBaseLevelSize(64 << 20).
		WithValueThreshold(largestInlineValue).
		WithValueLogFileSize(64 << 20).
		WithCompression(options.None). // so the page cache is the only cache
		WithBlockCacheSize(0).
		WithChecksumVerificationMode(options.OnBlockRead).
		WithMetricsEnabled(false).
		WithLogger(logger{store}))
}

// removeEmptyLogs clears the files that a crash caught between creation and
// first write, which Badger refuses to open.
func removeEmptyLogs(dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if extension := filepath.Ext(entry.Name()); extension != ".mem" && extension != ".vlog" {
			continue
		}
		info, err := entry.Info()
		if err == nil && info.Size() == 0 {
			err = os.Remove(filepath.Join(dir, entry.Name()))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkFormat stamps a new store, and refuses one that it cannot read.
func (s *Store) checkFormat(bodiesDir string) error {
	v := view{txn: s.db.NewTransactionAt(s.ledger.committed, true)}
	defer v.txn.Discard()
	stamp := v.get(formatKey())
	switch {
	case v.err != nil:
		return v.err
	case stamp != nil && stamp[0] > format:
		return fmt.Errorf("it has format %d, and this hookonce reads up to format %d: run a newer one", stamp[0], format)
	case stamp != nil:
		return nil
	}
	if _, err := os.Stat(bodiesDir); err == nil {
		return fmt.Errorf("%w: it has bodies but no records; restore a backup into an empty directory", storage.ErrDamaged)
	}
	if err := v.txn.Set(formatKey(), []byte{format}); err != nil {
		return err
	}
	s.ledger.committed++
	return v.txn.CommitAt(s.ledger.committed, nil)
}

// logger stops the store on any error that Badger logs, because some failed
// syncs are reported in no other way.
type logger struct{ store *Store }

func (l logger) Errorf(format string, args ...any) {
	l.store.fail(errors.New(strings.TrimSpace(fmt.Sprintf(format, args...))))
}

func (l logger) Warningf(format string, args ...any) {
	l.store.log.Warn("badger", "detail", strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func (logger) Infof(string, ...any)  {}
func (logger) Debugf(string, ...any) {}
