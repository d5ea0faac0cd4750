package deploy_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/configs"
)

func TestDeployedConfigsLoad(t *testing.T) {
	t.Parallel()
	// What each deployment supplies through its environment and secret files.
	supplied := strings.NewReplacer(
		"${STRIPE_WEBHOOK_SECRET}", "whsec_example",
		"${file:/etc/hookonce/stripe}", "whsec_example",
		"${file:/etc/hookonce/stripe.secret}", "whsec_example",
		"${HOOKONCE_ADMIN_TOKEN}", "0123456789abcdef0123456789abcdef",
		"${DATABASE_URL}", "postgres://hookonce:example@postgres/hookonce",
	)
	for _, folder := range []string{"systemd", "compose/config", "compose-postgres/config", "kubernetes"} {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join(folder, "hookonce.yaml")
			text, err := os.ReadFile(path)
			require.NoError(t, err)
			_, err = configs.Parse([]byte(supplied.Replace(string(text))), path)
			require.NoError(t, err)
		})
	}
}
