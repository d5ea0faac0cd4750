package listen

import (
	"container/list"
	"context"
	"crypto/tls"
	"net"
	"sync"
	"sync/atomic"
)

// cappedListener bounds the open connections without ever making a new one
// wait: at the cap it closes the oldest that has sent nothing authentic. So a
// flood of idle or slow connections pushes out only itself.
type cappedListener struct {
	net.Listener
	limit int

	mu sync.Mutex
	// Both hold *connection, oldest first.
	strangers, known list.List
}

type connection struct {
	net.Conn
	listener *cappedListener
	// busy is set while an authentic request is being stored.
	busy, vouched atomic.Bool

	list    *list.List
	element *list.Element
}

func (l *cappedListener) Accept() (net.Conn, error) {
	accepted, err := l.Listener.Accept()
	if err != nil {
		return nil, err
	}
	c := &connection{Conn: accepted, listener: l}
	l.mu.Lock()
	c.moveTo(&l.strangers)
	surplus := l.surplus()
	l.mu.Unlock()
	if surplus != nil {
		surplus.Close()
	}
	return c, nil
}

// surplus is the connection to close, if there are too many. Newcomers keep a
// quarter of the room, or the known ones could shut them out by idling.
func (l *cappedListener) surplus() *connection {
	if l.strangers.Len()+l.known.Len() <= l.limit {
		return nil
	}
	if l.strangers.Len() <= l.limit/4 {
		for element := l.known.Front(); element != nil; element = element.Next() {
			if c := element.Value.(*connection); !c.busy.Load() {
				return c
			}
		}
	}
	return l.strangers.Front().Value.(*connection)
}

// moveTo needs the listener's lock. A nil list is for a closed connection.
func (c *connection) moveTo(to *list.List) {
	if c.list != nil {
		c.list.Remove(c.element)
	}
	if c.list = to; to != nil {
		c.element = to.PushBack(c)
	}
}

func (c *connection) Close() error {
	c.listener.mu.Lock()
	c.moveTo(nil)
	c.listener.mu.Unlock()
	return c.Conn.Close()
}

// CloseWrite lets net/http end an early answer, such as a 413, so that the
// sender reads it before the connection is reset.
func (c *connection) CloseWrite() error {
	if tcp, ok := c.Conn.(*net.TCPConn); ok {
		return tcp.CloseWrite()
	}
	return nil
}

type connectionKey struct{}

func withConnection(ctx context.Context, conn net.Conn) context.Context {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	return context.WithValue(ctx, connectionKey{}, conn)
}

// Vouch says that a request has proved authentic. Its connection is safe from
// the cap until done is called, and preferred to strangers' from then on.
func Vouch(ctx context.Context) (done func()) {
	c, capped := ctx.Value(connectionKey{}).(*connection)
	if !capped {
		return func() {}
	}
	c.busy.Store(true)
	if !c.vouched.Swap(true) {
		c.listener.mu.Lock()
		defer c.listener.mu.Unlock()
		if c.list != nil {
			c.moveTo(&c.listener.known)
		}
	}
	return func() { c.busy.Store(false) }
}
