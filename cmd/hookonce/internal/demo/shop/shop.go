// Package shop is a small example of a target that keeps its side of the
// idempotency contract. It uses nothing of hookonce's.
package shop

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/dgraph-io/badger/v4"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// Service is one of the shop's two endpoints, and its path.
type Service string

// Payments books a charge for each order, and Inventory takes its items from stock.
const (
	Payments  Service = "payments"
	Inventory Service = "inventory"
)

// Order is the part of an event that the shop reads, at data.object.
type Order struct {
	ID       string `json:"id"`
	Cents    int    `json:"amount"`
	Quantity int    `json:"quantity"`
}

// Options are a shop's settings.
type Options struct {
	// Dir holds its database.
	Dir string
	// Secret is the whsec_ secret that requests are signed with.
	Secret string
	// Naive makes it ignore idempotency keys, and so act on every copy.
	Naive bool
}

// Shop is an http.Handler for POST /payments and POST /inventory.
type Shop struct {
	http.Handler
	db       *badger.DB
	verifier *standardwebhooks.Webhook
	naive    bool
	doors    map[Service]*door
}

// Open returns a shop, which has no stock at first.
func Open(options Options) (*Shop, error) {
	verifier, err := standardwebhooks.NewWebhook(options.Secret)
	if err != nil {
		return nil, fmt.Errorf("the shop's secret: %w", err)
	}
	const small = 8 << 20
	db, err := badger.Open(badger.DefaultOptions(options.Dir).WithSyncWrites(true).WithLogger(nil).
		WithMemTableSize(small).WithValueLogFileSize(small).WithBlockCacheSize(small))
	if err != nil {
		return nil, fmt.Errorf("open the shop's books: %w", err)
	}
	mux := http.NewServeMux()
	s := &Shop{Handler: mux, db: db, verifier: verifier, naive: options.Naive, doors: map[Service]*door{}}
	for service, act := range map[Service]effect{Payments: charge, Inventory: takeStock} {
		s.doors[service] = &door{serve: func(r *http.Request) reply { return s.serve(service, act, r) }}
		mux.Handle("POST /"+string(service), s.doors[service])
	}
	return s, nil
}

// Close closes the books.
func (s *Shop) Close() error { return s.db.Close() }

type reply struct {
	Status   int
	Body     json.RawMessage
	replayed bool
}

func refusal(status int, format string, args ...any) reply {
	body, _ := json.Marshal(map[string]string{"error": fmt.Sprintf(format, args...)}) // strings always encode
	return reply{Status: status, Body: body}
}

func (s *Shop) serve(service Service, act effect, r *http.Request) reply {
	const largestBody = 1 << 20
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, largestBody))
	if err != nil {
		return refusal(http.StatusBadRequest, "cannot read the body: %v", err)
	}
	if s.verifier.Verify(body, r.Header) != nil {
		return refusal(http.StatusUnauthorized, "bad or stale signature")
	}
	var event struct{ Data struct{ Object Order } }
	err = json.Unmarshal(body, &event)
	order, key := event.Data.Object, r.Header.Get("Idempotency-Key")
	if err != nil || order.ID == "" || order.Cents <= 0 || order.Quantity <= 0 {
		return refusal(http.StatusBadRequest, "data.object needs an id, an amount and a quantity")
	}
	if key == "" && !s.naive {
		return refusal(http.StatusBadRequest, "Idempotency-Key is missing")
	}

	var answer reply
	work := func(txn *badger.Txn) (reply, error) { return act(txn, order) }
	err = s.transact(func(txn *badger.Txn) (err error) {
		if s.naive {
			answer, err = work(txn)
		} else {
			answer, err = once(txn, "key/"+string(service)+"/"+key, body, work)
		}
		return err
	})
	if err != nil {
		return refusal(http.StatusInternalServerError, "nothing was booked: %v", err)
	}
	return answer
}
