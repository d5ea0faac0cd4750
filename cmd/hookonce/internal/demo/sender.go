package demo

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/demo/shop"
	"github.com/hookonce/hookonce/receiver/provider"
)

// price is that of one item, in cents.
const price = 1250

// sender acts like Stripe, and keeps count of the answers that it gets.
type sender struct {
	url    string
	stripe *provider.Provider
	// accepted has each order once, however often it was sent.
	accepted                  []shop.Order
	requests, repeats, forged int
}

func eventID(order string) string { return "evt_" + order }

func (s *sender) nextOrder() shop.Order {
	number := 1001 + len(s.accepted)
	quantity := 1 + number%3
	return shop.Order{ID: fmt.Sprintf("order_%d", number), Cents: quantity * price, Quantity: quantity}
}

func (s *sender) signed(order shop.Order) (*provider.Request, error) {
	request := &provider.Request{Body: fmt.Appendf(nil,
		`{"id":%q,"object":"event","type":"checkout.session.completed","livemode":false,"data":{"object":{"id":%q,"amount":%d,"currency":"usd","quantity":%d}}}`,
		eventID(order.ID), order.ID, order.Cents, order.Quantity)}
	return request, s.stripe.Sign(request, time.Now())
}

// send posts an order, whether new or a repeat.
func (s *sender) send(ctx context.Context, order shop.Order) error {
	request, err := s.signed(order)
	if err != nil {
		return err
	}
	header, err := s.post(ctx, request, http.StatusOK)
	switch {
	case err != nil:
	case header.Get("Idempotent-Replayed") == "true":
		s.repeats++
	default:
		s.accepted = append(s.accepted, order)
	}
	return err
}

// forge posts an order whose body was changed after it was signed.
func (s *sender) forge(ctx context.Context) error {
	request, err := s.signed(s.nextOrder())
	if err != nil {
		return err
	}
	request.Body = bytes.ReplaceAll(request.Body, []byte("order_"), []byte("forged_"))
	if _, err = s.post(ctx, request, http.StatusUnauthorized); err == nil {
		s.forged++
	}
	return err
}

func (s *sender) post(ctx context.Context, signed *provider.Request, expected int) (http.Header, error) {
	request, err := http.NewRequestWithContext(ctx, signed.Method, s.url, bytes.NewReader(signed.Body))
	if err != nil {
		return nil, err
	}
	request.Header = signed.Header
	request.Header.Set("User-Agent", "hookonce-demo")
	s.requests++
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != expected {
		return nil, fmt.Errorf("the server answered %s in place of %d", response.Status, expected)
	}
	return response.Header, nil
}
