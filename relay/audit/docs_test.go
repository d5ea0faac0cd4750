package audit_test

import (
	"context"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/relay/audit"
	"github.com/hookonce/hookonce/storage/postgres/pgtest"
)

func documented(t *testing.T, language string) string {
	t.Helper()
	page, err := os.ReadFile("../../docs/targets.md")
	require.NoError(t, err)
	_, rest, found := strings.Cut(string(page), "```"+language+"\n")
	require.True(t, found)
	block, _, _ := strings.Cut(rest, "```")
	return block
}

func TestTheDocumentedHandlerIsTheOneTested(t *testing.T) {
	t.Parallel()
	source, err := os.ReadFile("handler_test.go")
	require.NoError(t, err)
	_, tested, _ := strings.Cut(string(source), "docs/targets.md.\n\n")
	require.Equal(t, tested, documented(t, "go"))
}

func TestTheDocumentedHandlerPasses(t *testing.T) {
	t.Parallel()
	url := pgtest.Start(t, "fsync=off").Database(t)
	pgtest.Exec(t, url, documented(t, "sql"))
	db, err := pgxpool.New(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(db.Close)
	verifier, err := standardwebhooks.NewWebhook(secret)
	require.NoError(t, err)
	server := httptest.NewServer(handler(db, verifier))
	t.Cleanup(server.Close)

	options := optionsFor(t, server.URL, signed)
	options.Probe = func(ctx context.Context) (count string, err error) {
		err = db.QueryRow(ctx, "SELECT count(*)::text FROM charges").Scan(&count)
		return count, err
	}
	report := run(t, options)
	require.Equal(t, audit.Passed, report.Verdict, report)
	require.Len(t, report.Findings, 7)
}
