package badger

import (
	"fmt"
	"math"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"github.com/hookonce/hookonce/storage"
)

// Badger faults on a full disk, and a compaction that cannot create a file
// loses keys. So intake stops at a reserve, which leaves room for delivery and
// expiry, and all writing stops at a floor.
const (
	lowestFloor  = 16 << 20
	highestFloor = 128 << 20
	inodeReserve = 1024
	inodeFloor   = 256
	// compactionFiles is the descriptors kept for logs and for new tables.
	compactionFiles = 128
)

type disk struct {
	dir            string
	reserve, floor int64
	// Each of Badger's tables holds a descriptor.
	tables     atomic.Int64
	mostTables int64
}

type room struct{ bytes, inodes int64 }

func newDisk(options Options) *disk {
	floor := min(max(options.MinFree/4, lowestFloor), highestFloor)
	d := &disk{dir: options.Dir, reserve: max(options.MinFree, 2*floor), floor: floor, mostTables: math.MaxInt64}
	if files := int64(options.OpenFiles); files > 0 {
		d.mostTables = files - min(files/2, compactionFiles)
	}
	return d
}

// spare measures the disk, and fails if it is below the floor.
func (d *disk) spare() (room, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(d.dir, &stat); err != nil {
		return room{}, fmt.Errorf("%w: measuring the disk: %w", storage.ErrUnavailable, err)
	}
	free := room{bytes: int64(stat.Bavail * uint64(stat.Bsize)), inodes: int64(stat.Ffree)}
	if stat.Files == 0 { // the filesystem makes inodes as it needs them
		free.inodes = inodeReserve
	}
	return free, free.atLeast(room{d.floor, inodeFloor})
}

// admits reports whether size more bytes leave the reserve whole.
func (d *disk) admits(free room, size int64) error {
	if d.tables.Load() > d.mostTables {
		return fmt.Errorf("%w: it has outgrown the limit on open files; raise that limit", storage.ErrUnavailable)
	}
	return free.atLeast(room{d.reserve + size, inodeReserve})
}

func (r room) atLeast(needed room) error {
	switch {
	case r.bytes < needed.bytes:
		return fmt.Errorf("%w: %s free, %s needed", storage.ErrDiskLow,
			humanize.IBytes(uint64(r.bytes)), humanize.IBytes(uint64(needed.bytes)))
	case r.inodes < needed.inodes:
		return fmt.Errorf("%w: %d inodes free, %d needed", storage.ErrDiskLow, r.inodes, needed.inodes)
	}
	return nil
}
