// Package node wires the parts of a hookonce server together, and starts and
// stops them in the right order.
package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/receiver/listen"
	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/retention"
	"github.com/hookonce/hookonce/web"
	"github.com/hookonce/hookonce/web/monitor"
)

// grace is how long requests and attempts in flight get at shutdown. It fits
// in the 30 s that Kubernetes allows.
const grace = 20 * time.Second

// Options are what a node starts from.
type Options struct {
	Config *configs.Config
	Log    *slog.Logger
}

// Node is one server.
type Node struct {
	log      *slog.Logger
	started  *configs.Config
	settings atomic.Pointer[settings]
	files    descriptors

	hooks, admin net.Listener
	store        storage.Store
	storeFailed  chan error

	receiver *receiver.Receiver
	relay    *relay.Relay
	control  *control.Control
	monitor  *monitor.Monitor
	web      http.Handler
}

// Start opens the store and the ports. Run must follow.
func Start(ctx context.Context, options Options) (*Node, error) {
	n := &Node{log: options.Log, started: options.Config, files: shareDescriptors(), storeFailed: make(chan error, 1)}
	if err := n.open(ctx); err != nil {
		return nil, errors.Join(err, n.close())
	}
	return n, nil
}

func (n *Node) open(ctx context.Context) (err error) {
	if n.store, err = OpenStore(ctx, n.started, n.log, func(err error) { n.storeFailed <- err }); err != nil {
		return err
	}
	if n.hooks, err = net.Listen("tcp", n.started.Listen); err != nil {
		return fmt.Errorf("cannot take webhooks (see the setting listen): %w", err)
	}
	if n.admin, err = net.Listen("tcp", n.started.Admin.Listen); err != nil {
		return fmt.Errorf("cannot serve the dashboard (see the setting admin.listen): %w", err)
	}
	if err := n.adopt(n.started); err != nil {
		return err
	}

	meter := monitor.NewMeter()
	n.receiver = receiver.New(receiver.Options{Store: n.store, Config: n.Config, Route: relay.Route, Log: n.log, Observer: meter})
	n.relay = relay.New(relay.Options{Store: n.store, Config: n.Config, Log: n.log, Observer: meter, Connections: n.files.targets, Grace: grace})
	n.control = control.New(n.store, n.relay, n.Config, n.log)
	n.monitor = monitor.New(monitor.Options{Meter: meter, Store: n.store, Control: n.control, Receiver: n.receiver, Config: n.Config, Log: n.log})
	n.web, err = web.New(web.Options{Store: n.store, Control: n.control, Receiver: n.receiver, Monitor: n.monitor, Config: n.Config, Token: n.Token, Log: n.log})
	return err
}

// Run serves until ctx ends or the store fails. It then stops intake, lets
// what is in flight finish, and closes the store.
func (n *Node) Run(ctx context.Context) error {
	// The monitor stops last, to save the figures of all that went before.
	monitoring, stopMonitoring := context.WithCancel(context.WithoutCancel(ctx))
	monitored := make(chan struct{})
	go func() {
		defer close(monitored)
		n.monitor.Run(monitoring)
	}()

	parts, ctx := errgroup.WithContext(ctx)
	parts.Go(func() error {
		return n.receiver.Serve(ctx, n.hooks, listen.Limits{Connections: n.files.senders, Grace: grace})
	})
	parts.Go(func() error {
		server := &http.Server{Handler: n.web, ReadTimeout: time.Minute, ErrorLog: slog.NewLogLogger(n.log.Handler(), slog.LevelWarn)}
		return listen.Serve(ctx, server, n.admin, listen.Limits{Connections: n.files.operators, Grace: grace})
	})
	parts.Go(func() error { n.relay.Run(ctx); return nil })
	parts.Go(func() error { n.control.RunJobs(ctx); return nil })
	parts.Go(func() error { retention.Run(ctx, n.store, n.Config, n.log); return nil })
	parts.Go(func() error {
		select {
		case err := <-n.storeFailed:
			return err
		case <-ctx.Done():
			return nil
		}
	})
	err := parts.Wait()
	stopMonitoring()
	<-monitored
	return errors.Join(err, n.close())
}

func (n *Node) close() error {
	for _, listener := range []net.Listener{n.hooks, n.admin} {
		if listener != nil {
			listener.Close() // its server may have done so already
		}
	}
	if n.store == nil {
		return nil
	}
	return n.store.Close()
}

// Control is what the node's operators can do.
func (n *Node) Control() *control.Control { return n.control }

// HookURL is the URL to register for a source.
func (n *Node) HookURL(source string) string { return n.Config().HookURL(source) }

// AdminURL is where the dashboard is, with a final slash.
func (n *Node) AdminURL() string { return n.Config().AdminURL() }

// SignInLink opens the dashboard without the token, once.
func (n *Node) SignInLink() string { return web.SignInLink(n.AdminURL(), n.Token(), time.Now()) }
