package provider

import (
	"slices"
	"strings"
	"time"
)

// preset is all that is known about one provider.
type preset struct {
	name       string
	secretHint string   // where the secret is found; "" if there is none
	needs      []string // further settings that it cannot do without

	schemes   []scheme // a request must pass one of these
	legacy    []scheme // sent beside them: renewed and removed with them, but never trusted
	tolerance time.Duration
	signsURL  bool
	// build makes the schemes of a preset that takes them from the settings.
	build func(*preset, Settings) error

	id        selector
	digest    selector      // identifies a request that has no id...
	window    time.Duration // ...for this long
	strict    bool
	eventType selector

	handshake handshake
	reply     Reply // in place of the usual answer
	sample    sample
}

const day = 24 * time.Hour

// presets builds every preset afresh, so that New can configure one in place.
func presets() []preset { return append(namedPresets(), genericPresets()...) }

func namedPresets() []preset {
	return slices.Concat(paymentPresets(), commercePresets(), developerPresets(), messagingPresets(), standardPresets())
}

func findPreset(name string) (preset, bool) {
	for _, p := range presets() {
		if strings.EqualFold(p.name, strings.TrimSpace(name)) {
			return p, true
		}
	}
	return preset{}, false
}

// Names lists the providers in alphabetical order.
func Names() []string {
	var names []string
	for _, p := range presets() {
		names = append(names, p.name)
	}
	slices.Sort(names)
	return names
}

// Info is what a starter configuration has to know about a provider.
type Info struct {
	Name       string
	SecretHint string   // what the secret is and where it is found; "" if the provider takes none
	SignsURL   bool     // the source needs public_url or signed_url
	Needs      []string // further YAML keys that the source must have
}

// Describe looks a provider up by its name, in any letter case.
func Describe(name string) (Info, bool) {
	p, ok := findPreset(name)
	return Info{p.name, p.secretHint, p.signsURL, p.needs}, ok
}
