// Package client calls a hookonce server's admin API.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/hookonce/hookonce/web/api"
	"github.com/hookonce/hookonce/web/problem"
)

// ErrUnreachable means that no answer came from the server.
var ErrUnreachable = errors.New("no hookonce answers")

// Error is a request that the server refused.
type Error struct{ problem.Problem }

func (e *Error) Error() string { return cmp.Or(e.Detail, e.Title) }

// Client is one server's API.
type Client struct {
	base  *url.URL
	token string
	http  http.Client
}

// New returns a Client for the server whose dashboard is at adminURL.
func New(adminURL, token string) (*Client, error) {
	base, err := url.Parse(adminURL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" || base.User != nil || base.RawQuery != "" {
		return nil, errors.New("is not a URL like http://127.0.0.1:8081/")
	}
	// A redirect would turn a POST into a GET, and look like success.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{base: base, token: token, http: http.Client{CheckRedirect: stay}}, nil
}

// route is a path below /api/, escaped already, with its query.
type route struct {
	path  string
	query url.Values
}

func (c *Client) send(ctx context.Context, method string, r route, body []byte, header http.Header) (*http.Response, error) {
	address := strings.TrimSuffix(c.base.String(), "/") + "/api/" + r.path
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery, request.Header = r.query.Encode(), header
	header.Set("Authorization", "Bearer "+c.token)
	header.Set("User-Agent", api.CLIAgent)

	response, err := c.http.Do(request)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("%w at %s: %w", ErrUnreachable, c.base, errors.Unwrap(err)))
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	var refusal Error
	if json.NewDecoder(response.Body).Decode(&refusal.Problem) != nil || refusal.Status != response.StatusCode {
		return nil, fmt.Errorf("%s answered with status %d, and not as hookonce's admin API would", c.base, response.StatusCode)
	}
	return nil, &refusal
}

func call[Reply any](ctx context.Context, c *Client, method string, r route, body []byte, header http.Header) (reply Reply, err error) {
	response, err := c.send(ctx, method, r, body, header)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	if err := json.NewDecoder(response.Body).Decode(&reply); err != nil {
		return reply, fmt.Errorf("reading the reply of %s: %w", c.base, err)
	}
	return reply, nil
}

func get[Reply any](ctx context.Context, c *Client, r route) (Reply, error) {
	return call[Reply](ctx, c, http.MethodGet, r, nil, http.Header{})
}

// post carries a key, with which net/http or a proxy can safely send it again.
func post[Reply any](ctx context.Context, c *Client, r route, request any) (reply Reply, err error) {
	body, err := json.Marshal(request)
	if err != nil {
		return reply, err
	}
	header := http.Header{"Content-Type": {"application/json"}}
	// A dry run goes without, so that the server gives it up when we hang up.
	if bulk, _ := request.(api.BulkRequest); !bulk.DryRun {
		header.Set("Idempotency-Key", rand.Text())
	}
	return call[Reply](ctx, c, http.MethodPost, r, body, header)
}

func (c *Client) download(ctx context.Context, r route) (io.ReadCloser, error) {
	response, err := c.send(ctx, http.MethodGet, r, nil, http.Header{})
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}
