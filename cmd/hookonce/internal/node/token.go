package node

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/hookonce/hookonce/configs"
)

// adminToken is the one in the settings, or else one that is generated once
// and kept beside the store.
func adminToken(config *configs.Config) (string, error) {
	if config.Admin.Token != "" {
		return string(config.Admin.Token), nil
	}
	kept, err := os.ReadFile(config.TokenPath())
	token := strings.TrimSpace(string(kept))
	if token == "" && (err == nil || errors.Is(err, fs.ErrNotExist)) { // a crash may have left it empty
		token = rand.Text()
		err = os.WriteFile(config.TokenPath(), []byte(token+"\n"), 0o600)
	}
	if err != nil {
		return "", fmt.Errorf("keeping the admin token: %w", err)
	}
	return token, nil
}
