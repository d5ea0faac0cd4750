package demo

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/demo/shop"
	"github.com/hookonce/hookonce/cmd/hookonce/internal/node"
	"github.com/hookonce/hookonce/configs"
)

const (
	source       = "stripe"
	anyPort      = "127.0.0.1:0"
	openingStock = 200
)

// settings are the server's, with waits cut short to suit a demo.
const settings = `
listen: %[1]s
admin: {listen: "%[2]s"}
storage: {min_free: 16MiB}
sources:
  stripe: {provider: stripe, secret: %[3]s}
targets:
  payments:
    url: http://%[4]s/payments
    secret: %[5]s
    timeout: 1500ms
    retry: {min: 500ms, max: 2s}
  inventory:
    url: http://%[4]s/inventory
    secret: %[5]s
    timeout: 1500ms
    retry: {min: 500ms, max: 2s}
`

// stage is the three parties, ready to run.
type stage struct {
	sender    *sender
	server    *node.Node
	shop      *shop.Shop
	shopfront *http.Server
	// configPath leads client commands to the server.
	configPath string
}

func setUp(ctx context.Context, dir string, naive bool) (_ *stage, err error) {
	s := &stage{configPath: filepath.Join(dir, "hookonce.yaml")}
	shopSecret, stripeSecret := newSecret(), newSecret()
	if s.shop, err = shop.Open(shop.Options{Dir: filepath.Join(dir, "shop"), Secret: shopSecret, Naive: naive}); err != nil {
		return nil, err
	}
	s.shopfront = &http.Server{Handler: s.shop}
	defer func() {
		if err != nil {
			s.tearDown()
		}
	}()
	listener, err := net.Listen("tcp", anyPort)
	if err != nil {
		return nil, fmt.Errorf("the shop needs a loopback port: %w", err)
	}
	go func() { _ = s.shopfront.Serve(listener) }() // it ends with tearDown

	file := func(hooks, admin string) []byte {
		return fmt.Appendf(nil, settings, hooks, admin, stripeSecret, listener.Addr(), shopSecret)
	}
	config, err := configs.Parse(file(anyPort, anyPort), s.configPath)
	if err := errors.Join(err, s.shop.Restock(openingStock)); err != nil {
		return nil, err
	}
	if s.server, err = node.Start(ctx, node.Options{Config: config, Log: slog.New(slog.DiscardHandler)}); err != nil {
		return nil, err
	}
	s.sender = &sender{url: s.server.HookURL(source), stripe: config.Sources[source].Provider}
	return s, os.WriteFile(s.configPath, file(hostOf(s.sender.url), hostOf(s.server.AdminURL())), 0o600)
}

// tearDown closes the shop. The server closes itself when it has run.
func (s *stage) tearDown() {
	_ = s.shopfront.Shutdown(context.Background()) // its one caller has hung up
	s.shop.Close()
}

func newSecret() string { return "whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text())) }

func hostOf(address string) string {
	parsed, _ := url.Parse(address) // the server made it
	return parsed.Host
}
