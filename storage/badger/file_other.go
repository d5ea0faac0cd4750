//go:build !linux

package badger

import "os"

func readInSmallPages(*os.File, int64) {}

func syncData(file *os.File) error { return file.Sync() }
