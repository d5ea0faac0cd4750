package main

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"

	"github.com/hookonce/hookonce/receiver/provider"
)

// baselineQueue is how many events wait in memory for a target before senders are held up.
const baselineQueue = 1024

// baseline is the relay that one would write without storage, on plain net/http: it verifies,
// answers and forwards from memory. It neither dedupes, filters, orders, signs again nor retries.
type baseline struct {
	queues map[string]chan *provider.Request // by target URL
}

// useBaseline puts this program in the place of hookonce, with the same config file.
func useBaseline(r *rig) error {
	self, err := os.Executable()
	r.servers[0].command = []string{self, "baseline", r.servers[0].configPath}
	return err
}

func baselineCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "baseline CONFIG",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE:   func(cmd *cobra.Command, args []string) error { return serveBaseline(cmd.Context(), args[0]) },
	}
}

func serveBaseline(ctx context.Context, configPath string) error {
	text, err := os.ReadFile(configPath)
	if err != nil {
		return err
	}
	var c config
	if err := yaml.Unmarshal(text, &c); err != nil {
		return err
	}

	b := baseline{queues: map[string]chan *provider.Request{}}
	for _, target := range c.Targets {
		if b.queues[target.URL] != nil {
			continue // another route to the same sink
		}
		queue := make(chan *provider.Request, baselineQueue)
		b.queues[target.URL] = queue
		client := &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: target.Concurrency}}
		for range target.Concurrency {
			go forward(client, target.URL, queue)
		}
	}

	mux := http.NewServeMux()
	mux.HandleFunc("GET /readyz", func(http.ResponseWriter, *http.Request) {})
	for name, source := range c.Sources {
		verifier, err := source.provider()
		if err != nil {
			return err
		}
		mux.Handle("POST /hooks/"+name, b.receive(verifier, source.SignedURL))
	}
	server := &http.Server{Addr: c.Listen, Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { server.Close() })
	if err := server.ListenAndServe(); ctx.Err() == nil {
		return err
	}
	return nil
}

func (b baseline) receive(verifier *provider.Provider, url string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body := make([]byte, max(r.ContentLength, 0))
		if _, err := io.ReadFull(r.Body, body); err != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		event := &provider.Request{Method: r.Method, URL: url, Query: r.URL.RawQuery, Header: r.Header, Body: body}
		if verifier.Verify(event, time.Now()) != nil {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		for _, queue := range b.queues {
			queue <- event
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"received":true}`)
	}
}

// forward drops what it cannot deliver, and the ledger counts that as lost.
func forward(client *http.Client, url string, queue <-chan *provider.Request) {
	for event := range queue {
		request, err := http.NewRequest(http.MethodPost, url, bytes.NewReader(event.Body))
		if err != nil {
			continue
		}
		request.Header = event.Header
		if response, err := client.Do(request); err == nil {
			_, _ = io.Copy(io.Discard, response.Body)
			response.Body.Close()
		}
	}
}
