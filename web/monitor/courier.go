package monitor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hookonce/hookonce/configs"
)

// message is what alerts.url gets.
type message struct {
	Text    string `json:"text"`
	Cause   Cause  `json:"cause"`
	Subject string `json:"subject,omitempty"`
	// Status is "firing" or "resolved".
	Status string `json:"status"`
}

func newClient() *http.Client {
	return &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
		Timeout:   10 * time.Second,
		// A redirect would turn the POST into a GET, and its 200 would be a lie.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// courier sends one round of messages.
type courier struct {
	client *http.Client
	url    configs.Secret
	// unreachable saves the rest of the round from waiting out a time-out each.
	unreachable error
}

// send does nothing without a URL. Its errors hold at most the URL's host.
func (c *courier) send(ctx context.Context, n news) error {
	if c.url == "" || c.unreachable != nil {
		return c.unreachable
	}
	response, err := c.post(ctx, compose(n))
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err
	}
	if c.unreachable = err; err != nil {
		return err
	}
	response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("alerts.url answered %d", response.StatusCode)
	}
	return nil
}

func (c *courier) post(ctx context.Context, m message) (*http.Response, error) {
	body, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(c.url), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	return c.client.Do(request)
}

func compose(n news) message {
	// Slack reads mentions and links in angle brackets, and Mattermost after an @.
	text := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b").Replace(n.Text)
	if n.over {
		return message{"hookonce recovered: " + text, n.Cause, n.Subject, "resolved"}
	}
	return message{"hookonce: " + text, n.Cause, n.Subject, "firing"}
}
