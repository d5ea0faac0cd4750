package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
	"github.com/stretchr/testify/require"
)

// tab is a page in headless Chromium. Its methods wait for what they need.
type tab struct {
	*rod.Page
	t *testing.T
}

// signedIn opens a browser at the server's sign-in page, and signs in. The
// test fails if the console shows an error, as a breach of the CSP does.
func signedIn(t *testing.T, server *process) tab {
	t.Helper()
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		require.NotEqual(t, "true", os.Getenv("CI"), "CI needs chromium on PATH")
		t.Skip("no chromium on PATH")
	}
	launch := launcher.New().Bin(chromium).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("disable-component-update")
	address, err := launch.Launch()
	require.NoError(t, err)
	t.Cleanup(func() {
		launch.Kill()
		launch.Cleanup()
	})
	browser := rod.New().ControlURL(address)
	require.NoError(t, browser.Connect())
	page, err := browser.Page(proto.TargetCreateTarget{})
	require.NoError(t, err)

	var complaints []string
	var listening sync.WaitGroup
	listening.Go(page.Context(t.Context()).EachEvent(
		func(e *proto.RuntimeExceptionThrown) {
			complaints = append(complaints, e.ExceptionDetails.Exception.Description)
		},
		func(e *proto.LogEntryAdded) {
			if e.Entry.Level == proto.LogLogEntryLevelError {
				complaints = append(complaints, e.Entry.Text+" "+e.Entry.URL)
			}
		},
	))
	t.Cleanup(func() {
		listening.Wait()
		require.Empty(t, complaints)
	})

	b := tab{page.Timeout(2 * patience).WithPanic(func(failure any) { require.FailNow(t, "in the browser", "%v", failure) }), t}
	b.arrive(func() { b.MustNavigate(server.admin) })
	b.arrive(func() { b.MustElement("#token").MustInput(testToken).MustType(input.Enter) })
	b.see("h1", "Events")
	return b
}

// arrive returns once the page that a step leads to has loaded.
func (b tab) arrive(step func()) {
	loaded := b.WaitEvent(&proto.PageLoadEventFired{})
	step()
	loaded()
}

func (b tab) follow(selector, text string) {
	b.t.Helper()
	b.arrive(func() { b.see(selector, text).MustClick() })
}

// see returns an element once it shows the text.
func (b tab) see(selector, text string) *rod.Element {
	b.t.Helper()
	element, err := b.ElementR(selector, regexp.QuoteMeta(text))
	require.NoError(b.t, err, "no %s shows %q", selector, text)
	return element
}

func (b tab) press(label string) {
	b.t.Helper()
	b.see("main button", label).MustClick()
}

func (b tab) confirm(label string) {
	b.t.Helper()
	b.see("dialog[open] button", label).MustClick()
}

func (b tab) rows() int { return len(b.MustElements(".events tbody tr")) }

// brokenTarget gives every delivery up until it is mended.
func brokenTarget(t *testing.T) (target *sink, mend func()) {
	var mended atomic.Bool
	return startSink(t, func(call) int {
		if mended.Load() {
			return http.StatusOK
		}
		return http.StatusGone
	}), func() { mended.Store(true) }
}

func TestBrowserFindsAnEventAndReplaysIt(t *testing.T) {
	t.Parallel()
	target, mend := brokenTarget(t)
	server := startServer(t, stripeTo(target.URL))
	server.accept([]byte(`{"id":"evt_123","type":"<img src=x onerror=alert(1)>"}`))
	key := target.next(t).header.Get("Idempotency-Key")
	b := signedIn(t, server)

	b.Keyboard.MustType(input.Slash)
	b.arrive(func() { b.MustInsertText("evt_123").Keyboard.MustType(input.Enter) })
	b.see(".verdict", "the target answered 410")
	b.see("h1", "<img src=x onerror=alert(1)>")

	// Two clicks that the browser does not take for a double one.
	mend()
	replay := b.see(".journey button", "Replay")
	replay.MustEval(`() => { this.click(); this.click() }`)
	b.see(".verdict", "app took this event on attempt 2")
	require.Equal(t, key, target.next(t).header.Get("Idempotency-Key"))
	require.Len(t, b.MustElements(".timeline .action"), 1)

	b.press("Replay with a new key")
	b.see("dialog[open]", "it will act again")
	b.Keyboard.MustType(input.Escape)
	b.MustWait(`() => !document.querySelector("[aria-busy]")`)
	b.press("Replay with a new key")
	b.confirm("Replay with a new key")
	b.see(".verdict", "app took this event on attempt 3")
	require.NotEqual(t, key, target.next(t).header.Get("Idempotency-Key"))
	require.Len(t, b.MustElements(".timeline .action"), 2)

	b.follow("button", "Sign out")
	b.see("h1", "Sign in")
}

