//go:build !linux

package badger

import "os"

func readInSmallPages(*os.File, int64) {}
