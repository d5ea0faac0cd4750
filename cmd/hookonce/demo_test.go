package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/demo/shop"
)

const rightBooks = "The books are right: 25 orders"

// startDemo checks, when the test ends, that the demo has left no file behind.
func startDemo(t *testing.T, flags ...string) (*exec.Cmd, *output) {
	t.Helper()
	dir, printed := t.TempDir(), &output{}
	command := hookonce(t, dir, append([]string{"demo"}, flags...)...)
	command.Env = append(command.Env, "TMPDIR="+dir)
	command.Stdout, command.Stderr = printed, printed
	require.NoError(t, command.Start())
	t.Cleanup(func() {
		t.Log(printed)
		left, err := os.ReadDir(dir)
		require.NoError(t, err)
		require.Empty(t, left)
	})
	return command, printed
}

// The demos mostly wait, so they run side by side in one test.
func TestDemo(t *testing.T) {
	t.Parallel()
	open, openOutput := startDemo(t)
	exiting, exitingOutput := startDemo(t, "--exit")
	naive, naiveOutput := startDemo(t, "--exit", "--naive")

	t.Run("stopped early, it does not claim success", func(t *testing.T) {
		stopped, printed := startDemo(t, "--exit")
		printed.await(t, "Orders", 1)
		require.NoError(t, stopped.Process.Signal(syscall.SIGTERM))
		require.Error(t, stopped.Wait())
		require.Contains(t, printed.String(), "stopped before")
	})
	t.Run("the command that it shows replays the dead order", func(t *testing.T) {
		openOutput.await(t, "kept for a replay: 1", 1)
		shown := regexp.MustCompile(`replay evt_\S+ -c .+`).FindString(openOutput.String())
		args := strings.SplitN(strings.ReplaceAll(shown, "'", ""), " ", 4)
		printed, err := hookonce(t, t.TempDir(), args...).CombinedOutput()
		require.NoError(t, err, string(printed))
		openOutput.await(t, rightBooks, 1)
		require.NoError(t, open.Process.Signal(os.Interrupt))
		require.NoError(t, open.Wait())
	})
	t.Run("it can exit with the books right", func(t *testing.T) {
		require.NoError(t, exiting.Wait())
		require.Contains(t, exitingOutput.String(), "36 requests sent: 25 distinct events, 10 repeats, 1 forged")
		require.Contains(t, exitingOutput.String(), rightBooks)
		require.NotContains(t, exitingOutput.String(), "\x1b")
	})
	t.Run("a naive shop charges twice", func(t *testing.T) {
		require.NoError(t, naive.Wait())
		require.Regexp(t, `[1-9]\d* double charges`, naiveOutput.String())
	})
}

func TestTheShopsBooksAreExactAfterLostRepliesAndKills(t *testing.T) {
	t.Parallel()
	const kills, perKill, stock = 5, 20, 1000
	store := openShop(t, false, stock)
	front := httptest.NewServer(store)
	t.Cleanup(front.Close)
	settings := stripeTo(front.URL+"/payments") + fmt.Sprintf(
		"    <<: &shop {secret: %s, retry: {min: 10ms, max: 100ms}}\n  inventory: {<<: *shop, url: %q}\n", shopSecret, front.URL+"/inventory")
	server := startServer(t, settings)
	books := func() shop.Books {
		books, err := store.Books()
		require.NoError(t, err)
		return books
	}

	var orders []shop.Order
	taken := 0
	for range kills {
		// Half of these replies never come, so the kill finds effects that are
		// committed and that the server knows nothing of.
		store.LoseReplies(shop.Payments, perKill/2)
		store.LoseReplies(shop.Inventory, perKill/2)
		for range perKill {
			order := shop.Order{ID: fmt.Sprint("order_", len(orders)), Cents: 100 + len(orders), Quantity: 1 + len(orders)%3}
			orders, taken = append(orders, order), taken+order.Quantity
			server.accept(orderEvent(order))
		}
		require.Eventually(t, func() bool {
			ledgers := books().Ledgers
			return min(len(ledgers[shop.Payments].Entries), len(ledgers[shop.Inventory].Entries)) >= len(orders)-perKill/2
		}, patience, 5*time.Millisecond)
		server.stop(syscall.SIGKILL)
		server.start()
		for _, order := range orders[len(orders)-perKill:] {
			server.accept(orderEvent(order))
		}
	}
	require.Eventually(t, func() bool {
		return gjson.Get(server.api(http.MethodGet, "/api/events?status=pending").body, "events").Raw == "[]"
	}, patience, 20*time.Millisecond)

	final := books()
	require.Equal(t, stock-taken, final.Stock)
	for service, ledger := range final.Ledgers {
		require.ElementsMatch(t, orders, ledger.Entries, service)
		require.GreaterOrEqual(t, ledger.Replayed, kills*perKill/2, "each lost reply must have led to a repeat")
	}
}
