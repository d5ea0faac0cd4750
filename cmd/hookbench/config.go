package main

import (
	"fmt"
	"os"

	"go.yaml.in/yaml/v3"

	"github.com/hookonce/hookonce/receiver/provider"
)

// config is the part of hookonce's settings that hookbench sets. Each Other holds what the
// user lays over it.
type config struct {
	Listen string
	Admin  struct {
		Listen, Token string
		Other         map[string]yaml.Node `yaml:",inline"`
	}
	Storage struct {
		Path     string
		Postgres string               `yaml:",omitempty"`
		MinFree  string               `yaml:"min_free,omitempty"`
		Other    map[string]yaml.Node `yaml:",inline"`
	}
	Sources map[string]sourceConfig
	Targets map[string]*targetConfig
	Other   map[string]yaml.Node `yaml:",inline"`
}

type sourceConfig struct {
	Provider  string
	Secret    []string
	SignedURL string   `yaml:"signed_url,omitempty"`
	ID        []string `yaml:",omitempty"`
	Type      string   `yaml:",omitempty"`
}

func (s sourceConfig) provider() (*provider.Provider, error) {
	return provider.New(provider.Settings{Provider: s.Provider, Secrets: s.Secret, ID: s.ID})
}

type targetConfig struct {
	URL         string
	Sources     []string
	Types       []string `yaml:",omitempty"`
	When        string   `yaml:",omitempty"`
	OrderBy     string   `yaml:"order_by,omitempty"`
	Concurrency int
	Headers     map[string]string    `yaml:",omitempty"`
	Retry       retryConfig          `yaml:",omitempty"`
	Other       map[string]yaml.Node `yaml:",inline"`
}

type retryConfig struct {
	Min, Max, For string `yaml:",omitempty"`
}

// targetConcurrency is the one setting that is not hookonce's default. The baseline uses it too.
const targetConcurrency = 64

// newConfig routes each event type to one target for each sink.
func (r *rig) newConfig(retry retryConfig) (*config, error) {
	c := &config{
		Sources: map[string]sourceConfig{r.traffic.source: r.traffic.config},
		Targets: map[string]*targetConfig{},
	}
	c.Admin.Token = r.token
	c.Storage.Path, c.Storage.Postgres = r.store(), r.postgres
	for route := range r.routes {
		for i, s := range r.sinks {
			t := &targetConfig{URL: s.url(), Sources: []string{r.traffic.source}, Concurrency: targetConcurrency, Retry: retry}
			if r.routes > 1 {
				t.Types = []string{eventType(route)}
			}
			if r.filter {
				t.When = "body.livemode && body.data.object.amount > 0"
			}
			if r.ordered {
				t.OrderBy = "body.data.object.customer"
			}
			if err := yaml.Unmarshal([]byte(r.targetConfig), t); err != nil {
				return nil, fmt.Errorf("--target-config: %w", err)
			}
			c.Targets[fmt.Sprintf("sink-%d-%d", route, i)] = t
		}
	}
	if err := yaml.Unmarshal([]byte(r.config), c); err != nil {
		return nil, fmt.Errorf("--config: %w", err)
	}
	return c, nil
}

// writeConfigs replaces each server's file in one step, so that none is read half written.
func (r *rig) writeConfigs() error {
	for _, s := range r.servers {
		r.settings.Listen, r.settings.Admin.Listen = s.address, s.adminAddress
		text, err := yaml.Marshal(r.settings)
		if err != nil {
			return err
		}
		draft := s.configPath + ".new"
		if err := os.WriteFile(draft, text, 0o600); err != nil {
			return err
		}
		if err := os.Rename(draft, s.configPath); err != nil {
			return err
		}
	}
	return nil
}
