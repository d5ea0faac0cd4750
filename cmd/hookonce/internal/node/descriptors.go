package node

import "syscall"

// descriptors shares out the limit on open files. A compaction that cannot
// open a file loses data, so no flood of connections may reach the store's part.
type descriptors struct{ senders, operators, targets, store int }

const (
	mostSenders   = 2048
	mostOperators = 256
	// sundries are logs, listeners, settings and the like.
	sundries = 24
)

func shareDescriptors() descriptors {
	limit := syscall.Rlimit{Cur: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // Go has raised it as far as it goes
	total := int(min(limit.Cur, 1<<20))
	d := descriptors{senders: min(total/3, mostSenders), operators: min(max(total/32, 4), mostOperators), targets: total / 8}
	// Operators' requests and attempts may each read a file of bodies too.
	d.store = max(1, total-sundries-d.senders-2*d.operators-2*d.targets)
	return d
}
