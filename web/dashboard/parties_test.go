package dashboard_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/storage"
)

func (s *site) refuse(diagnosis string) {
	s.t.Helper()
	now := time.Now()
	refusal := receiver.Refusal{ID: storage.NewID(now), Source: "stripe", At: now, Cause: provider.Mismatch, Diagnosis: diagnosis, Client: "192.0.2.7"}
	require.NoError(s.t, storage.Table[receiver.Refusal]{Store: s.store, Kind: "refusal"}.Put(s.t.Context(), refusal.ID.String(), refusal, nil))
}

func TestTargetsShowHowTheyStand(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	failed := dead("evt_1")
	path := s.add(failed)
	s.add(arrival("evt_2", "billing", "retired"))
	s.meter.Attempted(failed.Event, "billing", storage.Attempt{At: time.Now(), Status: http.StatusGone, Duration: 30 * time.Millisecond}, relay.Refused)
	for range 2 {
		s.meter.Attempted(failed.Event, "billing", storage.Attempt{At: time.Now(), Status: http.StatusOK, Duration: 30 * time.Millisecond}, relay.Delivered)
	}
	require.NoError(t, s.control.SetPaused(t.Context(), "crm", true, "test"))

	p := s.open("targets")
	require.Regexp(t, `billing active https://billing.example.com Pause Pending 1 .* Dead 1 Delivered 0 Success rate 66.6% Latency 30 ms Last error.*410`, p.text())
	require.Contains(t, p.text(), "crm paused https://crm.example.com Resume")
	require.Contains(t, p.text(), "retired orphaned It has left the configuration")
	require.Equal(t, []string{base + path}, p.all(`href="([^"]*)">Show event`))
}

func TestSourcesGroupRefusalsByDiagnosis(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(arrival("evt_1"))
	for i := range 12 {
		s.refuse(fmt.Sprint("reason ", i))
	}
	s.refuse("the secret is wrong")
	s.refuse("the secret is wrong")

	p := s.open("sources")
	require.Regexp(t, `https://hooks.example.com/hooks/stripeCopy Stored 1 .* 14 refused requests .* 2 ×the secret is wrong.* and 3 with other diagnoses`, p.text())
	require.Equal(t, []string{"stripe"}, p.all(`data-do="reverify" data-source="(\w+)"`))
}
