package receiver

import "sync/atomic"

// room bounds the requests that wait for the store. Each holds a connection,
// so a stalled disk would otherwise leave none on which to answer 503.
type room struct {
	// size is zero for no bound.
	size, taken atomic.Int64
}

// enter never waits. If it reports true, leave must follow.
func (r *room) enter() bool {
	for {
		taken := r.taken.Load()
		if r.fullWith(taken) {
			return false
		}
		if r.taken.CompareAndSwap(taken, taken+1) {
			return true
		}
	}
}

func (r *room) leave() { r.taken.Add(-1) }

func (r *room) full() bool { return r.fullWith(r.taken.Load()) }

func (r *room) fullWith(taken int64) bool {
	size := r.size.Load()
	return size > 0 && taken >= size
}

// shareConnections leaves an eighth of them free, whatever the store does.
func (r *Receiver) shareConnections(connections int64) {
	if connections > 0 {
		r.storing.size.Store(max(connections*3/4, 1))
		r.keeping.size.Store(max(connections/8, 1))
	}
}
