package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/terminal"
	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver/provider"
)

type sendCommand struct {
	config  configFlag
	url     string
	headers []string
}

func newSendCommand() *cobra.Command {
	var s sendCommand
	cmd := &cobra.Command{
		Use:   "send SOURCE [FILE]",
		Short: "Sign an event as the provider would, and post it",
		Long: `Sign a sample event, or the body in FILE (- for standard input), as the source's
provider would, and post it to the server. With no config file, SOURCE is the
provider's name and the secret is read from HOOKONCE_SECRET.`,
		Example: `  hookonce send stripe
  hookonce send github push.json -H 'X-GitHub-Event: push'`,
		Args: cobra.RangeArgs(1, 2),
		RunE: s.run,
	}
	s.config.addTo(cmd)
	cmd.Flags().StringVar(&s.url, "url", "", "post to this `URL` (default: the source's, on this machine)")
	addHeaderFlag(cmd, &s.headers)
	return cmd
}

func (s *sendCommand) run(cmd *cobra.Command, args []string) error {
	config, source, err := s.load(args[0])
	if err != nil {
		return err
	}
	request := source.Provider.Sample(time.Now())
	if len(args) > 1 {
		if request, err = readRequest(cmd, args[1]); err != nil {
			return err
		}
	}
	if err := setHeaders(request.Header, s.headers); err != nil {
		return err
	}
	request.URL = source.URL
	if err := cmp.Or(request.Inflate(source.MaxBody), source.Provider.Sign(request, time.Now())); err != nil {
		return fmt.Errorf("cannot sign for %s: %w", source.Name, err)
	}

	address := s.url
	if address == "" && s.config.adminURLOverride() != "" {
		if address, err = s.askServer(cmd.Context(), source.Name); err != nil {
			return explainAccess(err)
		}
	}
	return postWebhook(cmd, listenerClient(address == "", time.Minute), cmp.Or(address, config.ListenURL()+"/hooks/"+source.Name), request)
}

func (s *sendCommand) load(name string) (config *configs.Config, source *configs.Source, err error) {
	if path := s.config.path(); path != "" {
		if config, err = configs.LoadSource(path, name); err != nil {
			return nil, nil, err
		}
		return config, config.Sources[name], nil
	}
	// Nothing is delivered from here, so any target will do.
	if config, err = configs.Quick(name, os.Getenv("HOOKONCE_SECRET"), "http://localhost"); err != nil {
		return nil, nil, fmt.Errorf("there is no %s, so this sends as to `hookonce serve --provider %s`: %w", defaultConfigFile, name, err)
	}
	return config, config.Sources[config.SourceNames()[0]], nil
}

// askServer finds a source's URL on the server that the environment names.
func (s *sendCommand) askServer(ctx context.Context, name string) (string, error) {
	server, err := s.config.connect()
	if err != nil {
		return "", err
	}
	list, err := server.Sources(ctx)
	for _, source := range list.Sources {
		if source.Name == name && !source.Orphaned {
			return source.URL, nil
		}
	}
	return "", cmp.Or(err, fmt.Errorf("the server at HOOKONCE_ADMIN_URL has no source named %q", name))
}

func postWebhook(cmd *cobra.Command, listener *http.Client, address string, signed *provider.Request) error {
	request, err := http.NewRequestWithContext(cmd.Context(), http.MethodPost, address, bytes.NewReader(signed.Body))
	if err != nil {
		return errors.New("--url is not a URL like http://127.0.0.1:8080/hooks/stripe")
	}
	request.Header, request.URL.RawQuery = signed.Header, cmp.Or(signed.Query, request.URL.RawQuery)
	response, err := listener.Do(request)
	if err != nil {
		// The whole error would quote the query, which may hold the secret.
		return fmt.Errorf("no hookonce answers at %s: %w\nStart one with `hookonce serve`, or say where it is with -c FILE or --url", request.URL.Host, errors.Unwrap(err))
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<10))
	reply := terminal.Line(strings.TrimSpace(response.Status + " " + string(body)))
	switch {
	case err != nil:
		return err
	case response.StatusCode == http.StatusUnauthorized:
		return errors.New("the server refused the signature (401); `hookonce rejections` says why")
	case response.StatusCode >= http.StatusMultipleChoices:
		return errors.New("the server answered " + reply)
	case response.Header.Get("Idempotent-Replayed") == "true":
		reply += " (a repeat, so it is not delivered again)"
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), reply)
	return err
}
