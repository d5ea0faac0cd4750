package postgres

import (
	"context"
	"encoding/hex"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	reconnectPause = 200 * time.Millisecond
	// hintPause spaces a node's notifications. They are sent apart from the
	// commits that cause them, since PostgreSQL commits only one notifying
	// transaction at a time.
	hintPause = 20 * time.Millisecond
)

// hints are the targets to wake on other nodes.
type hints struct {
	mu      sync.Mutex
	targets map[string]bool
	waiting chan struct{}
}

// wake rings the targets here at once, and on other nodes soon.
func (s *Store) wake(targets map[string]bool) {
	if len(targets) == 0 {
		return
	}
	for target := range targets {
		s.bells.Ring(target)
	}
	s.hints.mu.Lock()
	defer s.hints.mu.Unlock()
	if s.hints.targets == nil {
		s.hints.targets = map[string]bool{}
		s.hints.waiting <- struct{}{}
	}
	maps.Copy(s.hints.targets, targets)
}

func (s *Store) sendHints() {
	for sleep(s.life, hintPause) {
		select {
		case <-s.hints.waiting:
		case <-s.life.Done():
			return
		}
		var messages []string
		s.hints.mu.Lock()
		for target := range s.hints.targets {
			messages = append(messages, s.node.String()+" "+hex.EncodeToString([]byte(target)))
		}
		s.hints.targets = nil
		s.hints.mu.Unlock()
		// A lost hint costs only the wait for the next poll.
		_ = s.exec(s.life, `SELECT pg_notify('hookonce', unnest($1::text[]))`, messages)
	}
}

func (s *Store) listen(ctx context.Context) (*pgx.Conn, error) {
	conn, err := s.connect(ctx, sessionSettings())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if _, err := conn.Exec(ctx, `LISTEN hookonce`); err != nil {
		hangUp(conn)
		return nil, err
	}
	return conn, nil
}

// watch keeps one connection listening for hints. While it cannot, the database
// counts as away.
func (s *Store) watch(conn *pgx.Conn) {
	for conn != nil {
		for s.hear(conn) == nil {
		}
		hangUp(conn)
		conn = s.reconnect()
	}
}

// hear passes on hints for one heartbeat, then checks that the database is well.
func (s *Store) hear(conn *pgx.Conn) error {
	beat, cancel := context.WithTimeout(s.life, heartbeat)
	defer cancel()
	for beat.Err() == nil {
		hint, err := conn.WaitForNotification(beat)
		if err != nil && !pgconn.Timeout(err) {
			return err
		}
		if hint != nil {
			node, name, _ := strings.Cut(hint.Payload, " ")
			if target, err := hex.DecodeString(name); err == nil && node != s.node.String() {
				s.bells.Ring(string(target))
			}
		}
	}
	check, cancel := context.WithTimeout(s.life, connectTimeout)
	defer cancel()
	return checkDurable(check, conn)
}

// reconnect returns nil only when the store closes.
func (s *Store) reconnect() *pgx.Conn {
	for s.life.Err() == nil {
		conn, err := s.listen(s.life)
		if err == nil {
			// Pooled connections have most likely died with the listener's.
			s.pool.Reset()
			s.writePool.Reset()
			if s.outage.Swap(nil) != nil {
				s.log.Info("PostgreSQL is back")
			}
			return conn
		}
		if outage := failure(s.life, err); s.life.Err() == nil && s.outage.Swap(&outage) == nil {
			s.log.Error("PostgreSQL is away", "error", cause(err))
		}
		sleep(s.life, reconnectPause)
	}
	return nil
}
