package relay

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/relay/expression"
	"github.com/hookonce/hookonce/storage"
)

const (
	longestOrderKey = 64
	longestError    = 512
	whenFailed      = "when: "
	// largestContent is the most that any source can have admitted.
	largestContent = 64 << 20
)

// Route gives a new event a delivery to each target that wants it.
func Route(config *configs.Config, event *storage.Event, request *provider.Request) {
	event.Deliveries = Wanted(config, event, Input(event, request), event.ReceivedAt)
}

// Wanted returns a first delivery for each target that wants the event, by
// name. Where an expression fails, the delivery is dead.
func Wanted(config *configs.Config, event *storage.Event, input *expression.Input, now time.Time) []storage.Delivery {
	var deliveries []storage.Delivery
	for _, target := range config.Targets {
		wanted, failure := Wants(target, event, input)
		if !wanted && failure == "" {
			continue
		}
		delivery := storage.Delivery{Target: target.Name, Key: Key(event, target.Name)}
		if failure != "" {
			delivery.GiveUp(failure)
		} else {
			Placement(target, input)(&delivery, now)
		}
		deliveries = append(deliveries, delivery)
	}
	slices.SortFunc(deliveries, func(a, b storage.Delivery) int { return strings.Compare(a.Target, b.Target) })
	return deliveries
}

// Wants reports whether a target wants an event, or why its `when` cannot tell.
func Wants(target *configs.Target, event *storage.Event, input *expression.Input) (wanted bool, failure string) {
	fits := func(pattern string) bool { return storage.MatchType(pattern, event.Type) }
	if !slices.Contains(target.Sources, event.Source) || len(target.Types) > 0 && !slices.ContainsFunc(target.Types, fits) {
		return false, ""
	}
	if target.When == nil {
		return true, ""
	}
	holds, err := target.When.Holds(input)
	if err != nil {
		return false, clip(whenFailed+err.Error(), longestError)
	}
	return holds, ""
}

// Undecided reports whether a delivery is dead because `when` failed, so that
// nobody knows yet whether its target wants the event.
func Undecided(delivery *storage.Delivery) bool {
	return delivery != nil && strings.HasPrefix(delivery.Error, whenFailed)
}

// Placement works out the event's order key for a target, and returns the
// quick step that queues a delivery under it, or gives up if there is none.
func Placement(target *configs.Target, input *expression.Input) func(*storage.Delivery, time.Time) {
	var key string
	if target.OrderBy != nil {
		var err error
		if key, err = target.OrderBy.Of(input); err != nil {
			return func(d *storage.Delivery, _ time.Time) { d.GiveUp(describe(fmt.Errorf("order_by: %w", err))) }
		}
	}
	if len(key) >= longestOrderKey {
		sum := sha256.Sum256([]byte(key))
		key = hex.EncodeToString(sum[:])
	}
	return func(d *storage.Delivery, now time.Time) { d.Queue(key, now) }
}

// Input is what expressions see of an event.
func Input(event *storage.Event, request *provider.Request) *expression.Input {
	return &expression.Input{
		ID:     event.ProviderID,
		Type:   event.Type,
		Source: event.Source,
		Header: request.Header,
		Query:  request.Query,
		Body:   request.Text(),
	}
}

// Stored turns a payload back into the request that brought it.
func Stored(payload *storage.Payload) *provider.Request {
	request := &provider.Request{Method: http.MethodPost, Query: payload.Query, Header: payload.Header, Body: payload.Body}
	_ = request.Inflate(largestContent) // what is too large stays as it came
	return request
}

// describe bounds an error, which may quote a sender's text, for storing.
func describe(err error) string { return clip(err.Error(), longestError) }

func clip(text string, size int) string { return text[:min(len(text), size)] }
