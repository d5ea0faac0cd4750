package receiver

import (
	"cmp"
	"context"
	"crypto/tls"
	"log/slog"
	"math"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/hookonce/hookonce/receiver/listen"
)

// Serve takes webhooks until ctx ends. It then answers new ones with 503, and
// gives those in flight the grace period to finish.
func (r *Receiver) Serve(ctx context.Context, listener net.Listener, limits listen.Limits) error {
	r.shareConnections(int64(limits.Connections))
	ctx, cancel := context.WithCancel(ctx)
	var chores sync.WaitGroup
	defer chores.Wait()
	defer cancel()
	chores.Go(func() { r.trimRefusals(ctx) })

	// The listener stays open until the webhooks in flight are done, and the
	// last of the grace period is for their answers to leave.
	farewell := limits.Grace / 10
	listening, stopListening := context.WithCancel(context.WithoutCancel(ctx))
	chores.Go(func() {
		defer stopListening()
		<-ctx.Done()
		r.drain(listening, limits.Grace-farewell)
	})

	server := &http.Server{
		Handler:      r.routes(),
		ReadTimeout:  time.Minute,
		WriteTimeout: 2 * time.Minute,
		// What is logged here is strangers' broken handshakes.
		ErrorLog: slog.NewLogLogger(r.options.Log.Handler(), slog.LevelDebug),
	}
	if first := r.options.Config().TLS; first != nil {
		// A reload may change the certificate, but cannot turn TLS off.
		server.TLSConfig = &tls.Config{
			GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
				return cmp.Or(r.options.Config().TLS, first), nil
			},
		}
	}
	return listen.Serve(listening, server, listener, listen.Limits{Connections: limits.Connections, Grace: farewell})
}

// drain turns new webhooks away, and waits for those in flight.
func (r *Receiver) drain(ctx context.Context, longest time.Duration) {
	r.stopping.Store(true)
	ctx, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	_ = r.inFlight.Acquire(ctx, math.MaxInt64) // those that outlast it are cut off
}
