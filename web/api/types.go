package api

import (
	"net/http"
	"time"

	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
)

// EventList is a page of events, newest first.
type EventList struct {
	Events []Event `json:"events"`
	// Next is the cursor of the next page, or empty at the end.
	Next string `json:"next"`
	// SearchedTo is how far back an unfinished text search has looked.
	SearchedTo time.Time `json:"searched_to,omitzero"`
}

// Event is one webhook, however many copies of it arrived.
type Event struct {
	ID         storage.ID     `json:"id"`
	ProviderID string         `json:"provider_id"`
	Source     string         `json:"source"`
	Type       string         `json:"type"`
	Status     storage.Status `json:"status"`
	ReceivedAt time.Time      `json:"received_at"`
	Size       int            `json:"size"`
	Duplicates int            `json:"duplicates"`
	Differing  int            `json:"differing"`
	Deliveries []Delivery     `json:"deliveries"`
}

// EventDetail is an event with its request and history.
type EventDetail struct {
	Event
	Headers http.Header `json:"headers"`
	Query   string      `json:"query"`
	// Damaged says that the stored request fails its checksum.
	Damaged bool     `json:"damaged,omitempty"`
	Copies  []Copy   `json:"copies"`
	Actions []Action `json:"actions"`
}

// Delivery is an event's way to one target.
type Delivery struct {
	Target         string         `json:"target"`
	Status         storage.Status `json:"status"`
	IdempotencyKey string         `json:"idempotency_key"`
	OrderKey       string         `json:"order_key,omitempty"`
	// Orphaned says that it is held because its source or target has left the settings.
	Orphaned      bool      `json:"orphaned,omitempty"`
	NextAttemptAt time.Time `json:"next_attempt_at,omitzero"`
	Error         string    `json:"error,omitempty"`
	// Tries counts all attempts. Attempts holds the first and the newest.
	Tries    int       `json:"tries"`
	Attempts []Attempt `json:"attempts"`
}

// Attempt is one request to a target. Status is zero if Error says why no reply came.
type Attempt struct {
	Number     int       `json:"number"`
	At         time.Time `json:"at"`
	DurationMS float64   `json:"duration_ms"`
	Status     int       `json:"status"`
	Error      string    `json:"error,omitempty"`
	Reply      string    `json:"reply"`
}

// Copy is a repeat whose body differed.
type Copy struct {
	ID         storage.ID `json:"id"`
	ReceivedAt time.Time  `json:"received_at"`
	Size       int        `json:"size"`
}

// Action is something that an operator did to an event.
type Action struct {
	At      time.Time `json:"at"`
	Action  string    `json:"action"`
	Targets []string  `json:"targets"`
	By      string    `json:"by"`
	Job     string    `json:"job,omitempty"`
}

// ReplayRequest says how to send one event again.
type ReplayRequest struct {
	Target string `json:"target,omitempty"`
	NewKey bool   `json:"new_key,omitempty"`
}

// DiscardRequest says which of an event's deliveries to give up.
type DiscardRequest struct {
	Target string `json:"target,omitempty"`
}

// Result is what was done to one event.
type Result struct {
	ID      storage.ID `json:"id"`
	At      time.Time  `json:"at"`
	Targets []string   `json:"targets"`
	// Rejections counts the refused requests that were erased with the event.
	Rejections int `json:"rejections,omitempty"`
}

// BulkRequest is an action on every event that passes a filter.
type BulkRequest struct {
	Filter
	NewKey bool   `json:"new_key,omitempty"`
	To     string `json:"to,omitempty"`
	DryRun bool   `json:"dry_run,omitempty"`
}

// Job is a bulk action and how far it has come. That of a dry run has no ID.
type Job struct {
	ID        storage.ID        `json:"id,omitzero"`
	Action    control.Verb      `json:"action"`
	Filter    control.Selection `json:"filter"`
	NewKey    bool              `json:"new_key"`
	To        string            `json:"to,omitempty"`
	DryRun    bool              `json:"dry_run"`
	By        string            `json:"by"`
	StartedAt time.Time         `json:"started_at"`
	State     control.JobState  `json:"state"`
	// Total is how many events are selected, or 0 until they are counted.
	Total int64 `json:"total"`
	control.Tally
	// Rejections counts the refused requests erased. Only the POST reports it.
	Rejections int `json:"rejections,omitempty"`
}

// JobList is the jobs of the last day, newest first.
type JobList struct {
	Jobs []Job `json:"jobs"`
}

// Counts has an entry for every status that can occur, zero or not.
type Counts map[storage.Status]int64

// SourceList is every source, by name.
type SourceList struct {
	Sources []Source `json:"sources"`
}

// Source is how one sender stands.
type Source struct {
	Name        string    `json:"name"`
	Provider    string    `json:"provider"`
	URL         string    `json:"url"`
	Orphaned    bool      `json:"orphaned"`
	Events      Counts    `json:"events"`
	Received    int64     `json:"received"`
	Repeated    int64     `json:"repeated"`
	Refused     int64     `json:"refused"`
	LastEventAt time.Time `json:"last_event_at,omitzero"`
}

// TargetList is every target, by name.
type TargetList struct {
	Targets []Target `json:"targets"`
}

// Target is how one target stands.
type Target struct {
	Name            string        `json:"name"`
	Host            string        `json:"host"`
	State           control.State `json:"state"`
	Paused          bool          `json:"paused"`
	DownSince       time.Time     `json:"down_since,omitzero"`
	Deliveries      Counts        `json:"deliveries"`
	Orphans         int64         `json:"orphans"`
	OldestPendingAt time.Time     `json:"oldest_pending_at,omitzero"`
	Attempts        int64         `json:"attempts"`
	Succeeded       int64         `json:"succeeded"`
	LatencyMS       float64       `json:"latency_ms"`
	LastError       string        `json:"last_error,omitempty"`
	LastErrorAt     time.Time     `json:"last_error_at,omitzero"`
	LastErrorEvent  storage.ID    `json:"last_error_event,omitzero"`
}

// RejectionList is a page of refused requests, newest first.
type RejectionList struct {
	Rejections []Rejection `json:"rejections"`
	Total      int         `json:"total"`
	Next       string      `json:"next"`
}

// Rejection is a request that was refused, with the likely reason.
type Rejection struct {
	ID        storage.ID     `json:"id"`
	Source    string         `json:"source"`
	At        time.Time      `json:"at"`
	Cause     provider.Cause `json:"cause"`
	Diagnosis string         `json:"diagnosis"`
	Client    string         `json:"client"`
	Size      int            `json:"size"`
}

// Activity is the last hour or day in even buckets, oldest first.
type Activity struct {
	Buckets []Bucket `json:"buckets"`
}

// Bucket is what happened in one stretch of time.
type Bucket struct {
	Start     time.Time `json:"start"`
	Received  int64     `json:"received"`
	Repeated  int64     `json:"repeated"`
	Refused   int64     `json:"refused"`
	Failed    int64     `json:"failed"`
	Delivered int64     `json:"delivered"`
}
