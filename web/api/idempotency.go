package api

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/labstack/echo/v4"
	"golang.org/x/time/rate"

	"github.com/hookonce/hookonce/storage"
)

const (
	longestKey = 255
	keepKeys   = 24 * time.Hour
	pruneEvery = 10 * time.Minute
	// A request in progress touches its record, so that a silent one can be
	// taken for that of a node that died.
	touchEvery     = 2 * time.Second
	abandonedAfter = 15 * time.Second
)

// keyRecord is what became of the first request with an Idempotency-Key.
type keyRecord struct {
	// Request is a digest of its address and body.
	Request string     `json:"request"`
	Owner   storage.ID `json:"owner"`
	Touched time.Time  `json:"touched"`
	// Status is zero while the request is in progress.
	Status      int    `json:"status,omitempty"`
	ContentType string `json:"content_type,omitempty"`
	Body        []byte `json:"body,omitempty"`
}

// lapsed reports whether the key is free again. The zero record has lapsed.
func (r keyRecord) lapsed() bool {
	idle := time.Since(r.Touched)
	return idle > keepKeys || r.Status == 0 && idle > abandonedAfter
}

// idempotency keeps its records in the store, so they bind every node and
// outlive a restart.
type idempotency struct {
	records storage.Table[keyRecord]
	log     *slog.Logger
	pruning rate.Sometimes
}

func newIdempotency(store storage.Store, log *slog.Logger) *idempotency {
	return &idempotency{storage.Table[keyRecord]{Store: store, Kind: "request"}, log, rate.Sometimes{Interval: pruneEvery}}
}

// once runs the first request with a key, and gives its answer to the others.
func (i *idempotency) once(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		request := c.Request()
		if _, given := request.Header["Idempotency-Key"]; !given {
			return next(c)
		}
		key := strings.Trim(request.Header.Get("Idempotency-Key"), `"`)
		if key == "" || len(key) > longestKey {
			return invalid("Idempotency-Key must have 1 to %d characters", longestKey)
		}
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return err
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
		i.pruning.Do(func() { i.prune(request.Context()) })

		key = digest(key)
		mine := keyRecord{Request: digest(request.URL.RequestURI() + " " + string(body)), Owner: storage.NewID(time.Now())}
		first, err := i.claim(request.Context(), key, mine)
		switch {
		case err != nil:
			return err
		case first.Request != mine.Request:
			return echo.NewHTTPError(http.StatusUnprocessableEntity, "this Idempotency-Key was used for another request")
		case first.Owner != mine.Owner:
			c.Response().Header().Set("Idempotent-Replayed", "true")
			return c.Blob(first.Status, first.ContentType, first.Body)
		}
		return i.run(c, next, key, mine)
	}
}

// claim takes a free key, or returns its record once there is an answer to give.
func (i *idempotency) claim(ctx context.Context, key string, mine keyRecord) (keyRecord, error) {
	for pause := time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		record, _, err := i.records.Get(ctx, key)
		if err == nil && record.lapsed() {
			record, err = i.records.Update(context.WithoutCancel(ctx), key, func(record *keyRecord) {
				if record.lapsed() {
					*record = mine
					record.Touched = time.Now()
				}
			})
		}
		if err != nil || record.Owner == mine.Owner || record.Request != mine.Request || record.Status != 0 {
			return record, err
		}
		select {
		case <-ctx.Done():
			return record, ctx.Err()
		case <-time.After(pause):
		}
	}
}

// run carries a request through even if its client hangs up, and records the
// answer before the client can see it.
func (i *idempotency) run(c echo.Context, next echo.HandlerFunc, key string, mine keyRecord) error {
	ctx := context.WithoutCancel(c.Request().Context())
	c.SetRequest(c.Request().WithContext(ctx))
	edit := func(change func(*keyRecord)) {
		_, err := i.records.Update(ctx, key, func(record *keyRecord) {
			if record.Owner == mine.Owner && record.Status == 0 {
				record.Touched = time.Now()
				change(record)
			}
		})
		if err != nil {
			i.log.Warn("cannot record an Idempotency-Key", "error", err)
		}
	}
	defer repeat(touchEvery, func() { edit(func(*keyRecord) {}) })()

	response := c.Response()
	held := &heldReply{ResponseWriter: response.Writer}
	response.Writer = held
	if err := next(c); err != nil {
		c.Error(err)
	}
	response.Writer = held.ResponseWriter

	edit(func(record *keyRecord) {
		if response.Status >= http.StatusInternalServerError {
			*record = keyRecord{}
		} else {
			record.Status, record.ContentType, record.Body = response.Status, response.Header().Get("Content-Type"), held.body.Bytes()
		}
	})
	response.Writer.WriteHeader(response.Status)
	_, err := response.Write(held.body.Bytes())
	return err
}

func (i *idempotency) prune(ctx context.Context) {
	mine, err := storage.TakeTurn(ctx, i.records.Store, "idempotency keys", pruneEvery)
	if mine {
		err = i.records.Prune(ctx, func(_ string, record keyRecord) bool { return time.Since(record.Touched) > keepKeys })
	}
	if err != nil {
		i.log.Warn("cannot forget old idempotency keys", "error", err)
	}
}

// repeat calls do in the background, at every interval until stopped.
func repeat(interval time.Duration, do func()) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		for ticks := time.Tick(interval); ; {
			select {
			case <-stopped:
				return
			case <-ticks:
				do()
			}
		}
	}()
	return func() { close(stopped) }
}

// heldReply keeps back a reply's status and body.
type heldReply struct {
	http.ResponseWriter
	body bytes.Buffer
}

func (*heldReply) WriteHeader(int) {}

func (h *heldReply) Write(data []byte) (int, error) { return h.body.Write(data) }

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
