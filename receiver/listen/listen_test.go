package listen_test

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver/listen"
)

// site vouches for /known, and holds /busy until released.
type site struct {
	t                *testing.T
	address          string
	entered, release chan struct{}
	stop             func()
}

func serve(t *testing.T, limits listen.Limits) *site {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(t.Context())
	s := &site{t: t, address: listener.Addr().String(), entered: make(chan struct{}), release: make(chan struct{}), stop: stop}
	stopped := make(chan error)
	go func() { stopped <- listen.Serve(ctx, &http.Server{Handler: s}, listener, limits) }()
	t.Cleanup(func() { assert.NoError(t, <-stopped) })
	return s
}

func (s *site) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/" {
		defer listen.Vouch(r.Context())()
	}
	if r.URL.Path == "/busy" {
		s.entered <- struct{}{}
		<-s.release
	}
}

type client struct{ net.Conn }

func (s *site) dial() client {
	conn, err := net.Dial("tcp", s.address)
	require.NoError(s.t, err)
	s.t.Cleanup(func() { conn.Close() })
	return client{conn}
}

func (s *site) visit(path string) client {
	c := s.dial()
	require.Equal(s.t, http.StatusOK, c.ask(path).status())
	return c
}

func (c client) ask(path string) client {
	fmt.Fprintf(c, "GET %s HTTP/1.1\r\nHost: test\r\n\r\n", path)
	return c
}

// status is zero if the connection was closed.
func (c client) status() int {
	response, err := http.ReadResponse(bufio.NewReader(c), nil)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func (c client) open() bool { return c.ask("/").status() != 0 }

func TestStrangersPushOutOnlyOlderStrangers(t *testing.T) {
	s := serve(t, listen.Limits{Connections: 8})
	known := s.visit("/known")
	var strangers []client
	for range 20 {
		strangers = append(strangers, s.visit("/"))
	}
	assert.True(t, known.open())
	for i, stranger := range strangers {
		assert.Equal(t, i >= 13, stranger.open(), i)
	}
}

func TestIdleKnownConnectionsMakeRoomButBusyOnesDoNot(t *testing.T) {
	s := serve(t, listen.Limits{Connections: 4})
	busy := s.dial().ask("/busy")
	<-s.entered
	idle := s.visit("/known")
	for range 3 {
		s.visit("/known")
	}
	assert.False(t, idle.open())
	close(s.release)
	assert.Equal(t, http.StatusOK, busy.status())
}

func TestAClosedConnectionFreesItsPlace(t *testing.T) {
	s := serve(t, listen.Limits{Connections: 2})
	first := s.visit("/")
	for range 5 {
		c := s.dial()
		fmt.Fprint(c, "GET / HTTP/1.0\r\n\r\n")
		require.Equal(t, http.StatusOK, c.status())
		require.Zero(t, c.status())
	}
	assert.True(t, first.open())
}

func TestHugeHeadersAreRefused(t *testing.T) {
	s := serve(t, listen.Limits{Connections: 4})
	assert.Equal(t, http.StatusRequestHeaderFieldsTooLarge, s.dial().ask("/"+strings.Repeat("a", 64<<10)).status())
}

func TestStoppingClosesIdleConnectionsAndFinishesBusyOnes(t *testing.T) {
	s := serve(t, listen.Limits{Grace: time.Minute})
	idle, busy := s.visit("/"), s.dial().ask("/busy")
	<-s.entered
	s.stop()
	assert.Zero(t, idle.status())
	close(s.release)
	assert.Equal(t, http.StatusOK, busy.status())
}

func TestAListenerThatFailsEndsServe(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	assert.ErrorIs(t, listen.Serve(t.Context(), &http.Server{}, listener, listen.Limits{}), net.ErrClosed)
}
