package provider

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"
	"time"
)

// standardSchemes are Standard Webhooks' v1 and v1a under one set of headers: Webhook or Svix.
func standardSchemes(set string) []scheme {
	return []scheme{standardSignature(set, "v1,", standardSecret), standardSignature(set, "v1a,", standardKeyPair)}
}

func standardSignature(set, version string, readKey keyReader) *signature {
	id := header(set + "-Id")
	return &signature{
		in: header(set + "-Signature"), prefix: version, separator: " ", encoding: asBase64, readKey: readKey,
		stampIn: header(set + "-Timestamp"), signed: "{header:" + id.name + "}.{timestamp}.{body}",
		// Webhook-Id is the identity wherever it is present, so it must be the ID that is signed.
		when: func(r *Request) bool {
			identity := r.Header.Get("Webhook-Id")
			return identity == "" || identity == id.read(r)
		},
	}
}

// standardSecret decodes a whsec_ secret. Without that prefix some senders decode the text and
// others use it as it stands, so it gives both keys.
func standardSecret(secret string) ([]key, error) {
	trimmed := strings.TrimSpace(secret)
	if strings.HasPrefix(trimmed, "whpk_") || strings.HasPrefix(trimmed, "whsk_") {
		return nil, errors.New("is not a whole Ed25519 key; whpk_ is followed by 32 bytes in base64")
	}
	text, prefixed := strings.CutPrefix(trimmed, "whsec_")
	var keys []key
	if raw, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "=")); err == nil && len(raw) > 0 {
		keys = append(keys, newHMACKey(sha256.New, raw))
	}
	if !prefixed {
		keys = append(keys, newHMACKey(sha256.New, []byte(secret)))
	}
	if len(keys) == 0 {
		return nil, errors.New("is not whsec_ followed by base64; copy the whole signing secret")
	}
	return keys, nil
}

// prefixedSecret is standardSecret for the whsec_ form alone.
func prefixedSecret(secret string) ([]key, error) {
	keys, err := standardSecret(secret)
	if err != nil || !strings.HasPrefix(strings.TrimSpace(secret), "whsec_") {
		return nil, errors.New("is not whsec_ followed by base64; make one with: echo whsec_$(openssl rand -base64 32)")
	}
	return keys, nil
}

func standardKeyPair(secret string) ([]key, error) {
	kind, text, _ := strings.Cut(strings.TrimSpace(secret), "_")
	raw, err := decodeBase64(text)
	switch {
	case err == nil && kind == "whpk" && len(raw) == ed25519.PublicKeySize:
		return []key{ed25519Key{public: raw}}, nil
	case err == nil && kind == "whsk" && (len(raw) == ed25519.SeedSize || len(raw) == ed25519.PrivateKeySize):
		return []key{ed25519FromSeed(raw)}, nil
	default:
		return nil, errors.New("is not a whpk_ or whsk_ key")
	}
}

// Signer signs outbound requests as Standard Webhooks. It is safe for concurrent use.
type Signer struct{ scheme *signature }

// NewSigner returns a Signer that signs with each secret. Its errors are *SettingError.
func NewSigner(secrets []string) (*Signer, error) {
	s := standardSignature("Webhook", "v1,", prefixedSecret)
	if err := join(s.configure(Settings{}), addSecrets([]scheme{s}, secrets, "whsec_ followed by base64")); err != nil {
		return nil, err
	}
	return &Signer{s}, nil
}

// Sign sets webhook-id, webhook-timestamp and webhook-signature.
func (s *Signer) Sign(h http.Header, id string, now time.Time, body []byte) {
	h.Set("Webhook-Id", id)
	_ = s.scheme.sign(&Request{Header: h, Body: body}, now) // an HMAC in a header cannot fail
}
