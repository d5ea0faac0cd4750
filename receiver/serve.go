package receiver

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/hookonce/hookonce/receiver/listen"
)

// Serve takes webhooks until ctx ends. It then answers new ones with 503, and
// gives those in flight the grace period to finish.
func (r *Receiver) Serve(ctx context.Context, listener net.Listener, limits listen.Limits) error {
	ctx, cancel := context.WithCancel(ctx)
	var chores sync.WaitGroup
	defer chores.Wait()
	defer cancel()
	chores.Go(func() { r.trimRefusals(ctx) })
	context.AfterFunc(ctx, func() { r.stopping.Store(true) })

	server := &http.Server{
		Handler:      r.routes(),
		ReadTimeout:  time.Minute,
		WriteTimeout: 2 * time.Minute,
		// What is logged here is strangers' broken handshakes.
		ErrorLog: slog.NewLogLogger(r.options.Log.Handler(), slog.LevelDebug),
	}
	if r.options.Config().TLS != nil {
		server.TLSConfig = &tls.Config{
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return r.options.Config().TLS, nil },
		}
	}
	return listen.Serve(ctx, server, listener, limits)
}
