package badger

import (
	"os"

	"golang.org/x/sys/unix"
)

func readInSmallPages(file *os.File, size int64) {
	const step = 128 << 10 // the kernel takes only so much advice at a time
	for offset := int64(0); offset < size; offset += step {
		_ = unix.Fadvise(int(file.Fd()), offset, step, unix.FADV_WILLNEED)
	}
}

// syncData skips the file's times, and so the inode unless the file has grown.
func syncData(file *os.File) error { return unix.Fdatasync(int(file.Fd())) }
