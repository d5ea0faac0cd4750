package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver/provider"
)

const (
	// longestReply is what we read. A longer reply costs its connection.
	longestReply = 64 << 10
	// connectTimeout keeps a probe of a silent host from delaying the next.
	connectTimeout = 10 * time.Second
)

// Sender makes attempts on one target, over connections of its own.
type Sender struct {
	target *configs.Target
	client *retryablehttp.Client
	masker *strings.Replacer
}

// Reply is what came of sending. Status is zero if Error says why none came.
type Reply struct {
	Status int
	Header http.Header
	// Body is bounded. In it and in Error, the target's secrets are masked.
	Body  string
	Error string
}

// NewSender returns a Sender that keeps up to the given number of
// connections. With a nil dialer it uses the network.
func NewSender(target *configs.Target, connections int, dial Dialer) *Sender {
	if dial == nil {
		dial = (&net.Dialer{Timeout: connectTimeout}).DialContext
	}
	transport := &http.Transport{
		DialContext:            dial,
		TLSClientConfig:        target.TLS.Clone(),
		TLSHandshakeTimeout:    connectTimeout,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 15 * time.Second},
		DisableCompression:     true,
		MaxConnsPerHost:        connections,
		MaxIdleConnsPerHost:    connections,
		IdleConnTimeout:        time.Minute,
		MaxResponseHeaderBytes: longestReply,
		WriteBufferSize:        16 << 10,
	}
	return &Sender{target: target, masker: newMasker(target), client: &retryablehttp.Client{
		HTTPClient: &http.Client{
			Transport:     transport,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		RetryMax:     1,
		CheckRetry:   retryIfBroken,
		Backoff:      func(_, _ time.Duration, _ int, _ *http.Response) time.Duration { return 0 },
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}}
}

// retryIfBroken allows one more try, at once, on a connection that broke
// before any reply. The queue schedules everything else.
func retryIfBroken(ctx context.Context, _ *http.Response, err error) (bool, error) {
	broke := errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.Is(err, syscall.ECONNRESET) || errors.Is(err, syscall.EPIPE)
	return broke && ctx.Err() == nil, nil
}

// Send posts a composed request, within the target's time-out.
func (s *Sender) Send(ctx context.Context, out *provider.Request) Reply {
	ctx, cancel := context.WithTimeout(ctx, s.target.Timeout)
	defer cancel()
	address := *s.target.URL
	address.RawQuery = out.Query
	request := &retryablehttp.Request{Request: (&http.Request{Method: out.Method, URL: &address, Header: out.Header}).WithContext(ctx)}
	var err error
	if len(out.Body) > 0 {
		err = request.SetBody(out.Body)
	}
	var response *http.Response
	if err == nil {
		response, err = s.client.Do(request)
	}
	if err != nil {
		return Reply{Error: s.explain(ctx, err)}
	}
	defer response.Body.Close()
	reply := Reply{Status: response.StatusCode, Header: response.Header}
	if response.ContentLength != 0 {
		body, _ := io.ReadAll(io.LimitReader(response.Body, longestReply)) // the status stands, however the body ends
		reply.Body = s.masker.Replace(string(body))
	}
	return reply
}

func (s *Sender) explain(ctx context.Context, err error) string {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Sprintf("no reply within %s", s.target.Timeout)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if errors.Is(err, io.EOF) {
		return "the connection closed before any reply"
	}
	return clip(s.masker.Replace(err.Error()), longestError)
}

// Close drops the connections that are not in use.
func (s *Sender) Close() { s.client.HTTPClient.CloseIdleConnections() }
