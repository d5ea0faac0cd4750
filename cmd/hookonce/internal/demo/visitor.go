package demo

import (
	"context"
	"fmt"
	"regexp"
	"strings"
)

// linger hands over to the user, and shows what their replays do to the books.
func (d *demo) linger(ctx context.Context, shown tally) error {
	d.invite()
	d.screen.conclude(shown)
	defer fmt.Fprintln(d.Out) // after the terminal's ^C
	for {
		now, err := d.watch(ctx, pause)
		if err != nil {
			return err
		}
		if now != shown && now.pending() == 0 {
			d.screen.conclude(now)
			shown = now
		}
	}
}

func (d *demo) introduce() {
	kind := "keeps idempotency keys"
	if d.Naive {
		kind = "IGNORES idempotency keys"
	}
	d.screen.say("", d.screen.paint(bold, "hookonce demo")+": Stripe → hookonce → a shop that "+kind,
		"Watch in the dashboard (the link signs you in, once):", "  "+d.server.SignInLink(), "")
}

func (d *demo) invite() {
	d.screen.say("", d.screen.paint(bold, "Your turn.")+" In another terminal, replay the dead order:",
		"  "+shellWord(d.Program)+" replay "+eventID(bigOrder)+" -c "+shellWord(d.configPath),
		"or open "+eventID(bigOrder)+" in the dashboard and click Replay. Ctrl-C ends the demo.",
		"  "+d.server.SignInLink())
}

func shellWord(text string) string {
	if regexp.MustCompile(`^[\w./-]+$`).MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