func TestBrowserKeepsTheListStillAndActsOnManyEvents(t *testing.T) {
	t.Parallel()
	target, mend := brokenTarget(t)
	server := startServer(t, stripeTo(target.URL))
	b := signedIn(t, server)
	b.see("h2", "Waiting for the first event")
	server.accept(stripeEvent("evt_1"))
	b.see(".events .dead", "Dead")

	b.MustElement("[name=event]").MustClick()
	b.Mouse.MustMoveTo(0, 0)
	server.accept(stripeEvent("evt_2"))
	server.accept(stripeEvent("evt_3"))
	b.see(".tabs .dead", "3")
	require.Equal(t, 1, b.rows())
	b.press("Show 2 new events")
	b.see(".events", "evt_3")
	require.Equal(t, 3, b.rows())

	mend()
	b.press("Replay 1 selected")
	b.see(".events tr:has(.badge.delivered)", "evt_1")

	b.follow(".tabs a", "Dead")
	b.press("Replay all that match")
	b.confirm("Replay 2 events")
	b.see(".tabs a", "Delivered 3")
	b.see(".job", "2 of 2")

	b.follow("nav a", "Targets")
	b.press("Pause")
	b.see(".badge", "Paused")
	server.accept(stripeEvent("evt_4"))
	b.follow("nav a", "Events")
	b.follow(".events code", "evt_4")
	b.see(".verdict", "app is paused")
	b.press("Discard")
	b.confirm("Discard")
	b.see(".verdict", "discarded")
}

func TestBrowserClearsAPausedTargetAndSendsItAnUnwantedEvent(t *testing.T) {
	t.Parallel()
	target := startSink(t, nil)
	server := startServer(t, stripeTo(target.URL)+"    types: [charge.*]\n")
	server.api(http.MethodPost, "/api/targets/app/pause")
	server.accept(stripeEvent("evt_1"))
	server.accept(stripeEvent("evt_2"))
	server.accept([]byte(`{"id":"evt_unwanted","type":"invoice.paid"}`))
	b := signedIn(t, server)

	b.follow(".tabs a", "Pending")
	b.press("Discard all that match")
	b.confirm("Discard 2 events")
	b.see(".tabs a", "Discarded 2")

	b.follow("nav a", "Events")
	b.follow(".events code", "evt_unwanted")
	b.press("Send anyway")
	b.confirm("Send")
	b.see(".verdict", "app is paused")
	b.press("Resume app")
	b.see(".verdict", "app took this event")
	require.Contains(t, string(target.next(t).body), "evt_unwanted")
}

func TestBrowserFollowsAJobAndCancelsIt(t *testing.T) {
	t.Parallel()
	target := startSink(t, nil)
	server := startServer(t, stripeTo(target.URL)+"    rate: 1/s\n") // which the job keeps pace with
	for i := range 200 {
		server.accept(stripeEvent(fmt.Sprint("evt_", i)))
	}
	_, err := server.run("discard", "--status", "pending", "--yes")
	require.NoError(t, err)
	b := signedIn(t, server)

	b.follow(".tabs a", "Discarded")
	b.press("Replay all that match")
	b.confirm("Replay ")
	b.see(".job button", "Cancel").MustClick()
	b.see("#toast", "The job is cancelled")
	b.see(".job", "Bulk replay cancelled")
}
