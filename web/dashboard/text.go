package dashboard

import (
	"bytes"
	"fmt"
	"net/http"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"github.com/hookonce/hookonce/storage"
)

// spellOut turns what a browser would hide or obey into visible escapes:
// control codes, direction overrides and bytes that are not UTF-8. Characters
// are escaped as JSON does it, so JSON within the text keeps its meaning.
func spellOut(text []byte) []byte {
	out := make([]byte, 0, len(text))
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case r == utf8.RuneError && size == 1:
			out = fmt.Appendf(out, `\x%02x`, text[0])
		case unicode.IsGraphic(r) || r == '\n' || r == '\t' || bytes.HasPrefix(text, []byte("\r\n")):
			out = append(out, text[:size]...)
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		}
		text = text[size:]
	}
	return out
}

// clip cuts text after a number of characters, and marks the cut.
func clip(limit int, text string) string {
	for i := range text {
		if limit--; limit < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

func plural(count int, noun string) string { return english.Plural(count, noun, "") }

// brief is a duration to the precision that a reader cares for.
func brief(d time.Duration) string {
	switch {
	case d < time.Millisecond:
		return "<1 ms"
	case d < time.Second:
		return fmt.Sprintf("%d ms", d.Milliseconds())
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

// outcome names an attempt's result in a few words.
func outcome(attempt storage.Attempt) string {
	if attempt.Status == 0 {
		return "No reply"
	}
	return strings.TrimSpace(fmt.Sprint(attempt.Status, " ", http.StatusText(attempt.Status)))
}
