package provider

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"time"
)

// digestHeader holds, in a stored refused request, a salted digest of each credential it presented.
const digestHeader = "Hookonce-Credential-Digest"

// secretTexts lists the forms in which a source's secrets could appear in a request.
func secretTexts(provider string, s Settings) []string {
	texts := []string{s.VerifyToken, s.Salt}
	for _, secret := range s.Secrets {
		secret = withoutBearer(secret)
		texts = append(texts, secret)
		if _, password, ok := strings.Cut(secret, ":"); ok && provider == "basic" {
			texts = append(texts, password, base64.StdEncoding.EncodeToString([]byte(secret)))
		}
	}
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

// Redact removes credentials in place, before a request is stored: Authorization,
// Proxy-Authorization, Cookie, and any header or query parameter that carries one of the
// source's secrets. The rest of the query stays byte for byte.
func (p *Provider) Redact(r *Request) {
	for name, values := range r.Header {
		if isCredentialHeader(name) || p.takesCredentialIn(field{inHeader, name}) || slices.ContainsFunc(values, p.carriesSecret) {
			delete(r.Header, name)
		}
	}
	if r.Query == "" {
		return
	}
	r.Query = withoutPairs(r.Query, func(name, value string) bool {
		// Senders often leave the + and = of a token unescaped, or give it no name.
		pair, _ := url.PathUnescape(name + "=" + value)
		return p.takesCredentialIn(query(unescape(name))) || slices.ContainsFunc([]string{name, value, unescape(value), pair}, p.carriesSecret)
	})
}

// isCredentialHeader includes providers' own, as their requests can reach the wrong source.
func isCredentialHeader(name string) bool {
	switch name {
	case "Authorization", "Proxy-Authorization", "Cookie", gitlabToken, telegramToken, digestHeader:
		return true
	default:
		return false
	}
}

func (p *Provider) takesCredentialIn(f field) bool {
	return slices.ContainsFunc(p.schemes, func(s scheme) bool {
		c, ok := s.(*credential)
		return ok && c.in == f
	})
}

// shortSecret is the length below which a secret, such as "test", turns up in other text by chance.
const shortSecret = 12

func (p *Provider) carriesSecret(value string) bool {
	for _, secret := range p.secrets {
		if !strings.Contains(value, secret) {
			continue
		}
		if len(secret) >= shortSecret || value == secret {
			return true
		}
		for word := range strings.FieldsFuncSeq(value, func(c rune) bool { return strings.ContainsRune(` ,;:=&"`, c) }) {
			if word == secret {
				return true
			}
		}
	}
	return false
}

// Conceal is Redact for a refused request that will be stored; call it once. It replaces a
// presented credential with a digest that only Reverify accepts, and drops any digest that the
// sender supplied.
func (p *Provider) Conceal(r *Request) {
	var digests []string
	for _, s := range p.schemes {
		if c, ok := s.(*credential); ok && c.presented(r) != "" {
			digests = append(digests, credentialDigest(rand.Text(), c.presented(r)))
		}
	}
	p.Redact(r)
	for _, digest := range digests {
		r.Header.Add(digestHeader, digest)
	}
}

func credentialDigest(salt, presented string) string {
	return salt + "." + asHex.encode(newHMACKey(sha256.New, []byte(salt)).sum(message{[]byte(presented)}))
}

// Reverify is Verify for a request that went through Conceal, as of the time it arrived.
func (p *Provider) Reverify(r *Request, arrived time.Time) error {
	digest := r.Header.Get(digestHeader)
	err := p.Verify(r, arrived)
	if err == nil || digest == "" {
		return err
	}
	salt, _, _ := strings.Cut(digest, ".")
	for _, s := range p.schemes {
		c, ok := s.(*credential)
		if !ok {
			continue
		}
		for _, secret := range c.secrets {
			if hmac.Equal([]byte(digest), []byte(credentialDigest(salt, secret))) {
				return nil
			}
		}
		err = c.mismatch()
	}
	return err
}
