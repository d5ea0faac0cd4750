package receiver

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/storage"
)

// Anybody can send a request that is refused, so what we keep of them is
// bounded for each source in age, number, size and rate.
const (
	refusalAge       = 72 * time.Hour
	refusalsKept     = 5000
	refusalBytesKept = 128 << 20
	trimEvery        = 30 * time.Second

	refusalsPerSecond     = 20
	refusalBurst          = 500
	refusalBytesPerSecond = 1 << 20
	refusalBytesBurst     = 64 << 20
)

// Refusal is a request that was turned away, kept so that an operator can see
// why, and admit it after all once the settings are right.
type Refusal struct {
	ID     storage.ID     `json:"id"`
	Source string         `json:"source"`
	At     time.Time      `json:"at"`
	Cause  provider.Cause `json:"cause"`
	// Diagnosis is the likely reason, for the operator only.
	Diagnosis string `json:"diagnosis"`
	// Client is the sender's address, and Peer that of the connection.
	Client string `json:"client"`
	Peer   string `json:"peer"`
	// Slash says that the path ended in one.
	Slash bool `json:"slash,omitempty"`
	// Size is that of the body and headers, or zero if they were not kept.
	Size int `json:"size"`
}

type refusals struct {
	storage.Table[Refusal]
	allowances sync.Map // source → *allowance
}

type allowance struct{ requests, bytes *rate.Limiter }

func (r *refusals) allow(source string, size int, now time.Time) bool {
	found, ok := r.allowances.Load(source)
	if !ok {
		found, _ = r.allowances.LoadOrStore(source, &allowance{
			requests: rate.NewLimiter(refusalsPerSecond, refusalBurst),
			bytes:    rate.NewLimiter(refusalBytesPerSecond, refusalBytesBurst),
		})
	}
	limits := found.(*allowance)
	return limits.requests.AllowN(now, 1) && limits.bytes.AllowN(now, size)
}

// keep diagnoses, logs and stores a refused request, if the rate allows.
func (r *Receiver) keep(ctx context.Context, w *webhook, refused *provider.Refusal) {
	if !r.refusals.allow(w.source.Name, max(len(w.Body), len(w.Content)), time.Now()) {
		return
	}
	refusal := Refusal{
		ID:        storage.NewID(w.arrived),
		Source:    w.source.Name,
		At:        w.arrived,
		Cause:     refused.Cause,
		Diagnosis: diagnose(w, refused),
		Client:    w.client().String(),
		Peer:      w.peer,
		Slash:     w.slash,
	}
	r.options.Log.Warn("refused", "source", refusal.Source, "cause", refusal.Cause, "client", refusal.Client, "diagnosis", refusal.Diagnosis)
	var request storage.Sealed
	if refused.Cause != CauseTooLarge && w.Method == http.MethodPost {
		w.source.Provider.Conceal(w.Request)
		request = seal(w.Request)
		refusal.Size = len(w.Body) + headerSize(w.Request)
	}
	if err := r.storeRefusal(ctx, refusal, request); err != nil {
		r.failures.Do(func() { r.options.Log.Warn("cannot keep a refused request", "error", err) })
	}
}

func (r *Receiver) storeRefusal(ctx context.Context, refusal Refusal, request storage.Sealed) error {
	if !r.keeping.enter() {
		return storage.ErrOverloaded
	}
	defer r.keeping.leave()
	return r.refusals.Put(ctx, refusal.ID.String(), refusal, request)
}

func headerSize(request *provider.Request) int {
	return (&storage.Payload{Header: request.Header, Query: request.Query}).Msgsize()
}

func diagnose(w *webhook, refused *provider.Refusal) string {
	if refused.Cause == CauseAddress || refused.Cause == CauseTooLarge {
		return refused.Detail
	}
	others := map[string]*provider.Provider{}
	for name, source := range w.config.Sources {
		if source != w.source {
			others[name] = source.Provider
		}
	}
	return w.source.Provider.Diagnose(w.Request, w.arrived, others)
}

// Refusals lists the refused requests of one source, or with an empty name of
// all, newest first.
func (r *Receiver) Refusals(ctx context.Context, source string) ([]Refusal, error) {
	all, err := r.refusals.All(ctx)
	maps.DeleteFunc(all, func(_ string, refusal Refusal) bool { return source != "" && refusal.Source != source })
	return slices.SortedFunc(maps.Values(all), func(a, b Refusal) int { return b.ID.Compare(a.ID) }), err
}

func (r *Receiver) trimRefusals(ctx context.Context) {
	for ticks := time.Tick(trimEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		mine, err := storage.TakeTurn(ctx, r.options.Store, "refusals", trimEvery/2)
		var all []Refusal
		if mine {
			all, err = r.Refusals(ctx, "")
		}
		if err == nil {
			err = r.refusals.Delete(ctx, surplus(all, time.Now())...)
		}
		if err != nil && ctx.Err() == nil {
			r.options.Log.Warn("cannot trim refused requests", "error", err)
		}
	}
}

// surplus names the refusals to drop, given them newest first. Those with no
// signature at all go first, as the least likely to be real.
func surplus(refusals []Refusal, now time.Time) (keys []string) {
	rank := func(r Refusal) int {
		if r.Cause == provider.Missing || r.Cause == CauseTooLarge {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(refusals, func(a, b Refusal) int { return cmp.Compare(rank(a), rank(b)) })
	counts, sizes := map[string]int{}, map[string]int{}
	for _, r := range refusals {
		if now.Sub(r.At) > refusalAge || counts[r.Source] == refusalsKept || sizes[r.Source]+r.Size > refusalBytesKept {
			keys = append(keys, r.ID.String())
			continue
		}
		counts[r.Source]++
		sizes[r.Source] += r.Size
	}
	return keys
}
