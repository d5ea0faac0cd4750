package audit

import (
	"context"
	"net"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/relay"
)

// sendTogether holds each request until all have a connection, so that
// handshakes do not spread them out.
func sendTogether(ctx context.Context, sender *relay.Sender, requests []*provider.Request) []relay.Reply {
	const longestHold = time.Second // some servers shake hands with one caller at a time
	held, release := context.WithTimeout(ctx, longestHold)
	defer release()
	var connected atomic.Int64
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) {
		if connected.Add(1) == int64(len(requests)) {
			release()
		}
		<-held.Done()
	}})

	replies := make([]relay.Reply, len(requests))
	var sending sync.WaitGroup
	for i, out := range requests {
		sending.Go(func() { replies[i] = sender.Send(ctx, out) })
	}
	sending.Wait()
	return replies
}

// sendAndHangUp writes a whole request, and closes the connection after the
// given time or on the reply, which it throws away. It hangs up by ending the
// context, since a connection that merely breaks makes the sender try again.
func sendAndHangUp(ctx context.Context, target *configs.Target, out *provider.Request, after time.Duration) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	timer := time.AfterFunc(target.Timeout, hangUp)
	defer timer.Stop()

	// WroteRequest may come before or after the last bytes leave a buffer. If a
	// write follows it, the time runs from that.
	const flush = 2 * time.Millisecond
	var written atomic.Bool
	trace := &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) {
		timer.Reset(after + flush)
		written.Store(true)
	}}
	sender := relay.NewSender(target, 1, func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { conn.Close() }) // HTTP/2 would keep it open
		return watchedConn{conn, func() {
			if written.Swap(false) {
				timer.Reset(after)
			}
		}}, nil
	})
	sender.Send(httptrace.WithClientTrace(ctx, trace), out)
}

// watchedConn tells of each write once it is done.
type watchedConn struct {
	net.Conn
	wrote func()
}

func (c watchedConn) Write(data []byte) (int, error) {
	defer c.wrote()
	return c.Conn.Write(data)
}
