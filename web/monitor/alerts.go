package monitor

import (
	"context"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/storage"
)

const (
	alertEvery = time.Hour
	// retryAfter is how long a node has to send a message that it took on.
	retryAfter = 30 * time.Second
)

// alert is what has been said about one cause and subject.
type alert struct {
	// Open means that an alert went out, at Sent, and no recovery has since.
	Open bool      `json:"open,omitempty"`
	Sent time.Time `json:"sent,omitzero"`
	// Dead is how many of the target's dead deliveries are old news.
	Dead int64 `json:"dead,omitempty"`
	// Taken is when a node took on a message that is not known to have gone out.
	Taken time.Time `json:"taken,omitzero"`
	// Edited tells the newer of a node's copy and the store's.
	Edited time.Time `json:"edited"`
}

// news is how one cause and subject stand now.
type news struct {
	Concern
	over bool
	dead int64
}

func (a *alert) due(n news, now time.Time) bool {
	switch {
	case now.Sub(a.Taken).Abs() < retryAfter:
		return false
	case n.over:
		return a.Open
	default:
		return now.Sub(a.Sent).Abs() >= alertEvery && (n.Cause != CauseDead || n.dead > a.Dead)
	}
}

func (a *alert) told(n news, now time.Time) {
	a.Open, a.Dead, a.Taken = !n.over, n.dead, time.Time{}
	if a.Open {
		a.Sent = now
	}
}

// alerter decides what to say. The store settles which node says it. Each node
// also keeps a copy, to go by when the trouble is the store itself.
type alerter struct {
	table  storage.Table[alert]
	config func() *configs.Config
	log    *slog.Logger
	client *http.Client

	// Both are keyed as the notes are, and used by announce alone.
	known map[string]alert
	// witnessed marks the troubles that this node has seen for itself.
	witnessed map[string]bool
}

func newAlerter(options Options) *alerter {
	return &alerter{
		table:     storage.Table[alert]{Store: options.Store, Kind: "alert"},
		config:    options.Config,
		log:       options.Log,
		client:    newClient(),
		known:     map[string]alert{},
		witnessed: map[string]bool{},
	}
}

// announce sends the alerts and recoveries that are due.
func (a *alerter) announce(ctx context.Context, found *survey) {
	a.refresh(ctx)
	courier := courier{client: a.client, url: a.config().Alerts.URL}
	for _, n := range a.gather(found) {
		key := keyOf(n.Concern)
		if !n.over && n.dead < a.known[key].Dead {
			a.edit(ctx, key, func(state *alert) { state.Dead = min(state.Dead, n.dead) })
		}
		if ctx.Err() != nil || !a.take(ctx, n) {
			continue
		}
		level, message := slog.LevelWarn, "alert"
		if n.over {
			level, message = slog.LevelInfo, "recovered"
		}
		a.log.Log(ctx, level, message, "cause", n.Cause, "subject", n.Subject, "text", n.Text)
		if err := courier.send(ctx, n); err != nil {
			a.log.Warn("cannot send an alert, and will try again", "cause", n.Cause, "subject", n.Subject, "error", err)
			continue
		}
		a.edit(context.WithoutCancel(ctx), key, func(state *alert) { state.told(n, time.Now()) })
	}
}

func keyOf(concern Concern) string { return string(concern.Cause) + "/" + concern.Subject }

// refresh catches up with other nodes, if the store can be read.
func (a *alerter) refresh(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	stored, _ := a.table.All(ctx)
	for key, state := range stored {
		if !state.Edited.Before(a.known[key].Edited) {
			a.known[key] = state
		}
	}
}

// gather lists the troubles found, and then those that are over.
func (a *alerter) gather(found *survey) (all []news) {
	current := map[string]bool{}
	for _, concern := range found.concerns {
		n := news{Concern: concern}
		if concern.Cause == CauseDead {
			n.dead = found.dead[concern.Subject]
		}
		all, current[keyOf(concern)] = append(all, n), true
	}
	maps.Copy(a.witnessed, current)
	if found.blind {
		return all
	}
	for _, key := range slices.Sorted(maps.Keys(a.known)) {
		switch state := a.known[key]; {
		case current[key]:
		case !state.Open:
			delete(a.witnessed, key)
		case a.witnessed[key] || !a.mayBeAnothers(state):
			cause, subject, _ := strings.Cut(key, "/")
			all = append(all, news{Concern: Concern{Cause(cause), subject, recovery(Cause(cause), subject)}, over: true})
		}
	}
	return all
}

// mayBeAnothers reports whether another node may have a trouble that this one
// has never seen, such as a failed reload. If so, it repeats the alert on time.
func (a *alerter) mayBeAnothers(state alert) bool {
	return a.config().Storage.Postgres != "" && time.Since(state.Sent) < alertEvery+2*retryAfter
}

// take is true for the one node that is to send the news now.
func (a *alerter) take(ctx context.Context, n news) (mine bool) {
	key, now := keyOf(n.Concern), time.Now()
	if state := a.known[key]; !state.due(n, now) {
		return false
	}
	a.edit(ctx, key, func(state *alert) {
		if mine = state.due(n, now); mine {
			state.Taken = now
		}
	})
	return mine
}

// edit changes an alert in the store, or failing that only on this node.
func (a *alerter) edit(ctx context.Context, key string, change func(*alert)) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	own := a.known[key]
	apply := func(state *alert) {
		if own.Edited.After(state.Edited) {
			*state = own
		}
		change(state)
		state.Edited = latest(time.Now(), state.Edited.Add(1)) // onward, even if clocks disagree
	}
	state, err := a.table.Update(ctx, key, apply)
	if err != nil {
		state = own
		apply(&state)
	}
	a.known[key] = state
}

func (a *alerter) prune(ctx context.Context) error {
	return a.table.Prune(ctx, func(_ string, state alert) bool { return !state.Open && time.Since(state.Edited) > day })
}
