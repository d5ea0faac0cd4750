package receiver_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/receiver/provider"
)

func (r *rig) postChunked(request *provider.Request) answer {
	return r.send("/hooks/in", request, io.MultiReader(bytes.NewReader(request.Body)))
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

// padded is an event of exactly the given size.
func padded(id string, size int) string { return event(id) + strings.Repeat(" ", size-len(event(id))) }

func TestAnyBodyIsStoredByteForByte(t *testing.T) {
	r := start(t, github)
	bodies := []struct{ text, contentType, encoding string }{
		{"\ufeff{ \"n\" : 1.10 }\r\n", "application/json", ""},
		{"payload=%7B%7D&a=b+c&%zz", "application/x-www-form-urlencoded", ""},
		{`<?xml version="1.0"?><a b="&amp;"/>`, "text/xml", ""},
		{"--b\r\nContent-Disposition: form-data; name=f\r\n\r\n\x00\xff\r\n--b--\r\n", "multipart/form-data; boundary=b", ""},
		{"", "text/plain", ""},
		{noise(64 << 10), "application/octet-stream", ""},
		{noise(64<<10 + 1), "application/octet-stream", ""},
		{noise(1<<20 + 1), "application/octet-stream", ""},
		{gzipped("{}"), "application/json", "gzip"},
		{"not gzip at all", "application/json", "gzip"},
		{noise(100), "application/json", "br"},
		{strings.Repeat("[", 4<<20), "application/json", ""},
		{strings.Repeat(`{"action":`, 400_000), "application/json", ""},
	}
	for _, body := range bodies {
		for _, post := range []func(*provider.Request) answer{r.post, r.postChunked} {
			require.Equal(t, http.StatusOK, post(r.signed(body.text, "Content-Type", body.contentType, "Content-Encoding", body.encoding)).status)
		}
	}
	for i, stored := range r.events(2 * len(bodies)) {
		assert.True(t, bodies[i/2].text == string(r.payload(stored.ID).Body), "body %d", i/2)
		assert.Equal(t, len(bodies[i/2].text), stored.Size)
	}
}

func TestDeepNestingDoesNotStopRouting(t *testing.T) {
	r := start(t, stripe)
	r.configureTarget(stripe, "", "when: body.a != 1, order_by: body.a.a")
	r.accepts(r.signed(`{"a":` + strings.Repeat("[", 2<<20) + strings.Repeat("]", 2<<20) + `,"id":"evt_1"}`))
	assert.Len(t, r.events(1)[0].Deliveries, 1)
}

func TestACompressedBodyIsIdentifiedByItsContent(t *testing.T) {
	r := start(t, stripe)
	for i, size := range []int{100, 100 << 10, 3 << 20} {
		body := padded(strings.Repeat("e", i+1), size)
		r.accepts(r.signed(gzipped(body), "Content-Encoding", "gzip"))
		assert.True(t, r.accepts(r.signed(body)).replayed())
		stored := r.events(i + 1)[i]
		assert.Equal(t, gzipped(body), string(r.payload(stored.ID).Body))
		assert.Zero(t, stored.Differing)
	}
}

func TestMaxBodyHoldsToTheByteBeforeAndAfterInflating(t *testing.T) {
	t.Parallel()
	for text, limit := range map[string]int{"1KiB": 1 << 10, "64KiB": 64 << 10, "2MiB": 2 << 20} {
		t.Run(text, func(t *testing.T) {
			r := start(t, stripe+", max_body: "+text)
			compressed := func(request *provider.Request) answer {
				return r.post(r.signed(gzipped(string(request.Body)), "Content-Encoding", "gzip"))
			}
			for _, post := range []func(*provider.Request) answer{r.post, r.postChunked, compressed} {
				assert.Equal(t, http.StatusOK, post(r.signed(padded("fits", limit))).status)
				requireProblem(t, http.StatusRequestEntityTooLarge, post(r.signed(padded("over", limit+1))))
			}
			r.events(1)
			for _, refusal := range r.refusals(3) {
				assert.Equal(t, receiver.CauseTooLarge, refusal.Cause)
				assert.Contains(t, refusal.Diagnosis, "max_body")
				assert.Zero(t, refusal.Size)
			}
			assert.Equal(t, receiver.Reverified{Checked: 3, StillRefused: 3}, r.reverify())
		})
	}
}

func TestALongTypeIsCutBetweenCharacters(t *testing.T) {
	r := start(t, stripe)
	r.accepts(r.signed(`{"id":"evt_1","type":"` + strings.Repeat("€", 1000) + `"}`))
	stored := r.events(1)[0]
	assert.Len(t, stored.Type, 255)
	assert.True(t, utf8.ValidString(stored.Type))
}

func TestStalledUploadsGiveWayToOrdinaryOnes(t *testing.T) {
	r := start(t, stripe)
	answers := make(chan int, 4)
	for range cap(answers) { // together they take the whole budget
		u := r.begin(nil, 24<<20)
		go func() {
			if response, err := http.ReadResponse(u.replies, nil); err == nil {
				answers <- response.StatusCode
				response.Body.Close()
			}
		}()
	}
	r.accepts(r.signed(event("small")))
	assert.Empty(t, answers, "a small body needs no room")
	r.accepts(r.signed(padded("large", 1<<20)))
	assert.Equal(t, http.StatusServiceUnavailable, <-answers)
	assert.Empty(t, answers, "one made room enough")
}

func TestBombsAreRefusedAndLeaveRoomForOrdinaryBodies(t *testing.T) {
	r := start(t, stripe)
	bomb := unsigned(strings.Repeat(gzipped(strings.Repeat("0", 1<<20)), 50), "Content-Encoding", "gzip")
	answers := make(chan []answer)
	go func() { answers <- together(8, func() answer { return r.post(bomb) }) }()
	r.accepts(r.signed(padded("large", 200<<10)))
	for _, a := range <-answers {
		assert.Contains(t, []int{http.StatusRequestEntityTooLarge, http.StatusServiceUnavailable}, a.status)
	}
	requireProblem(t, http.StatusRequestEntityTooLarge, r.post(bomb))
}
