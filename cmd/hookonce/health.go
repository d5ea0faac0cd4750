package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/terminal"
	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/web/problem"
)

func newHealthCommand() *cobra.Command {
	var file configFlag
	var address string
	cmd := &cobra.Command{
		Use:   "health",
		Short: "Succeed if the server can take webhooks",
		Long:  "Ask the webhook listener's /readyz, and succeed if the server can take webhooks.\nIt needs no token, so it suits a container's health check.",
		Example: `  hookonce health
  hookonce health --url https://hooks.example.com`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if address != "" {
				return probe(cmd, address, false)
			}
			config, err := file.loadWith(configs.LoadListener)
			if err != nil {
				return err
			}
			return probe(cmd, config.ListenURL(), true)
		},
	}
	file.addTo(cmd)
	cmd.Flags().StringVar(&address, "url", "", "the webhook listener's `URL` (default: the config's, on this machine)")
	return cmd
}

func probe(cmd *cobra.Command, address string, own bool) error {
	request, err := http.NewRequestWithContext(cmd.Context(), http.MethodGet, strings.TrimSuffix(address, "/")+"/readyz", nil)
	if err != nil {
		return errors.New("--url is not a URL like http://127.0.0.1:8080")
	}
	response, err := listenerClient(own, 4*time.Second).Do(request)
	if err != nil {
		return fmt.Errorf("no hookonce answers at %s: %w", request.URL.Host, errors.Unwrap(err))
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		var reply problem.Problem
		_ = json.NewDecoder(response.Body).Decode(&reply) // else the status must do
		return fmt.Errorf("%s is not ready: %s", request.URL.Host, terminal.Line(cmp.Or(reply.Detail, response.Status)))
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s is ready.\n", request.URL.Host)
	return err
}
