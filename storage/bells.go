package storage

import "sync"

// Bells gives engines their Wakeups: a channel for each target, on which
// signals merge rather than pile up. The zero value is ready to use.
type Bells struct {
	mu       sync.Mutex
	channels map[string]chan struct{}
}

// Wakeups returns the target's channel.
func (b *Bells) Wakeups(target string) <-chan struct{} { return b.channel(target) }

// Ring signals the target's channel without waiting.
func (b *Bells) Ring(target string) {
	select {
	case b.channel(target) <- struct{}{}:
	default:
	}
}

func (b *Bells) channel(target string) chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.channels == nil {
		b.channels = map[string]chan struct{}{}
	}
	channel := b.channels[target]
	if channel == nil {
		channel = make(chan struct{}, 1)
		b.channels[target] = channel
	}
	return channel
}
