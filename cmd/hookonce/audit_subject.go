package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver/provider"
)

// auditSubject is the flags that say which target is audited, and how it is spoken to.
type auditSubject struct {
	config, source              string
	provider, secret, keyHeader string
	headers                     []string
}

func (s *auditSubject) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVarP(&s.config, "config", "c", defaultConfigFile, "config `file` that has the TARGET")
	flags.StringVar(&s.source, "source", "", "`name` of the TARGET's source to send as (default: its first)")
	flags.StringVar(&s.secret, "secret", "", "whsec_ `secret` to sign with as Standard Webhooks; for a URL, HOOKONCE_SECRET will do")
	flags.StringVar(&s.provider, "provider", "", "for a URL, `name` of the provider whose signature to make instead, such as stripe")
	flags.StringArrayVar(&s.headers, "header", nil, "`\"Name: value\"` to add to each request; may be repeated")
	flags.StringVar(&s.keyHeader, "key-header", "", "`name` of the header that carries the key (default Idempotency-Key)")
}

func (s *auditSubject) resolve(command *cobra.Command, subject string) (*configs.Target, *configs.Source, error) {
	find, misplaced := s.fromConfig, "provider"
	if strings.ContainsAny(subject, ":/.") { // no name has these
		find, misplaced = s.fromURL, "source"
	}
	if command.Flags().Changed(misplaced) {
		return nil, nil, errors.New("--provider goes with a URL, and --source with the name of a target")
	}
	target, source, err := find(subject)
	if err != nil {
		return nil, nil, err
	}
	return target, source, s.adjust(target)
}

func (s *auditSubject) fromConfig(name string) (*configs.Target, *configs.Source, error) {
	config, err := configs.Load(s.config)
	if err != nil {
		return nil, nil, err
	}
	target := config.Targets[name]
	if target == nil {
		return nil, nil, fmt.Errorf("%s has no target %q; give a URL or one of [%s]", s.config, name, strings.Join(config.TargetNames(), ", "))
	}
	source := cmp.Or(s.source, target.Sources[0])
	if !slices.Contains(target.Sources, source) {
		return nil, nil, fmt.Errorf("--source %q is not one of %s's, which are [%s]", source, name, strings.Join(target.Sources, ", "))
	}
	return target, config.Sources[source], signWith(target, s.secret)
}

// fromURL makes the target that `serve --to URL` would. Without --provider, its
// source signs nothing and has its event IDs at "id".
func (s *auditSubject) fromURL(url string) (*configs.Target, *configs.Source, error) {
	target, err := configs.NewTarget(url, "the target")
	if err != nil {
		return nil, nil, err
	}
	secret := cmp.Or(s.secret, os.Getenv("HOOKONCE_SECRET"))
	if s.provider != "" {
		source, err := configs.NewSource(s.provider, secret, "--secret")
		return target, source, err
	}
	unsigned, err := provider.New(provider.Settings{Provider: "none", ID: []string{"json:id"}})
	return target, &configs.Source{Name: "audit", Provider: unsigned}, errors.Join(err, signWith(target, secret))
}

func signWith(target *configs.Target, secret string) (err error) {
	if secret == "" {
		return nil
	}
	if target.Signer, err = provider.NewSigner([]string{secret}); err != nil {
		return errors.New("--secret is not whsec_ followed by base64; for a provider's own secret, add --provider")
	}
	return nil
}

// adjust applies the flags for headers. It does not quote them, as they may hold tokens.
func (s *auditSubject) adjust(target *configs.Target) error {
	if target.KeyHeader = http.CanonicalHeaderKey(cmp.Or(s.keyHeader, target.KeyHeader)); !httpguts.ValidHeaderFieldName(target.KeyHeader) {
		return errors.New("--key-header must be the name of a header, such as X-Idempotency-Key")
	}
	for _, header := range s.headers {
		name, value, _ := strings.Cut(header, ":")
		name, value = strings.TrimSpace(name), strings.TrimSpace(value)
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) || value == "" {
			return errors.New(`--header must be a name and a value, as in "X-Api-Key: 1234"`)
		}
		target.Headers.Set(name, value)
	}
	return nil
}
