package node

import (
	"context"
	"log/slog"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/badger"
	"github.com/hookonce/hookonce/storage/postgres"
)

// OpenStore opens the engine that the settings choose. The embedded one calls
// onFailure, once, if it can take no more writes.
func OpenStore(ctx context.Context, config *configs.Config, log *slog.Logger, onFailure func(error)) (storage.Store, error) {
	if config.Storage.Postgres != "" {
		return asStore(postgres.Open(ctx, postgres.Options{URL: string(config.Storage.Postgres), Log: log}))
	}
	return asStore(badger.Open(badger.Options{
		Dir:       config.Storage.Path,
		MinFree:   config.Storage.MinFree,
		OpenFiles: shareDescriptors().store,
		Log:       log,
		OnFailure: onFailure,
	}))
}

// asStore keeps a nil pointer from becoming an interface that is not nil.
func asStore(store storage.Store, err error) (storage.Store, error) {
	if err != nil {
		return nil, err
	}
	return store, nil
}
