package provider

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
)

// maxExperimentSize is the largest body that Diagnose verifies again under each of its guesses.
const maxExperimentSize = 1 << 20

// Diagnose tells the operator the likely cause of a refusal and what to do about it. It verifies
// the request many times over, so it belongs off the hot path, and before Conceal. others maps
// the other sources' names to their providers. The text never holds a secret.
func (p *Provider) Diagnose(r *Request, now time.Time, others map[string]*Provider) string {
	refusal := p.refusal(r, now)
	if refusal == nil {
		return "The request is authentic under the present settings."
	}
	if refusal.Cause == Stale {
		return "The signature is right, but " + refusal.Detail + ". Check both clocks, or raise this source's tolerance if the sender is slow."
	}
	if len(r.Body)+len(r.Content) <= maxExperimentSize {
		cause := cmp.Or(p.blameSpace(r, now), p.blameURL(r, now), blameSource(r, now, others), p.blameFormat(r, now))
		if cause == "" && refusal.Cause != Mismatch {
			cause = p.blameProvider(r)
		}
		if cause != "" {
			return cause
		}
	}
	detail := strings.ToUpper(refusal.Detail[:1]) + refusal.Detail[1:]
	switch refusal.Cause {
	case Missing:
		return detail + ". Check that the sender has a secret set, and that no proxy strips what it sends."
	case Malformed:
		return detail + ". Check that this source's provider and settings are the sender's."
	default:
		suspect := "the secret is probably wrong"
		if p.signsURL {
			suspect = "the secret or the public URL is probably wrong"
		}
		return fmt.Sprintf("%s, so %s. The secret is %s.", detail, suspect, p.secretHint)
	}
}

// proven reports whether a verdict shows the signature to be right, whatever the clock says.
func proven(refusal *Refusal) bool { return refusal == nil || refusal.Cause == Stale }

// passesWith reports whether r would be proven if the source had these secrets.
func (p *Provider) passesWith(secrets []string, r *Request, now time.Time) bool {
	settings := p.settings
	settings.Secrets = secrets
	trial, err := New(settings)
	return err == nil && proven(trial.refusal(r, now))
}

func (p *Provider) blameSpace(r *Request, now time.Time) string {
	var trimmed, padded []string
	for _, secret := range p.settings.Secrets {
		bare := strings.TrimSpace(strings.TrimPrefix(secret, "\ufeff"))
		trimmed = append(trimmed, bare)
		padded = append(padded, bare+"\n", bare+"\r\n", bare+" ", " "+bare)
	}
	switch {
	case p.passesWith(trimmed, r, now):
		return "The secret in the configuration has white space around it, and is right without. Remove the white space."
	case p.passesWith(padded, r, now):
		return "The sender's copy of the secret has white space around it, and is otherwise the same. Enter it again there without."
	}
	return ""
}

func blameSource(r *Request, now time.Time, others map[string]*Provider) string {
	for _, name := range slices.Sorted(maps.Keys(others)) {
		if other := others[name]; len(other.schemes) > 0 && proven(other.refusal(r, now)) {
			return fmt.Sprintf("The request was made with the secret of source %s. Point the sender at /hooks/%s, or check whether the two secrets are swapped.", name, name)
		}
	}
	return ""
}

func (p *Provider) blameURL(r *Request, now time.Time) string {
	if !p.signsURL {
		return ""
	}
	trial := *r
	for _, trial.URL = range likelyURLs(r) {
		if proven(p.refusal(&trial, now)) {
			return fmt.Sprintf("The secret is right, but the request was signed for the URL %s, not %s. Correct public_url, or set this source's signed_url.", trial.URL, r.URL)
		}
	}
	return ""
}

// likelyURLs are the addresses that the configured URL and a proxy's headers suggest.
func likelyURLs(r *Request) []string {
	configured, err := url.Parse(r.URL)
	if err != nil {
		return nil
	}
	nearest := func(name string) string {
		value, _, _ := strings.Cut(r.Header.Get(name), ",")
		return strings.TrimSpace(value)
	}
	host := cmp.Or(nearest("X-Forwarded-Host"), nearest("Host"))
	hosts := []string{host, nearest("Host"), configured.Host}
	if port := nearest("X-Forwarded-Port"); port != "" {
		hosts = append(hosts, host+":"+port)
	}
	own := strings.TrimSuffix(configured.EscapedPath(), "/")
	forwarded, _, _ := strings.Cut(nearest("X-Forwarded-Uri"), "?")
	paths := []string{own, own + "/", strings.TrimSuffix(nearest("X-Forwarded-Prefix"), "/") + own, cmp.Or(forwarded, own)}

	var urls []string
	for _, scheme := range []string{"https://", "http://"} {
		for _, host := range hosts {
			for _, path := range paths {
				if address := scheme + host + path; host != "" && !slices.Contains(urls, address) {
					urls = append(urls, address)
				}
			}
		}
	}
	return urls
}

// blameFormat tries the other encodings and, for provider hmac, the other prefixes and algorithms.
func (p *Provider) blameFormat(r *Request, now time.Time) string {
	for _, s := range p.schemes {
		sig, ok := s.(*signature)
		if !ok {
			continue
		}
		for _, e := range []encoding{asHex, asBase64, asBase64URL} {
			trial := *sig
			if trial.encoding = e; proven(trial.verify(r, now)) {
				advice := "The sender is not using this provider's format; describe its own with provider hmac."
				if p.settings.HMAC != nil {
					advice = fmt.Sprintf("Set hmac.encoding to %s.", e)
				}
				return fmt.Sprintf("The secret is right, but the signature is in %s where %s was expected. %s", e, sig.encoding, advice)
			}
		}
	}
	if p.settings.HMAC == nil {
		return ""
	}
	settings, h := p.settings, *p.settings.HMAC
	settings.HMAC = &h
	for _, h.Algorithm = range []string{"sha256", "sha1", "sha384", "sha512"} {
		for _, h.Prefix = range []string{p.settings.HMAC.Prefix, "", h.Algorithm + "=", "v1="} {
			for _, e := range []encoding{asHex, asBase64} {
				h.Encoding = string(e)
				if trial, err := New(settings); err == nil && proven(trial.refusal(r, now)) {
					return fmt.Sprintf("The secret is right, but the signature has another format. Under hmac, set algorithm: %s, encoding: %s and prefix: %q.", h.Algorithm, e, h.Prefix)
				}
			}
		}
	}
	return ""
}

// blameProvider names the presets that r resembles more than it does this one.
func (p *Provider) blameProvider(r *Request) string {
	best := p.resemblance(r)
	var names []string
	for _, other := range namedPresets() {
		if score := other.resemblance(r); score > best {
			best, names = score, []string{other.name}
		} else if score == best && len(names) > 0 {
			names = append(names, other.name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("The request looks like one from %s, not %s. Change this source's provider, or point the sender at another source.", strings.Join(names, " or "), p.name)
}

// resemblance is 0 unless r carries the preset's signature, and grows with its other headers.
func (p *preset) resemblance(r *Request) int {
	if !slices.ContainsFunc(p.schemes, func(s scheme) bool { return s.carrier().present(r) }) {
		return 0
	}
	score := 1
	for name := range p.sample.headers {
		if header(name).present(r) {
			score++
		}
	}
	return score
}
