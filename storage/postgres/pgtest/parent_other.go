//go:build !linux

package pgtest

import "syscall"

// endWithParent does nothing, since only Linux signals a parent's death.
func endWithParent(*syscall.SysProcAttr) {}
