package configs

import (
	"context"
	"errors"
)

func Load(path string) (*Config, error)                      { return nil, errors.ErrUnsupported }
func Parse(yaml []byte, path string) (*Config, error)        { return nil, errors.ErrUnsupported }
func LoadAdmin(path string) (*Config, error)                 { return nil, errors.ErrUnsupported }
func LoadSource(path, name string) (*Config, error)          { return nil, errors.ErrUnsupported }
func Quick(providerName, secret, to string) (*Config, error) { return nil, errors.ErrUnsupported }
func Starter(providerName, to string) ([]byte, error)        { return nil, errors.ErrUnsupported }

// Reloader loads one file again and again, and tells when that is worth doing.
type Reloader struct{ path string }

// NewReloader returns a Reloader for the file at path.
func NewReloader(path string) *Reloader { return &Reloader{path} }

// Load loads the file, and remembers every file that it read, whether or not it succeeded.
func (r *Reloader) Load() (*Config, error) { return Load(r.path) }

// Watch signals when a file that the last Load read has changed, until ctx ends.
func (r *Reloader) Watch(ctx context.Context) <-chan struct{} { return nil }
