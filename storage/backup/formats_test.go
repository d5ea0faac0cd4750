package backup_test

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/backup"
	"github.com/hookonce/hookonce/storage/storagetest"
)

func TestMain(m *testing.M) {
	flag.Bool("update", false, "add a backup of the current format to testdata, unless it has one")
	m.Run()
}

func at(second int) time.Time { return time.Date(2026, 3, 1, 12, 0, second, 123456789, time.UTC) }

func id(n int) storage.ID {
	id := storage.FirstID(at(n))
	id[15] = byte(n)
	return id
}

func payload(n int) *storage.Payload {
	return &storage.Payload{
		Header: map[string][]string{"Content-Type": {"application/json"}},
		Query:  "shop=7",
		Body:   fmt.Appendf(nil, `{"n":%d,"again":"again and again and again and again and again"}`, n),
	}
}

const damagedEvent = 4

// sample has every kind of item and every status. Each file in testdata holds
// exactly this, so it must not change.
func sample() []storage.Item {
	attempts := []storage.Attempt{
		{Number: 1, At: at(10), Duration: time.Second, Error: "connection refused"},
		{Number: 2, At: at(11), Duration: time.Millisecond, Status: 500, Reply: "\x00\xff"},
	}
	budget := storage.Budget{Failures: 2, Since: at(10), Spent: time.Second, Wait: 2 * time.Second}
	var events, others []storage.Item
	for n, deliveries := range [][]storage.Delivery{
		nil,
		{{Target: "billing", Status: storage.Pending, Key: "key-1", OrderKey: "cus_1", Round: 1, Due: at(13), Budget: budget, Tries: 2, Attempts: attempts}},
		{{Target: "billing", Status: storage.Pending, Key: "key-2", OrderKey: "cus_1", Due: at(2)}, {Target: "mail", Status: storage.Pending, Key: "key-3", Due: at(2)}},
		{{Target: "billing", Status: storage.Delivered, Key: "key-4"}, {Target: "mail", Status: storage.Discarded, Key: "key-5"}},
		damagedEvent: {{Target: "billing", Status: storage.Dead, Key: "key-6", Error: "status 410"}},
	} {
		providerID := fmt.Sprint("evt_", n)
		event := &storage.Event{
			ID: id(n), Source: "stripe", ProviderID: providerID, Identity: storage.IdentityOfID(providerID),
			Type: "invoice.paid", ReceivedAt: at(n), Size: len(payload(n).Body), Deliveries: deliveries,
		}
		events = append(events, storage.Item{Event: event})
		others = append(others,
			storage.Item{Payload: &storage.KeptPayload{ID: event.ID, Sealed: payload(n).Seal()}},
			storage.Item{Seen: &storage.Seen{Source: "stripe", Identity: event.Identity, Event: event.ID, BodySum: 1<<63 + uint64(n)}})
	}
	others[2*damagedEvent].Payload.Sealed = storage.Sealed("rotten")
	replayed := events[1].Event
	replayed.Duplicates, replayed.Differing, replayed.Copies = 2, 1, []storage.Copy{{ID: id(5), Size: len(payload(5).Body)}}
	replayed.Log(storage.Action{At: at(9), What: "replay", Targets: []string{"billing"}, By: "127.0.0.1"})

	return append(append(events, others...),
		storage.Item{Payload: &storage.KeptPayload{ID: id(5), Sealed: payload(5).Seal()}},
		storage.Item{Seen: &storage.Seen{Source: "partner", Identity: storage.IdentityOfDigest("gone"), Event: id(6), BodySum: 6, Until: at(50)}},
		storage.Item{Place: &storage.Place{Event: id(2), Target: "billing"}},
		storage.Item{Place: &storage.Place{Event: id(1), Target: "billing"}},
		storage.Item{Note: &storage.Note{Kind: "sample", Key: "empty", Value: []byte{}}},
		storage.Item{Note: &storage.Note{Kind: "sample", Key: "attached", Value: []byte(`{"n":7}`)}},
		storage.Item{Payload: &storage.KeptPayload{ID: storage.AttachmentID("sample", "attached"), Sealed: payload(7).Seal()}},
	)
}

func sampleSummary() backup.Summary {
	return backup.Summary{Events: 5, Payloads: 7, DedupeRecords: 6, Notes: 2, Damaged: []storage.ID{id(damagedEvent)}, DamagedCount: 1}
}

// opened lets payloads be compared by content, since compression may differ
// between machines and releases.
func opened(items []storage.Item) (records []storage.Item, payloads map[storage.ID]*storage.Payload) {
	payloads = map[storage.ID]*storage.Payload{}
	for _, item := range items {
		if item.Payload == nil {
			records = append(records, item)
			continue
		}
		payload, err := item.Payload.Sealed.Open()
		if err != nil {
			payload = &storage.Payload{Query: "damaged", Body: item.Payload.Sealed}
		}
		payloads[item.Payload.ID] = payload
	}
	return records, payloads
}

// restoresSample requires that a file restores to the sample, ready for use.
func restoresSample(t *testing.T, file []byte) {
	t.Helper()
	store := newStore(t)
	summary, err := backup.Restore(t.Context(), bytes.NewReader(file), store)
	require.NoError(t, err)
	require.Equal(t, sampleSummary(), summary)

	wantRecords, wantPayloads := opened(sample())
	records, payloads := opened(storagetest.Items(t, store))
	require.ElementsMatch(t, wantRecords, records)
	require.Equal(t, wantPayloads, payloads)

	claimed, err := store.Claim(t.Context(), storage.Claim{Target: "billing", Sources: []string{"stripe"}, DueBy: at(59), Limit: 10})
	require.NoError(t, err)
	require.Len(t, claimed.Leases, 1)
	require.Equal(t, "key-2", claimed.Leases[0].Delivery().Key)
}

func TestEveryReleasedFormatRestores(t *testing.T) {
	t.Parallel()
	fresh := sampleFile(t)
	current := fmt.Sprintf("testdata/format-%d.backup", binary.BigEndian.Uint32(fresh[magicSize:]))
	if _, err := os.Stat(current); err != nil && flag.Lookup("update").Value.String() == "true" {
		require.NoError(t, os.WriteFile(current, fresh, 0o644))
	}
	require.FileExists(t, current, "add it with: go test ./storage/backup -update")

	paths, err := filepath.Glob("testdata/*")
	require.NoError(t, err)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			file, err := os.ReadFile(path)
			require.NoError(t, err)
			restoresSample(t, file)
		})
	}
}
