// Package terminal prints for people and scripts, and keeps what senders and
// targets wrote from steering the terminal.
package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// Line spells out all that is not visible text: control codes, line breaks,
// changes of direction and bytes that are not UTF-8.
func Line(text string) string { return escape(text, "") }

// Block is Line for text that keeps its line breaks and tabs.
func Block(text string) string { return escape(strings.ReplaceAll(text, "\r\n", "\n"), "\n\t") }

func escape(text, keep string) string {
	var safe strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		piece := text[:size]
		if !utf8.ValidString(piece) || !unicode.IsGraphic(r) && !strings.Contains(keep, piece) {
			piece = strings.Trim(strconv.Quote(piece), `"`)
		}
		safe.WriteString(piece)
		text = text[size:]
	}
	return safe.String()
}

// Clip shortens text to so many characters.
func Clip(text string, length int) string {
	if utf8.RuneCountInString(text) <= length {
		return text
	}
	return fmt.Sprintf("%.*s…", length-1, text)
}

// Count writes a number with its noun, as in "1,024 events".
func Count[N int | int64](n N, singular string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(int(n), singular, "")
}

// Time writes a moment in the local zone, or nothing for the zero time.
func Time(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.Local().Format(time.DateTime)
}

// Table prints rows in aligned columns.
type Table struct{ out *tabwriter.Writer }

// NewTable starts a table, with a row of headings if any are given.
func NewTable(out io.Writer, headings ...any) Table {
	table := Table{tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)}
	if len(headings) > 0 {
		table.Row(headings...)
	}
	return table
}

// Row adds a row. An empty cell shows a dash, so that columns can be cut apart.
func (t Table) Row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if texts[i] = Line(fmt.Sprint(cell)); texts[i] == "" {
			texts[i] = "-"
		}
	}
	fmt.Fprintln(t.out, strings.Join(texts, "\t"))
}

// Flush prints the table.
func (t Table) Flush() error { return t.out.Flush() }

// JSON prints a value with the given indent, or with none on one line. It
// escapes more than JSON asks, which changes nothing for a parser.
func JSON(out io.Writer, value any, indent string) error {
	var encoded, safe strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if r == '\n' || unicode.IsGraphic(r) {
			safe.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&safe, `\u%04x`, unit)
		}
	}
	_, err := io.WriteString(out, safe.String())
	return err
}

// Is reports whether a person is looking at what is written there.
func Is(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Progress starts a bar that shows only on a terminal, and goes when closed.
// A total of -1 is unknown.
func Progress(out io.Writer, what string, total int64, inBytes bool) *progressbar.ProgressBar {
	return progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(out),
		progressbar.OptionSetVisibility(Is(out)),
		progressbar.OptionSetDescription(what),
		progressbar.OptionShowBytes(inBytes),
		progressbar.OptionShowCount(),
		progressbar.OptionSetWidth(24),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)
}
