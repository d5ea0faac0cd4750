package configs

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	minTokenLength = 16
	// maxDuration keeps a time plus a duration within what 64 bits of nanoseconds can hold.
	maxDuration = 36500 * day
)

// optional lets an empty value stand for a setting that is not set.
func optional[T any](parse func(string) (T, error)) func(string) (T, error) {
	return func(text string) (value T, err error) {
		if text == "" {
			return value, nil
		}
		return parse(text)
	}
}

func verbatim(text string) (string, error) { return text, nil }

func trimmed(text string) (string, error) { return strings.TrimSpace(text), nil }

func compact(text string) string { return strings.Join(strings.Fields(text), "") }

func parseDuration(text string) (time.Duration, error) {
	inHours := regexp.MustCompile(`^[\d.]+d`).ReplaceAllStringFunc(compact(text), func(days string) string {
		n, _ := strconv.ParseFloat(strings.TrimSuffix(days, "d"), 64)
		if n == 0 {
			return days
		}
		return fmt.Sprintf("%fh", n*24)
	})
	duration, err := time.ParseDuration(inHours)
	switch {
	case err != nil:
		return 0, errors.New("is not a duration; write a number and a unit, such as 500ms, 30s, 5m, 1h30m or 7d")
	case duration <= 0 || duration > maxDuration:
		return 0, errors.New("must be more than zero and at most 36500d")
	}
	return duration, nil
}

// formatDuration writes a duration as a user would.
func formatDuration(duration time.Duration) string {
	if duration%day == 0 {
		return fmt.Sprintf("%dd", duration/day)
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(duration.String())
}

// ordered checks that one duration does not exceed another, and blames a key that is written.
func (s *section) ordered(shortName string, short time.Duration, longName string, long time.Duration) {
	if short <= long || s.failed[s.path(shortName)] || s.failed[s.path(longName)] {
		return
	}
	blamed := shortName
	if s.has(longName) {
		blamed = longName
	}
	s.refuse(blamed, fmt.Sprintf("%s (%s) must be at least as long as %s (%s)", longName, formatDuration(long), shortName, formatDuration(short)))
}

func parseSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(strings.TrimSpace(text))
	// The library skips commas, and would read 1,5MB as 15MB.
	if err != nil || size > math.MaxInt64 || strings.Contains(text, ",") {
		return 0, errors.New("is not a size; write a number and a unit, such as 512KiB, 1.5MB or 1GiB")
	}
	return int64(size), nil
}

func between(least, most int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("must be a whole number from %d to %d", least, most)
		}
		return n, nil
	}
}

// parseRate returns a number a second.
func parseRate(text string) (float64, error) {
	if parts := regexp.MustCompile(`^([\d.]+)/([smhd])$`).FindStringSubmatch(compact(text)); parts != nil {
		count, err := strconv.ParseFloat(parts[1], 64)
		period, _ := parseDuration("1" + parts[2])
		if err == nil && count > 0 {
			return count / period.Seconds(), nil
		}
	}
	return 0, errors.New("is not a rate; write 100/s, 10/m or 5/h, or leave the key out for no limit")
}

func parseLevel(text string) (slog.Level, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(strings.TrimSpace(text))) != nil {
		return 0, errors.New("must be debug, info, warn or error")
	}
	return level, nil
}

func parseToken(text string) (Secret, error) {
	text = strings.TrimSpace(text)
	if len(text) < minTokenLength || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return "", fmt.Errorf("must be at least %d characters of printable ASCII; `openssl rand -hex 32` makes a good one", minTokenLength)
	}
	return Secret(text), nil
}
