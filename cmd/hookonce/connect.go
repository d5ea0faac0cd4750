package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/web/client"
)

const defaultConfigFile = "hookonce.yaml"

// configFlag is the -c of a command that can do without a file.
type configFlag struct{ named string }

func (f *configFlag) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.named, "config", "c", "", "the server's config `FILE` (default "+defaultConfigFile+", if there is one)")
}

// path is empty if no file was named and the usual one is not there.
func (f *configFlag) path() string {
	if _, err := os.Stat(defaultConfigFile); f.named == "" && errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	return cmp.Or(f.named, defaultConfigFile)
}

// load reads the addresses, token and storage, and needs no other secret.
func (f *configFlag) load() (*configs.Config, error) { return f.loadWith(configs.LoadAdmin) }

func (f *configFlag) loadWith(load func(path string) (*configs.Config, error)) (*configs.Config, error) {
	if path := f.path(); path != "" {
		return load(path)
	}
	return configs.Default(), nil
}

// adminURLOverride is HOOKONCE_ADMIN_URL, unless a file was named.
func (f *configFlag) adminURLOverride() string {
	if f.named != "" {
		return ""
	}
	return strings.TrimSpace(os.Getenv("HOOKONCE_ADMIN_URL"))
}

// connect finds the server. A file that was named counts first, then the
// environment, then the usual file, then the defaults.
func (f *configFlag) connect() (*client.Client, error) {
	address, token := f.adminURLOverride(), strings.TrimSpace(os.Getenv("HOOKONCE_ADMIN_TOKEN"))
	if address != "" && token == "" && !isLocal(address) {
		// The token of the server here must not be sent to another.
		return nil, errors.New("HOOKONCE_ADMIN_URL does not start with http://127.0.0.1 or the like, so set HOOKONCE_ADMIN_TOKEN too")
	}
	if address == "" || token == "" {
		config, err := f.load()
		if err != nil {
			return nil, err
		}
		address = cmp.Or(address, config.AdminURL())
		if token == "" || f.named != "" && config.Admin.Token != "" {
			if token, err = configuredToken(config); err != nil {
				return nil, err
			}
		}
	}
	server, err := client.New(address, token)
	if err != nil {
		return nil, fmt.Errorf("HOOKONCE_ADMIN_URL %w", err)
	}
	return server, nil
}

func isLocal(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, _ := netip.ParseAddr(parsed.Hostname()) // a name is no loopback address
	return ip.IsLoopback() || parsed.Hostname() == "localhost"
}

const findHint = "Start one with `hookonce serve`, or say where it is with -c FILE, or with HOOKONCE_ADMIN_URL and HOOKONCE_ADMIN_TOKEN."

func configuredToken(config *configs.Config) (string, error) {
	if config.Admin.Token != "" {
		return string(config.Admin.Token), nil
	}
	kept, err := os.ReadFile(config.TokenPath())
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("no server has run here: there is no admin token in %s\n%s", config.TokenPath(), findHint)
	}
	if err != nil {
		return "", fmt.Errorf("cannot read the admin token (%w); run this as the server's user, or set HOOKONCE_ADMIN_TOKEN", err)
	}
	return strings.TrimSpace(string(kept)), nil
}

// explainAccess adds what to do about a server that is not there or says no.
func explainAccess(err error) error {
	if errors.Is(err, client.ErrUnreachable) {
		return fmt.Errorf("%w\n%s", err, findHint)
	}
	if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status == http.StatusUnauthorized {
		return errors.New("the server refused the admin token; name its config with -c FILE, or set HOOKONCE_ADMIN_TOKEN")
	}
	return err
}

// listenerClient calls the webhook listener. At the address that the settings
// give for this machine it checks no certificate, which is for the public name.
func listenerClient(own bool, timeout time.Duration) *http.Client {
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment}
	if own {
		transport = &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &http.Client{Transport: transport, Timeout: timeout, CheckRedirect: stay}
}
