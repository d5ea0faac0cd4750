// Package listen runs an HTTP server that strangers can reach: its headers,
// idle time and connections are bounded, and it stops gracefully.
package listen

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"time"
)

// Limits bound one server.
type Limits struct {
	// Connections bounds those that are open, unless it is zero.
	Connections int
	// Grace is how long requests in flight may go on once the server must stop.
	Grace time.Duration
}

// Serve runs the server until ctx ends, with TLS if the server has a config
// for it. It speaks only HTTP/1, so a connection holds one request at a time.
func Serve(ctx context.Context, server *http.Server, listener net.Listener, limits Limits) error {
	server.ReadHeaderTimeout = 10 * time.Second
	server.MaxHeaderBytes = 32 << 10
	server.IdleTimeout = 2 * time.Minute // longer than a load balancer's, so that it closes first
	server.ConnContext = withConnection
	if limits.Connections > 0 {
		listener = &cappedListener{Listener: listener, limit: limits.Connections}
	}
	if server.TLSConfig != nil {
		listener = tls.NewListener(listener, server.TLSConfig)
	}

	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), limits.Grace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		server.Close()
	}
	if err := <-failed; !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
