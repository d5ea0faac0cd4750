package configs

import (
	"bytes"
	"cmp"
	_ "embed"
	"errors"
	"fmt"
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
	source, sourceErr := NewSource(providerName, secret, "HOOKONCE_SECRET")
	target, targetErr := NewTarget(to, "--to")
	if err := errors.Join(sourceErr, targetErr); err != nil {
		return nil, err
	}
	target.Sources = []string{source.Name}
	c := Default()
	c.Sources[source.Name], c.Targets[target.Name] = source, target
	return c, nil
}

// NewSource returns a source with the default settings, named after the provider that --provider
// gave. Errors call the secret by secretName.
func NewSource(providerName, secret, secretName string) (*Source, error) {
	info, err := describeProvider(providerName)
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
		return nil, fmt.Errorf("%s is unset or empty; set it to %s", secretName, info.SecretHint)
	}
	source := defaultSource(info.Name)
	source.Provider, err = provider.New(provider.Settings{Provider: info.Name, Secrets: []string{secret}})
	if err != nil {
		return nil, fmt.Errorf("%s %s", secretName, settingErrors(err)[0].Problem)
	}
	return source, nil
}

// NewTarget returns a target named app, with the default settings and no sources. Errors call the
// URL by urlName.
func NewTarget(url, urlName string) (target *Target, err error) {
	target = defaultTarget("app")
	if target.URL, err = parseURL(url); err != nil {
		return nil, fmt.Errorf("%s %w", urlName, err)
	}
	return target, nil
}

// Starter returns the commented file that `init` writes. With to empty, it has an example URL.
func Starter(providerName, to string) ([]byte, error) {
	to = cmp.Or(strings.TrimSpace(to), "http://127.0.0.1:3000/webhooks")
	info, providerErr := describeProvider(providerName)
	_, targetErr := NewTarget(to, "--to")
	if err := errors.Join(providerErr, targetErr); err != nil {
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

func describeProvider(flag string) (provider.Info, error) {
	name, err := parseProvider(flag)
	if err != nil {
		return provider.Info{}, fmt.Errorf("--provider %q %w", flag, err)
	}
	info, _ := provider.Describe(name)
	return info, nil
}
