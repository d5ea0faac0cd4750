package configs

import (
	"context"
	"maps"
	"os"
	"sync/atomic"
	"time"
)

const watchInterval = time.Second

// Reloader loads one file again and again, and tells when that is worth doing.
type Reloader struct {
	path   string
	loaded atomic.Pointer[fileSet]
}

// NewReloader returns a Reloader for the file at path.
func NewReloader(path string) *Reloader {
	r := &Reloader{path: path}
	r.loaded.Store(&fileSet{})
	return r
}

// Load loads the file, and remembers every file that it read, whether or not it succeeded.
func (r *Reloader) Load() (*Config, error) {
	files := fileSet{}
	defer r.loaded.Store(&files)
	return load(r.path, files, (*section).everything)
}

// Watch signals, until ctx ends, when the config file or a secret, certificate or CA file that the
// last Load read has other content. The channel is never closed.
//
// It compares content by path, so renames and swapped symlinks need no special care, and it waits
// for two looks to agree, so that a file is not loaded while it is being written.
func (r *Reloader) Watch(ctx context.Context) <-chan struct{} {
	changed := make(chan struct{})
	go func() {
		ticker := time.NewTicker(watchInterval)
		defer ticker.Stop()
		var previous fileSet
		var signal chan<- struct{} // nil while there is nothing to tell
		for {
			select {
			case <-ctx.Done():
				return
			case signal <- struct{}{}:
				previous, signal = nil, nil
			case <-ticker.C:
				loaded := *r.loaded.Load()
				current := loaded.look()
				signal = nil
				if !maps.Equal(current, loaded) && maps.Equal(current, previous) {
					signal = changed
				}
				previous = current
			}
		}
	}()
	return changed
}

// look reads the same files again, except pipes and devices, which can be read only once.
func (f fileSet) look() fileSet {
	now := make(fileSet, len(f))
	for path, digest := range f {
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			now[path] = digest
		} else {
			_, _ = now.read(path) // a failure shows in the digest
		}
	}
	return now
}
