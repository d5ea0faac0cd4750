package main

import (
	"bufio"
	"bytes"
	"errors"
	"hash/crc32"
	"strconv"
)

// eventHeader carries an event's number. A relay forwards the sender's headers, so the sink
// knows each event without parsing its body.
const eventHeader = "Bench-Event"

// message is what the driver needs of a reply and the sink of a request. They share the machine
// with the server, and net/http would cost them as much CPU as the server uses.
type message struct {
	status  int    // of a reply
	event   int    // of a request, or -1
	key     uint32 // checksum of a request's Idempotency-Key
	sum     uint32 // checksum of the body
	closing bool   // the peer closes the connection after this message
}

// readMessage reads one HTTP/1.1 request or reply, without allocating.
func readMessage(r *bufio.Reader) (message, error) {
	m := message{event: -1}
	line, err := r.ReadSlice('\n')
	if err != nil {
		return m, err
	}
	if status, isReply := bytes.CutPrefix(line, []byte("HTTP/1.1 ")); isReply {
		status, _, _ = bytes.Cut(status, []byte(" "))
		if m.status, err = strconv.Atoi(string(status)); err != nil {
			return m, err
		}
	}

	length := 0
	for {
		if line, err = r.ReadSlice('\n'); err != nil {
			return m, err
		}
		name, value, isHeader := bytes.Cut(line, []byte(":"))
		if !isHeader {
			m.sum, err = readSum(r, length)
			return m, err
		}
		value = bytes.TrimSpace(value)
		switch string(name) { // both peers are Go servers, which write names in this form
		case "Content-Length":
			length, err = strconv.Atoi(string(value))
		case eventHeader:
			m.event, err = strconv.Atoi(string(value))
		case "Idempotency-Key":
			m.key = crc32.ChecksumIEEE(value)
		case "Connection":
			m.closing = string(value) == "close"
		case "Transfer-Encoding":
			err = errors.New("chunked bodies are not supported")
		}
		if err != nil {
			return m, err
		}
	}
}

// readSum consumes length bytes and returns their checksum.
func readSum(r *bufio.Reader, length int) (uint32, error) {
	var sum uint32
	for length > 0 {
		part, err := r.Peek(min(length, r.Size()))
		if err != nil {
			return 0, err
		}
		sum = crc32.Update(sum, crc32.IEEETable, part)
		length -= len(part)
		_, _ = r.Discard(len(part)) // cannot fail: these bytes are buffered
	}
	return sum, nil
}
