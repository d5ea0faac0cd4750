package provider

import (
	"fmt"
	"strconv"
	"time"
)

// stampFormat is how a signed timestamp is written.
type stampFormat int

const (
	unixSeconds stampFormat = iota
	unixMillis
	rfc3339
)

// firstMillis is the year 5138 in seconds and 1973 in milliseconds, so it tells the units apart.
const firstMillis = 1e11

func parseStamp(text string) (at time.Time, format stampFormat, ok bool) {
	n, err := strconv.ParseUint(text, 10, 63)
	switch {
	case err != nil:
		at, err = time.Parse(time.RFC3339Nano, text)
		return at, rfc3339, err == nil
	case n >= firstMillis:
		return time.UnixMilli(int64(n)), unixMillis, true
	default:
		return time.Unix(int64(n), 0), unixSeconds, true
	}
}

func (f stampFormat) format(at time.Time) string {
	switch f {
	case unixMillis:
		return strconv.FormatInt(at.UnixMilli(), 10)
	case rfc3339:
		return at.UTC().Format(time.RFC3339)
	default:
		return strconv.FormatInt(at.Unix(), 10)
	}
}

// checkAge refuses a timestamp that is further from now than tolerance, in either direction.
func checkAge(stamp string, now time.Time, tolerance time.Duration) *Refusal {
	at, format, ok := parseStamp(stamp)
	if !ok {
		return &Refusal{Malformed, "the signed timestamp is missing or is not a time"}
	}
	if format == unixSeconds {
		now = now.Truncate(time.Second)
	}
	age := now.Sub(at)
	if age.Abs() <= tolerance {
		return nil
	}
	direction := "behind"
	if age < 0 {
		direction = "ahead of"
	}
	return &Refusal{Stale, fmt.Sprintf("the signed timestamp is %.0f seconds %s this server's clock, and the tolerance is %.0f seconds",
		age.Abs().Seconds(), direction, tolerance.Seconds())}
}
