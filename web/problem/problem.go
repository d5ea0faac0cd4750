// Package problem writes errors as RFC 9457 says, for both listeners.
package problem

import (
	"encoding/json"
	"net/http"
)

// ContentType is that of a Problem.
const ContentType = "application/problem+json"

// Problem is the body of an error reply.
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail,omitempty"`
}

// Write sends a problem. A 503 also says when to try again.
func Write(w http.ResponseWriter, status int, detail string) error {
	if status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "5")
	}
	w.Header().Set("Content-Type", ContentType)
	w.WriteHeader(status)
	return json.NewEncoder(w).Encode(Problem{Title: http.StatusText(status), Status: status, Detail: detail})
}
