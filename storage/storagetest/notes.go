package storagetest

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
)

// setNote deletes the note if the value is nil.
func (f *fixture) setNote(kind, key string, value []byte, attachment storage.Sealed) {
	f.t.Helper()
	change := storage.NoteChange{Kind: kind, Key: key, Apply: func([]byte) []byte { return value }, Attachment: attachment}
	require.NoError(f.t, f.UpdateNotes(f.ctx, change))
}

func (f *fixture) note(kind, key string) []byte {
	f.t.Helper()
	value, err := f.Note(f.ctx, kind, key)
	require.NoError(f.t, err)
	return value
}

func (f *fixture) notes(kind string) []storage.Note {
	f.t.Helper()
	notes, err := f.Notes(f.ctx, kind)
	require.NoError(f.t, err)
	return notes
}

func sealed(size int) storage.Sealed { return (&storage.Payload{Body: Noise(size)}).Seal() }

func testNotes(s suite) {
	s.run("a note is kept until it is deleted", func(t *testing.T, f *fixture) {
		require.Nil(t, f.note("pause", billing))
		f.setNote("pause", billing, []byte("old"), nil)
		f.setNote("pause", billing, []byte("\x00\xff"), nil)
		f.reopen()
		clear(f.note("pause", billing))
		require.Equal(t, []byte("\x00\xff"), f.note("pause", billing))
		f.setNote("pause", billing, nil, nil)
		f.setNote("pause", "never there", nil, nil)
		require.Nil(t, f.note("pause", billing))
		require.Empty(t, f.notes("pause"))
	})

	s.run("an empty note exists", func(t *testing.T, f *fixture) {
		f.setNote("pause", billing, []byte{}, nil)
		require.Equal(t, []byte{}, f.note("pause", billing))
		require.Equal(t, []byte{}, f.restored().note("pause", billing))
	})

	s.run("notes are listed by kind in the order of their keys' bytes", func(t *testing.T, f *fixture) {
		var want []storage.Note
		for _, key := range []string{"", "Z", "a", "a b", "a/b", "aa", "s", "é"} {
			want = append(want, storage.Note{Kind: "job", Key: key, Value: []byte("of " + key)})
		}
		for _, i := range []int{5, 2, 7, 0, 3, 6, 1, 4} {
			f.setNote("job", want[i].Key, want[i].Value, nil)
		}
		for _, kind := range []string{"jo", "jobs", "job/a"} {
			f.setNote(kind, "", []byte("other"), nil)
		}
		require.Equal(t, want, f.notes("job"))
	})

	s.run("changes apply in order, each to the result of the last", func(t *testing.T, f *fixture) {
		add := func(text string) storage.NoteChange {
			return storage.NoteChange{Kind: "job", Key: "1", Apply: func(old []byte) []byte {
				if old == nil {
					return []byte("new " + text)
				}
				return []byte(string(old) + text)
			}}
		}
		drop := storage.NoteChange{Kind: "job", Key: "1", Apply: func([]byte) []byte { return nil }}
		require.NoError(t, f.UpdateNotes(f.ctx, add("a"), drop, add("b"), add("c")))
		require.NoError(t, f.UpdateNotes(f.ctx))
		require.Equal(t, "new bc", string(f.note("job", "1")))
	})

	s.run("simultaneous edits are all kept", func(t *testing.T, f *fixture) {
		table := storage.Table[int]{Store: f, Kind: "tally"}
		var writers sync.WaitGroup
		for range 100 {
			writers.Go(func() {
				_, err := table.Update(f.ctx, "n", func(n *int) { *n++ })
				assert.NoError(t, err)
			})
		}
		writers.Wait()
		require.Equal(t, "100", string(f.note("tally", "n")))
	})

	s.run("an attachment is replaced whole and goes with its note", func(t *testing.T, f *fixture) {
		id := storage.AttachmentID("refusal", "1")
		for _, size := range []int{10, 5 << 20, 2 << 20, 20, 3 << 20} {
			attachment := sealed(size)
			f.setNote("refusal", "1", []byte("a"), attachment)
			f.holds(id, attachment)
		}
		f.setNote("refusal", "1", []byte("edited"), nil)
		f.reopen()
		f.holds(id, sealed(3<<20))
		f.setNote("refusal", "1", nil, nil)
		f.holds(id, nil)
		require.Empty(t, Items(t, f))
	})

	s.run("an attachment with no note is not kept", func(_ *testing.T, f *fixture) {
		f.setNote("refusal", "1", nil, sealed(10))
		f.holds(storage.AttachmentID("refusal", "1"), nil)
	})
}
