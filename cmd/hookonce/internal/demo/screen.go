package demo

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"
)

type style string

const (
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "33"
	cyan   style = "1;36"
)

// screen tells the story. On a terminal the summary stays below it and is
// redrawn in place. Elsewhere it prints plain lines.
type screen struct {
	out          io.Writer
	live, colour bool
	summary      []string
	// err is that of the last write.
	err error
}

func newScreen(out io.Writer) *screen {
	file, ok := out.(*os.File)
	live := ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	return &screen{out: out, live: live, colour: live && os.Getenv("NO_COLOR") == ""}
}

func (s *screen) paint(how style, text string) string {
	if !s.colour {
		return text
	}
	return "\x1b[" + string(how) + "m" + text + "\x1b[0m"
}

// draw adds lines to the story and replaces the summary, in one write so that
// nothing flickers. The summary must not wrap, or its lines could not be counted.
func (s *screen) draw(story, summary []string) {
	const up, clearBelow, noWrap, wrap = "\x1b[%dA", "\r\x1b[J", "\x1b[?7l", "\x1b[?7h"
	var frame strings.Builder
	if len(s.summary) > 0 {
		fmt.Fprintf(&frame, up+clearBelow, len(s.summary))
	}
	for _, line := range story {
		frame.WriteString(line + "\n")
	}
	if s.summary = summary; len(summary) > 0 {
		frame.WriteString(noWrap + strings.Join(summary, "\n") + wrap + "\n")
	}
	_, s.err = io.WriteString(s.out, frame.String())
}

func (s *screen) say(lines ...string) { s.draw(lines, s.summary) }

func (s *screen) announce(title, text string) {
	s.say(s.paint(cyan, fmt.Sprintf("%-11s", title)) + " " + text)
}

// update shows a tally on a terminal.
func (s *screen) update(t tally) {
	if summary := s.table(t); s.live && !slices.Equal(summary, s.summary) {
		s.draw(nil, summary)
	}
}

// endScene and conclude show a tally where update does not.
func (s *screen) endScene(t tally) {
	if !s.live {
		s.say(fmt.Sprintf("%11s %d requests, %d events, %d attempts, %d charges, %d stock takes", "",
			t.requests, t.orders, t.payments.attempts+t.inventory.attempts, t.payments.effects, t.inventory.effects))
	}
}

func (s *screen) conclude(t tally) {
	if !s.live {
		s.say(s.table(t)...)
	}
}

func (s *screen) table(t tally) []string {
	return []string{
		"",
		fmt.Sprintf("%s %d requests sent: %d distinct events, %d repeats, %d forged",
			s.paint(bold, "Stripe     "), t.requests, t.orders, t.repeats, t.forged),
		s.paint(faint, "            attempts  stored replies  waiting  dead  effects"),
		s.row("Payments", t.payments, "charges"),
		s.row("Inventory", t.inventory, fmt.Sprintf("takes, %d left", t.stock)),
		"",
		s.verdict(t),
	}
}

func (s *screen) row(name string, c column, effects string) string {
	mood := green
	switch {
	case c.extra > 0:
		mood = red
	case c.missing > 0:
		mood = yellow
	}
	return fmt.Sprintf("%s %8d  %14d  %7d  %4d  %s %s", s.paint(bold, fmt.Sprintf("%-11s", name)),
		c.attempts, c.replayed, c.pending, c.dead, s.paint(mood, fmt.Sprintf("%7d", c.effects)), effects)
}

func (s *screen) verdict(t tally) string {
	dead := t.payments.dead + t.inventory.dead
	missing := t.payments.missing + t.inventory.missing
	switch {
	case t.payments.extra+t.inventory.extra > 0:
		return s.paint(red, fmt.Sprintf("✗ %d double charges ($%d.%02d too much) and %d double stock takes.",
			t.payments.extra, t.overcharged/100, t.overcharged%100, t.inventory.extra))
	case t.right():
		return s.paint(green, fmt.Sprintf("✓ The books are right: %d orders, each charged once and taken from stock once.", t.orders))
	case t.pending() > 0:
		return s.paint(yellow, fmt.Sprintf("… Nothing has happened twice. Deliveries on their way: %d.", t.pending()))
	case dead == missing:
		return s.paint(yellow, fmt.Sprintf("! Nothing has happened twice or been lost. Dead, and kept for a replay: %d.", dead))
	default:
		return s.paint(red, fmt.Sprintf("✗ Effects missing from the books: %d.", missing))
	}
}
