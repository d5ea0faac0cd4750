package relay

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/storage"
)

// Message is one attempt's worth of an event.
type Message struct {
	Event *storage.Event
	// Request is the event as it came. It is not changed.
	Request *provider.Request
	// Provider is that of the event's source.
	Provider *provider.Provider
	Key      string
	Attempt  int
}

// Compose builds what a target is sent, signed for the given time. It fails
// only if the target's transform does.
func Compose(target *configs.Target, message Message, now time.Time) (*provider.Request, error) {
	address := url.URL{Scheme: target.URL.Scheme, Host: target.URL.Host, Path: target.URL.Path, RawPath: target.URL.RawPath}
	out := &provider.Request{
		Method:  http.MethodPost,
		URL:     address.String(),
		Query:   mergeQueries(target.URL.RawQuery, message.Request.Query),
		Header:  forwardedHeaders(message.Request.Header),
		Body:    message.Request.Body,
		Content: message.Request.Content,
	}
	if target.Transform != nil {
		body, err := target.Transform.Apply(Input(message.Event, message.Request))
		if err != nil {
			return nil, fmt.Errorf("transform: %w", err)
		}
		replaceBody(out, body)
	}
	if target.Transform == nil && target.Signer == nil {
		message.Provider.Resign(out, now)
	} else {
		message.Provider.Unsign(out.Header)
	}
	if target.Signer != nil {
		target.Signer.Sign(out.Header, message.Key, now, out.Body)
	}
	maps.Copy(out.Header, target.Headers)
	out.Header.Set(target.KeyHeader, message.Key)
	out.Header.Set("Hookonce-Event", message.Event.ID.String())
	out.Header.Set("Hookonce-Source", message.Event.Source)
	out.Header.Set("Hookonce-Attempt", strconv.Itoa(message.Attempt))
	return out, nil
}

func replaceBody(out *provider.Request, json []byte) {
	out.Body, out.Content = json, nil
	out.Header.Set("Content-Type", "application/json")
	for _, name := range []string{"Content-Encoding", "Content-Md5", "Content-Digest", "Repr-Digest", "Digest"} {
		out.Header.Del(name)
	}
}

func forwardedHeaders(stored http.Header) http.Header {
	const added = 6
	header := make(http.Header, len(stored)+added)
	header["User-Agent"] = []string{"hookonce"}
	for name, values := range stored {
		if forwarded(name) {
			header[name] = slices.Clip(values)
		}
	}
	for _, list := range stored["Connection"] {
		for name := range strings.SplitSeq(list, ",") {
			header.Del(strings.TrimSpace(name))
		}
	}
	return header
}

// forwarded is false for the headers that speak of the sender's connection or
// its own idempotency, or could pass for ours. Credentials are never stored.
func forwarded(name string) bool {
	switch name {
	case "Connection", "Keep-Alive", "Te", "Trailer", "Transfer-Encoding", "Upgrade", "Http2-Settings",
		"Host", "Content-Length", "Expect", "Accept-Encoding", "Forwarded",
		"Idempotency-Key", "X-Idempotency-Key":
		return false
	}
	return !strings.HasPrefix(name, "Proxy-") && !strings.HasPrefix(name, "X-Forwarded-") && !strings.HasPrefix(name, "Hookonce-")
}

// mergeQueries adds the sender's parameters, as written, to the target's own,
// leaving out those that the target's would clash with.
func mergeQueries(own, senders string) string {
	if own == "" || senders == "" {
		return own + senders
	}
	taken := map[string]bool{}
	for pair := range strings.SplitSeq(own, "&") {
		taken[parameterName(pair)] = true
	}
	merged := []string{own}
	for pair := range strings.SplitSeq(senders, "&") {
		if !taken[parameterName(pair)] {
			merged = append(merged, pair)
		}
	}
	return strings.Join(merged, "&")
}

func parameterName(pair string) string {
	name, _, _ := strings.Cut(pair, "=")
	if decoded, err := url.QueryUnescape(name); err == nil {
		return decoded
	}
	return name
}
