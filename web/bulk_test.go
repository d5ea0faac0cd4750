package web

import (
	"context"
	"errors"
	"io"
	"iter"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/backup"
	"github.com/hookonce/hookonce/web/api"
	"github.com/hookonce/hookonce/web/client"
)

func TestADryRunCountsWhatTheBulkReplayThenSends(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.invoice("fine", storage.Delivered)
	r.invoice("dead1", storage.Dead)
	r.invoice("dead2", storage.Dead)

	want := control.Tally{Events: 2, Targets: map[string]int64{"billing": 2}}
	assert.Equal(t, want, r.bulk("/api/replays", `{"status": "dead", "dry_run": true}`).Tally)
	assert.Len(t, r.list("status=dead"), 2)
	assert.Equal(t, want, r.bulk("/api/replays", "\uFEFF"+`{"status": "dead", "since": "1h", "source": ""}`+"\r\n").Tally)
	r.awaitStatus("dead1", storage.Delivered)
	r.awaitStatus("dead2", storage.Delivered)
	assert.Equal(t, 1, r.awaitStatus("fine", storage.Delivered).Deliveries[0].Tries)
	assert.Len(t, read[api.JobList](r, http.MethodGet, "/api/jobs", "").Jobs, 1)
}

func TestOrphansShowAndCanGoToAnotherTarget(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	assert.Equal(t, control.Paused, read[api.Target](r, http.MethodPost, "/api/targets/billing/pause", "").State)
	r.invoice("evt", storage.Pending)
	r.configure("billing", "ledger")
	assert.True(t, r.awaitStatus("evt", storage.Pending).Deliveries[0].Orphaned)

	assert.Equal(t, map[string]int64{"ledger": 1}, r.bulk("/api/replays", `{"target": "billing", "to": "ledger"}`).Targets)
	r.await("the delivery", func() bool { return len(r.list("target=ledger&status=delivered")) == 1 })
	assert.Equal(t, []string{"evt"}, r.list("target=billing&status=discarded"))
}

func (r *rig) awaitRejections(total int) {
	r.t.Helper()
	r.await("rejections", func() bool { return read[api.RejectionList](r, http.MethodGet, "/api/rejections", "").Total == total })
}

func TestErasingTakesTheMatchingRefusedRequestsToo(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.receive("shop", webhook("hers", "ping", "ada@example.com"))
	r.receive("shop", webhook("his", "ping", "bob@example.com"))
	r.refuse(webhook("r1", "ping", "ADA@example.com"))
	r.refuse(webhook("r2", "ping", "bob@example.com"))
	r.refuse(webhook("r3", "ping", ""))
	r.awaitRejections(3)

	for _, filter := range []string{`"status": "dead"`, `"source": "other"`, `"type": "pong"`, `"until": "1h"`} {
		assert.Zero(t, r.bulk("/api/erasures", "{"+filter+"}").Rejections, filter)
	}
	for _, dryRun := range []string{"true", "false"} {
		job := r.bulk("/api/erasures", `{"q": "ada@example.com", "dry_run": `+dryRun+"}")
		assert.EqualValues(t, 1, job.Events)
		assert.Equal(t, 1, job.Rejections)
	}
	assert.Equal(t, []string{"his"}, r.list(""))

	require.Equal(t, http.StatusOK, send(t, http.MethodPost, r.hooks+"/hooks/vault", webhook("r2", "ping", ""), "X-Token", "the-right-source-secret").status)
	r.receive("shop", webhook("r", "ping", ""))
	assert.Zero(t, r.bulk("/api/erasures", `{"q": "r"}`).Rejections, "an event's ID is not text to look for")
	assert.Equal(t, 1, read[api.Result](r, http.MethodPost, "/api/events/r2/erase", "").Rejections)
	r.awaitRejections(1)
}

func TestAnErasureNeverEchoesItsText(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.receive("shop", webhook("hers", "ping", "ada@example.com"))
	for _, dryRun := range []string{"true", "false"} {
		for range 2 { // the second reply is the stored one
			got := r.call(http.MethodPost, "/api/erasures", `{"q": "ada@example.com", "dry_run": `+dryRun+"}", "Idempotency-Key", dryRun)
			require.Less(t, got.status, http.StatusMultipleChoices, got.body)
			assert.NotContains(t, got.body, "ada@")
		}
	}
	assert.NotContains(t, r.call(http.MethodGet, "/api/jobs", "").body, "ada@")
	assert.Equal(t, "bob", r.bulk("/api/discards", `{"q": "bob"}`).Filter.Text)
}

func TestRejectionsPageAndAreAdmittedOnceTheSecretIsRight(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.refuse(webhook("r1", "invoice.paid", ""))
	r.refuse(webhook("r2", "invoice.paid", ""))
	r.awaitRejections(2)
	first := read[api.RejectionList](r, http.MethodGet, "/api/rejections?source=vault&limit=1", "")
	second := read[api.RejectionList](r, http.MethodGet, "/api/rejections?limit=1&cursor="+first.Next, "")
	assert.Positive(t, first.Rejections[0].ID.Compare(second.Rejections[0].ID))
	assert.Empty(t, second.Next)

	r.configure("the-right", "the-later")
	assert.Equal(t, receiver.Reverified{Checked: 2, Admitted: 2}, read[receiver.Reverified](r, http.MethodPost, "/api/sources/vault/reverify", ""))
	r.awaitStatus("r1", storage.Delivered)
}

// brokenExport is a store whose export fails at its end.
type brokenExport struct{ storage.Store }

func (s brokenExport) Export(ctx context.Context) iter.Seq2[storage.Item, error] {
	return func(yield func(storage.Item, error) bool) {
		// So much is past any buffer, so the 200 has gone out.
		for range 64 {
			if !yield(storage.Item{Note: &storage.Note{Kind: "filler", Key: "k", Value: make([]byte, 64<<10)}}, ctx.Err()) {
				return
			}
		}
		yield(storage.Item{}, errors.New("the disk went away"))
	}
}

func TestABackupIsWholeOrItsConnectionBreaks(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.invoice("evt", storage.Delivered)
	summary, err := backup.Verify(strings.NewReader(r.call(http.MethodGet, "/api/backup", "").body))
	require.NoError(t, err)
	assert.EqualValues(t, 1, summary.Events)

	broken := r.options
	broken.Store = brokenExport{broken.Store}
	server, err := client.New(r.serve(broken), adminToken)
	require.NoError(t, err)
	stream, err := server.Backup(t.Context())
	require.NoError(t, err)
	defer stream.Close()
	_, err = io.Copy(io.Discard, stream)
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}
