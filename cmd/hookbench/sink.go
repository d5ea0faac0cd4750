package main

import (
	"bufio"
	"io"
	"math/rand/v2"
	"net"
	"sync/atomic"
	"time"
)

const (
	replyTaken  = "HTTP/1.1 204 No Content\r\n\r\n"
	replyFailed = "HTTP/1.1 500 Internal Server Error\r\nContent-Length: 0\r\n\r\n"
)

// sink is a target: it answers deliveries and enters each in the ledger.
type sink struct {
	listener net.Listener
	ledger   *ledger
	book     *book
	delay    time.Duration
	failing  atomic.Int32 // percentage of attempts to fail
}

func startSink(l *ledger, b *book, delay time.Duration) (*sink, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &sink{listener: listener, ledger: l, book: b, delay: delay}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go s.serve(conn)
		}
	}()
	return s, nil
}

func (s *sink) url() string { return "http://" + s.listener.Addr().String() + "/" }

func (s *sink) serve(conn net.Conn) {
	defer conn.Close()
	requests := bufio.NewReaderSize(conn, 32<<10)
	for {
		attempt, err := readMessage(requests)
		if err != nil {
			return
		}
		taken := rand.Int32N(100) >= s.failing.Load()
		s.ledger.attempted(s.book, attempt, taken)
		time.Sleep(s.delay)

		reply := replyTaken
		if !taken {
			if rand.IntN(2) == 0 {
				return // half the failures are a broken connection
			}
			reply = replyFailed
		}
		if _, err := io.WriteString(conn, reply); err != nil {
			return
		}
	}
}
