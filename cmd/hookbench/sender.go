package main

import (
	"bufio"
	"context"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
)

// retryPause is far shorter than a provider's, so that a fault costs the run little time.
const retryPause = 20 * time.Millisecond

// request names what a sender is to post.
type request struct {
	event  int
	forged bool
}

// sender is one provider connection. It owns the event numbers that leave its index as the
// remainder by the number of connections.
type sender struct {
	*rig
	index int
	node  int // where it connects; the next one after a failure, as behind a load balancer

	conn       net.Conn
	replies    *bufio.Reader
	body, wire []byte
}

// send runs the senders until the options' limits are reached or stop is closed. Each finishes
// its request first, so that no event's fate is left open.
func (r *rig) send(ctx context.Context, stop <-chan struct{}) error {
	group, ctx := errgroup.WithContext(ctx)
	for index := range r.connections {
		s := &sender{rig: r, index: index, node: index, replies: bufio.NewReader(nil)}
		group.Go(func() error { return s.run(ctx, stop) })
	}
	return group.Wait()
}

func (s *sender) run(ctx context.Context, stop <-chan struct{}) error {
	defer s.disconnect()
	sent := 0
	for turn := s.index; s.events == 0 || turn < s.events; turn += s.connections {
		began, ok := s.await(ctx, stop, turn)
		if !ok {
			break
		}
		// A forgery takes the next event's ID, which must not keep the real one out.
		next := request{event: s.index + sent*s.connections}
		draw := rand.Float64()
		next.forged = draw < s.forged
		repeat := !next.forged && draw < s.forged+s.repeats && sent > 0
		if repeat {
			next.event = s.index + rand.IntN(sent)*s.connections
		}
		s.body = s.traffic.bodies(s.body[:0], next.event)
		if !next.forged && !repeat {
			s.ledger.sending(next.event, began, len(s.body), crc32.ChecksumIEEE(s.body))
			sent++
		}
		if err := s.post(ctx, next, began); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// await waits for a request's turn and returns the time from which its latency counts: when it
// was due if the last request held it up, so that a stall cannot hide behind a fixed rate.
func (s *sender) await(ctx context.Context, stop <-chan struct{}, turn int) (time.Time, bool) {
	began := time.Now()
	if s.rate > 0 {
		due := s.ledger.start.Add(time.Duration(float64(turn) / s.rate * float64(time.Second)))
		if due.After(began) {
			select {
			case <-time.After(due.Sub(began)):
			case <-stop:
			case <-ctx.Done():
			}
			due = time.Now()
		}
		began = due
	}
	select {
	case <-stop:
		return began, false
	default:
		return began, ctx.Err() == nil && (s.duration == 0 || time.Since(s.ledger.start) < s.duration)
	}
}

// post tries until the server gives a final answer, signing each try afresh as a provider does.
func (s *sender) post(ctx context.Context, r request, began time.Time) error {
	deadline := time.Now().Add(s.patience)
	for {
		var err error
		if s.wire, err = s.traffic.appendRequest(s.wire[:0], r, s.body); err != nil {
			return err
		}
		reply, err := s.exchange(deadline)
		switch {
		case err != nil:
		case reply.status >= 500 || reply.status == http.StatusTooManyRequests:
			err = fmt.Errorf("status %d", reply.status)
		case reply.status < 300 || r.forged:
			s.ledger.answered(r, began, reply)
			return nil
		default:
			return fmt.Errorf("an authentic event was answered %d", reply.status)
		}

		s.ledger.retrying(reply.status != 0)
		if time.Now().After(deadline) {
			return fmt.Errorf("event %d was not acknowledged within %s: %w", r.event, s.patience, err)
		}
		if err := pause(ctx, retryPause); err != nil {
			return err
		}
	}
}

func (s *sender) exchange(deadline time.Time) (reply message, err error) {
	defer func() {
		if err != nil || reply.closing {
			s.disconnect()
			s.node++
		}
	}()
	if s.conn == nil {
		if s.conn, err = net.DialTimeout("tcp", s.servers[s.node%len(s.servers)].address, s.patience); err != nil {
			return reply, err
		}
		s.replies.Reset(s.conn)
	}
	if err := s.conn.SetDeadline(deadline); err != nil {
		return reply, err
	}
	// A server may answer and close before it has read the body, so the reply decides.
	_, _ = s.conn.Write(s.wire)
	return readMessage(s.replies)
}

func (s *sender) disconnect() {
	if s.conn != nil {
		s.conn.Close()
		s.conn = nil
	}
}
