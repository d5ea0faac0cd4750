package storage_test

import (
	"encoding/hex"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tinylib/msgp/msgp"

	"github.com/hookonce/hookonce/storage"
)

// The values in this file are in stores and backups. A change that fails one
// of these tests needs a new format, not a new value.

func TestDigestsAreAsStored(t *testing.T) {
	t.Parallel()
	for want, digest := range map[string][16]byte{
		"fc151bb927959bdc3bacb19b6b608607": storage.IdentityOfID("evt_1"),
		"a894c36a58e1b80247195f124c1266d3": storage.IdentityOfDigest("evt_1"),
		"612c04de3d8f7dfea8883ac95ff16040": storage.AttachmentID("refusal", "1"),
	} {
		require.Equal(t, want, hex.EncodeToString(digest[:]))
	}
}

func TestRecordsEncodeAsStored(t *testing.T) {
	t.Parallel()
	const (
		idBytes       = "\xc4\x10" + "an ID, 16 bytes."
		identityBytes = "\xc4\x10" + "an identity, too"
		atBytes       = "\xd7\xff" + "\x00\x00\x00\x04" + "\x60\x00\x00\x00" // nanoseconds times four, seconds
	)
	id, identity, at := storage.ID([]byte(idBytes[2:])), storage.Identity([]byte(identityBytes[2:])), time.Unix(0x60000000, 1).UTC()
	type record interface {
		msgp.Marshaler
		msgp.Unmarshaler
	}
	for name, test := range map[string]struct {
		record record
		want   string
	}{
		"event": {
			&storage.Item{Event: &storage.Event{
				ID: id, Source: "src", ProviderID: "evt", Identity: identity, Type: "paid", ReceivedAt: at, Size: 1, Duplicates: 2, Differing: 3,
				Copies:     []storage.Copy{{ID: id, Size: 4}},
				Deliveries: []storage.Delivery{{Target: "to", Status: storage.Delivered, Key: "key"}},
				Actions:    []storage.Action{{At: at, What: "replay", Targets: []string{"to"}, By: "me", Job: "job"}},
			}},
			"\x81\xa1e\x8c\xa1i" + idBytes + "\xa1s\xa3src\xa1p\xa3evt\xa1h" + identityBytes + "\xa1t\xa4paid\xa1r" + atBytes + "\xa1z\x01\xa1n\x02\xa1f\x03" +
				"\xa1c\x91\x82\xa1i" + idBytes + "\xa1z\x04" +
				"\xa1d\x91\x84\xa1t\xa2to\xa1s\xa9delivered\xa1k\xa3key\xa1b\x80" +
				"\xa1a\x91\x85\xa1t" + atBytes + "\xa1w\xa6replay\xa1g\x91\xa2to\xa1b\xa2me\xa1j\xa3job",
		},
		"bare event": {
			&storage.Event{ID: id, Source: "src", Identity: identity, ReceivedAt: at},
			"\x85\xa1i" + idBytes + "\xa1s\xa3src\xa1h" + identityBytes + "\xa1r" + atBytes + "\xa1z\x00",
		},
		"delivery": {
			&storage.Delivery{
				Target: "to", Status: storage.Pending, Key: "key", OrderKey: "line", Round: 1, Due: at,
				Budget: storage.Budget{Failures: 2, Since: at, Spent: 3, Wait: 4}, Error: "why", Tries: 5,
				Attempts: []storage.Attempt{{Number: 6, At: at, Duration: 7, Status: 500, Error: "no", Reply: "\xff"}},
			},
			"\x8a\xa1t\xa2to\xa1s\xa7pending\xa1k\xa3key\xa1o\xa4line\xa1r\x01\xa1d" + atBytes +
				"\xa1b\x84\xa1f\x02\xa1t" + atBytes + "\xa1s\x03\xa1w\x04\xa1e\xa3why\xa1n\x05" +
				"\xa1a\x91\x86\xa1n\x06\xa1t" + atBytes + "\xa1d\x07\xa1s\xd1\x01\xf4\xa1e\xa2no\xa1r\xa1\xff",
		},
		"dedupe record": {
			&storage.Item{Seen: &storage.Seen{Source: "src", Identity: identity, Event: id, BodySum: 1, Until: at}},
			"\x81\xa1s\x85\xa1s\xa3src\xa1h" + identityBytes + "\xa1i" + idBytes + "\xa1b\x01\xa1u" + atBytes,
		},
		"payload": {
			&storage.Item{Payload: &storage.KeptPayload{ID: id, Sealed: storage.Sealed("raw")}},
			"\x81\xa1p\x82\xa1i" + idBytes + "\xa1s\xc4\x03raw",
		},
		"place": {
			&storage.Item{Place: &storage.Place{Event: id, Target: "to"}},
			"\x81\xa1l\x82\xa1i" + idBytes + "\xa1t\xa2to",
		},
		"note": {
			&storage.Item{Note: &storage.Note{Kind: "pause", Key: "to", Value: []byte("{}")}},
			"\x81\xa1n\x83\xa1k\xa5pause\xa1y\xa2to\xa1v\xc4\x02{}",
		},
		"facet": {
			&storage.Facet{Source: "src", Type: "paid", Target: "to", Status: storage.Dead, Lead: true},
			"\x85\xa1s\xa3src\xa1t\xa4paid\xa1g\xa2to\xa1u\xa4dead\xa1l\xc3",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			encoded, err := test.record.MarshalMsg(nil)
			require.NoError(t, err)
			require.Equal(t, test.want, string(encoded))

			decoded := reflect.New(reflect.TypeOf(test.record).Elem()).Interface().(record)
			_, err = decoded.UnmarshalMsg([]byte(test.want))
			require.NoError(t, err)
			require.Equal(t, test.record, decoded)
		})
	}
}

func TestAPayloadIsSealedAsStored(t *testing.T) {
	t.Parallel()
	const stored = "\x73\xaf\x81\xd7" + "\x82\xa1h\x81\xa1A\x91\xa11\xa1q\xa3q=1" + "\x04\x0cbody"
	payload := &storage.Payload{Header: map[string][]string{"A": {"1"}}, Query: "q=1", Body: []byte("body")}
	require.Equal(t, stored, string(payload.Seal()))
	opened, err := storage.Sealed(stored).Open()
	require.NoError(t, err)
	require.Equal(t, payload, opened)
}
