package provider_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver/provider"
)

func TestPublishedVectorsGiveThePublishedVerdict(t *testing.T) {
	t.Parallel()
	dir := os.Getenv("HOOKONCE_TESTDATA")
	if dir == "" {
		t.Skip("HOOKONCE_TESTDATA does not name a folder with vectors.json")
	}
	text, err := os.ReadFile(filepath.Join(dir, "vectors.json"))
	require.NoError(t, err)
	var vectors []struct {
		Provider, Secret, Method, URL, Body string
		Headers                             map[string]string
		Timestamp                           int64
		Valid                               bool
	}
	require.NoError(t, json.Unmarshal(text, &vectors))
	require.NotEmpty(t, vectors)

	for i, v := range vectors {
		t.Run(fmt.Sprintf("%d %s", i, v.Provider), func(t *testing.T) {
			t.Parallel()
			p := build(t, provider.Settings{Provider: strings.TrimSuffix(v.Provider, "-header"), Secrets: []string{v.Secret}})
			r := request(v.Body)
			r.Method = v.Method
			r.URL, r.Query, _ = strings.Cut(v.URL, "?")
			for name, value := range v.Headers {
				r.Header.Set(name, value)
			}
			err := p.Verify(r, time.Unix(v.Timestamp, 0))
			require.Equal(t, v.Valid, err == nil, "verdict: %v", err)
		})
	}
}
