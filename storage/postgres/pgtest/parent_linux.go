package pgtest

import "syscall"

// endWithParent keeps a test that panics or times out from leaving a server.
func endWithParent(process *syscall.SysProcAttr) { process.Pdeathsig = syscall.SIGQUIT }
