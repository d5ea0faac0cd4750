package configs

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"text/template"

	"github.com/hookonce/hookonce/receiver/provider"
)

//go:embed starter.yaml.tmpl
var starterTemplate string

// Quick returns the settings of `serve --provider P --to URL`: the defaults, one source named after
// the provider, and one target named app.
func Quick(providerName, secret, to string) (*Config, error) {
	info, targetURL, err := parseFlags(providerName, to)
	if err != nil {
		return nil, err
	}
	needs := slices.Clone(info.Needs)
	if info.SignsURL {
		needs = append(needs, "public_url")
	}
	if len(needs) > 0 {
		return nil, fmt.Errorf("--provider %s needs settings that only a file can hold (%s); write one with `hookonce init --provider %[1]s`",
			info.Name, strings.Join(needs, ", "))
	}
	if secret == "" {
		return nil, fmt.Errorf("HOOKONCE_SECRET is unset or empty; set it to %s", info.SecretHint)
	}

	source := defaultSource(info.Name)
	source.Provider, err = provider.New(provider.Settings{Provider: info.Name, Secrets: []string{secret}})
	if err != nil {
		return nil, fmt.Errorf("HOOKONCE_SECRET %s", settingErrors(err)[0].Problem)
	}
	target := defaultTarget("app")
	target.URL, target.Sources = targetURL, []string{source.Name}

	c := Default()
	c.Sources[source.Name], c.Targets[target.Name] = source, target
	return c, nil
}

// Starter returns the commented file that `init` writes. With to empty, it has an example URL.
func Starter(providerName, to string) ([]byte, error) {
	to = cmp.Or(strings.TrimSpace(to), "http://127.0.0.1:3000/webhooks")
	info, _, err := parseFlags(providerName, to)
	if err != nil {
		return nil, err
	}
	starter, err := template.New("starter").Funcs(template.FuncMap{
		"needs": func(key string) bool { return slices.Contains(info.Needs, key) },
	}).Parse(starterTemplate)
	if err != nil {
		return nil, err
	}
	var file bytes.Buffer
	err = starter.Execute(&file, struct {
		provider.Info
		Prefix, To string
	}{info, strings.ToUpper(strings.ReplaceAll(info.Name, "-", "_")), strings.ReplaceAll(to, "${", "$${")})
	return file.Bytes(), err
}

func parseFlags(providerName, to string) (provider.Info, *url.URL, error) {
	name, providerErr := parseProvider(providerName)
	if providerErr != nil {
		providerErr = fmt.Errorf("--provider %q %w", providerName, providerErr)
	}
	targetURL, urlErr := parseURL(to)
	if urlErr != nil {
		urlErr = fmt.Errorf("--to %w", urlErr)
	}
	info, _ := provider.Describe(name)
	return info, targetURL, errors.Join(providerErr, urlErr)
}
