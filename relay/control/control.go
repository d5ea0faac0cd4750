// Package control is what operators can do: find events, replay, discard and
// erase them, one at a time or in bulk, and see how targets stand. The API and
// the dashboard are both thin over it.
package control

import (
	"fmt"
	"log/slog"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/storage"
)

// Control carries out operators' requests.
type Control struct {
	store  storage.Store
	relay  *relay.Relay
	config func() *configs.Config
	log    *slog.Logger

	jobs    storage.Table[Job]
	newJobs chan struct{}
}

// New returns a Control. Its bulk jobs make progress only during RunJobs.
func New(store storage.Store, relay *relay.Relay, config func() *configs.Config, log *slog.Logger) *Control {
	return &Control{
		store:   store,
		relay:   relay,
		config:  config,
		log:     log,
		jobs:    storage.Table[Job]{Store: store, Kind: "job"},
		newJobs: make(chan struct{}, 1),
	}
}

// Fault is the kind of a request's mistake.
type Fault int

// A Conflict is a sound request that the present state does not allow.
const (
	Invalid Fault = iota
	NotFound
	Conflict
)

// Error is a mistake in a request, told in words fit for the operator. Any
// other error is the store's.
type Error struct {
	Fault   Fault
	Message string
}

func (e *Error) Error() string { return e.Message }

func mistake(fault Fault, format string, args ...any) error {
	return &Error{fault, fmt.Sprintf(format, args...)}
}
