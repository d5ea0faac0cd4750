package receiver

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/dustin/go-humanize"

	"github.com/hookonce/hookonce/receiver/provider"
)

const (
	// smallBody is read without asking the budget: the cap on connections
	// bounds those, and so no flood of large ones can hold them up.
	smallBody = 64 << 10
	// mediumBody is the first guess at the size of a larger one of unknown length.
	mediumBody = 1 << 20
)

var errIncomplete = errors.New("the body did not arrive whole")

// read fills in the webhook's body, and inflates it if it is compressed.
func read(request *http.Request, w *webhook, memory *reservation) (err error) {
	limit := w.source.MaxBody
	switch size := request.ContentLength; {
	case size > limit:
		err = provider.ErrTooLarge
	case size >= 0:
		w.Body, err = readKnown(request.Body, size, memory)
	default:
		err = inSteps(limit, memory, func(most int64) error {
			if w.Body, err = readUpTo(request.Body, w.Body, most+1, memory); err == nil && int64(len(w.Body)) > most {
				err = provider.ErrTooLarge
			}
			return err
		})
	}
	memory.arrived()
	if err == nil && w.Compressed() {
		err = inflate(w, memory)
	}
	if errors.Is(err, provider.ErrTooLarge) {
		w.Body, w.Content = nil, nil
		return &provider.Refusal{Cause: CauseTooLarge, Detail: fmt.Sprintf(
			"Its body is larger than max_body, which is %s, and was not kept.", humanize.IBytes(uint64(limit)))}
	}
	return err
}

// inflate holds nothing for a try that failed, or bombs that each waited with a
// share would keep the budget from one another and from everyone.
func inflate(w *webhook, memory *reservation) error {
	forBody := memory.size
	return inSteps(w.source.MaxBody, memory, func(most int64) error {
		err := w.Inflate(most)
		if err != nil {
			memory.shrink(forBody)
		}
		return err
	})
}

func readKnown(body io.Reader, size int64, memory *reservation) ([]byte, error) {
	if err := memory.reserve(size); err != nil {
		return nil, err
	}
	return readUpTo(body, make([]byte, 0, size), size, memory)
}

// readUpTo appends to data until the body ends or data has the given size.
func readUpTo(body io.Reader, data []byte, size int64, memory *reservation) ([]byte, error) {
	for int64(len(data)) < size {
		if len(data) == cap(data) {
			data = append(make([]byte, 0, min(max(4*int64(cap(data)), 4096), size)), data...)
		}
		n, err := body.Read(data[len(data):cap(data)])
		data = data[:len(data)+n]
		memory.received.Add(int64(n))
		if err == io.EOF {
			break
		}
		if err != nil {
			return nil, errIncomplete
		}
	}
	return data, nil
}

// inSteps runs a job whose size is unknown with more and more memory, until it
// fits or has reached the limit.
func inSteps(limit int64, memory *reservation, try func(most int64) error) error {
	for _, most := range []int64{smallBody, mediumBody, limit} {
		most = min(most, limit)
		if err := memory.reserve(most); err != nil {
			return err
		}
		if err := try(most); !errors.Is(err, provider.ErrTooLarge) || most == limit {
			return err
		}
	}
	return provider.ErrTooLarge
}
