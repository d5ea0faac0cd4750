package audit_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/hookonce/hookonce/relay/audit"
)

func TestEachFaultShowsInItsOwnClause(t *testing.T) {
	t.Parallel()
	const failed, warning = audit.Failed, audit.Warning
	cases := []struct {
		name   string
		manner manner
		secure bool
		want   verdicts
	}{
		{"checks then inserts", careful(checksThenInserts), false, verdicts{"simultaneous": failed}},
		{"forgets the key on a hang-up", careful(forgetsOnHangUp), false, verdicts{"dropped": failed}},
		{"forgets the key on a hang-up over HTTP/2", careful(forgetsOnHangUp), true, verdicts{"dropped": failed}},
		{"keeps the key but drops the work", careful(dropsWorkOnHangUp), false, verdicts{"dropped": failed}},
		{"ignores keys", careful(ignoresKeys), false, verdicts{"repeat": failed, "simultaneous": failed, "dropped": failed, "other-body": failed}},
		{"has no fault", careful(keepsKeys), false, verdicts{}},
		{"has no fault over HTTP/2", careful(keepsKeys), true, verdicts{}},
		{
			"knows events by their own ID, and refuses nothing",
			func(target *toy, r request) int { return target.once(gjson.Get(r.body, "id").Str, r.body) }, false,
			verdicts{"other-body": warning, "missing-key": warning, "bad-signature": warning, "stale-signature": warning},
		},
	}
	// These mostly wait, so they all run at once, however few the cores.
	var all sync.WaitGroup
	for _, c := range cases {
		all.Go(func() {
			t.Run(c.name, func(t *testing.T) {
				report := run(t, start(t, c.manner, c.secure))
				require.Equal(t, c.want, blemishes(report), report)
				require.Len(t, report.Findings, 7)
			})
		})
	}
	all.Wait()
}

func TestActingOnAForgeryFailsATargetThatHasASecret(t *testing.T) {
	t.Parallel()
	options := start(t, keepsKeys, false)
	options.Target = optionsFor(t, options.Target.URL.String(), signed).Target
	report := run(t, options)
	require.Equal(t, audit.Failed, blemishes(report)["bad-signature"])
	require.Equal(t, audit.Failed, report.Verdict)
}

func TestATransformedBodyStillDiffersAndHasNoSignatureToTest(t *testing.T) {
	t.Parallel()
	options := start(t, func(target *toy, r request) int { return target.once(r.key+r.body, "") }, false)
	options.Target = optionsFor(t, options.Target.URL.String(), `transform: '{"event": id}'`).Target
	report := run(t, options)
	require.Equal(t, verdicts{"other-body": audit.Failed, "missing-key": audit.Warning}, blemishes(report))
	require.Len(t, report.Findings, 5)
}

func TestATargetThatOnlySays200IsUnprovenWithoutAProbe(t *testing.T) {
	t.Parallel()
	options := start(t, ignoresKeys, false)
	options.Probe = nil
	report := run(t, options)
	require.Len(t, report.Findings, 7)
	for _, finding := range report.Findings {
		require.Equal(t, audit.Unproven, finding.Verdict, finding)
	}
	require.Equal(t, audit.Unproven, report.Verdict)
}

func TestAProbeThatSeesNothingProvesNothing(t *testing.T) {
	t.Parallel()
	options := start(t, careful(keepsKeys), false)
	options.Probe = func(context.Context) (string, error) { return "0", nil }
	require.Equal(t, verdicts{"repeat": audit.Unproven, "simultaneous": audit.Unproven, "dropped": audit.Unproven}, blemishes(run(t, options)))
}

func TestATargetThatKnowsOrdersByNumberNeedsThePlaceholder(t *testing.T) {
	t.Parallel()
	options := start(t, careful(func(target *toy, r request) int {
		target.seen.Store(r.key, r.body)
		return target.once(gjson.Get(r.body, "data.object.id").Str, "")
	}), false)
	report := run(t, options)
	require.Equal(t, verdicts{"simultaneous": audit.Unproven, "dropped": audit.Unproven}, blemishes(report))
	require.Contains(t, report.Findings[1].Detail, "{{id}}")

	options.Body = []byte(`{"id":"evt_{{id}}","data":{"object":{"id":"order_{{id}}"}}}`)
	require.Equal(t, audit.Passed, run(t, options).Verdict)
}

func TestABalanceInATableCountsAsWellAsANumber(t *testing.T) {
	t.Parallel()
	options := start(t, careful(ignoresKeys), false)
	count := options.Probe
	options.Probe = func(ctx context.Context) (string, error) {
		text, _ := count(ctx)
		effects, err := strconv.Atoi(text)
		return fmt.Sprintf(" balance\n---------\n %.2f\n(1 row)\n", float64(30-10*effects)/100), err
	}
	require.Equal(t, "it acted 8 times on one event", run(t, options).Findings[1].Detail)
}

func TestAnAuditThatCannotBeMadeIsAnError(t *testing.T) {
	t.Parallel()
	var clock atomic.Int64
	for want, probe := range map[string]audit.Probe{
		"changes while nothing is sent":                                 func(context.Context) (string, error) { return fmt.Sprint(clock.Add(1)), nil },
		`the probe failed: exit status 3: "no db"`:                      audit.Command("echo no db >&2; exit 3"),
		`did not take a new event: answered 404 "no [hidden]?[hidden]"`: nil,
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.WriteHeader(http.StatusNotFound)
			fmt.Fprint(w, "no ", r.URL)
		}))
		t.Cleanup(server.Close)
		options := optionsFor(t, server.URL+"/private?token=private", "")
		options.Probe = probe
		_, err := audit.Run(t.Context(), options, func(audit.Finding) {})
		require.ErrorContains(t, err, want)
	}
}
