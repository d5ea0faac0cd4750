package provider

import (
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"hash"
	"slices"
	"strings"
)

func standardPresets() []preset {
	standard := func(name, set, otherSet, hint string) preset {
		return preset{
			name: name, secretHint: hint,
			schemes:   slices.Concat(standardSchemes(set), standardSchemes(otherSet)),
			id:        either{header("Webhook-Id"), header("Svix-Id")},
			eventType: either{path("type"), path("event_type")},
			sample:    sample{headers{set + "-Id": "{id}"}, `{"type":"example.created","timestamp":"{time}","data":{"id":"{id}"}}`},
		}
	}
	return []preset{
		standard("standard-webhooks", "Webhook", "Svix", "the endpoint's signing secret (whsec_...) or public key (whpk_...)"),
		standard("openai", "Webhook", "Svix", "the signing secret (whsec_...) shown when the webhook is created in the project's settings"),
		standard("svix", "Svix", "Webhook", "the signing secret (whsec_...) or public key (whpk_...) on the endpoint's page"),
		standard("clerk", "Svix", "Webhook", "the signing secret (whsec_...) on the endpoint's page under Webhooks"),
		standard("resend", "Svix", "Webhook", "the signing secret (whsec_...) on the webhook's page"),
	}
}

func genericPresets() []preset {
	example := sample{body: `{"message":"hello","nonce":"{id}","sent_at":"{time}"}`}
	return []preset{
		{name: "hmac", secretHint: "the key that the sender signs with", needs: []string{"hmac", "id"}, build: buildHMAC, sample: example},
		{name: "token", secretHint: "the token that the sender presents", needs: []string{"token", "id"}, build: buildToken, sample: example},
		{
			name: "basic", secretHint: "the sender's user:password", needs: []string{"id"},
			schemes: []scheme{&credential{in: header("Authorization"), basic: true}},
			sample:  example,
		},
		{name: "none", needs: []string{"id"}, sample: example},
		{
			name: "idempotency-key", secretHint: "a random token of your own, which callers send as Authorization: Bearer",
			schemes: []scheme{&credential{in: header("Authorization")}},
			id:      either{header("Idempotency-Key"), header("X-Idempotency-Key")}, strict: true,
			sample: sample{headers{"Idempotency-Key": "{id}"}, example.body},
		},
	}
}

func sha1Key() keyReader { return textKey(sha1.New) }

func buildHMAC(p *preset, s Settings) error {
	if s.HMAC == nil {
		return nil
	}
	h := *s.HMAC
	errs := []error{checkHeaderName("hmac.header", h.Header)}
	sig := &signature{in: header(h.Header), prefix: h.Prefix, signed: cmp.Or(h.Signed, "{body}")}

	algorithms := map[string]func() hash.Hash{"": sha256.New, "sha1": sha1.New, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New}
	algorithm, ok := algorithms[strings.ReplaceAll(strings.ToLower(h.Algorithm), "-", "")]
	if !ok {
		errs = append(errs, wrong("hmac.algorithm", "%q is not an algorithm; use sha1, sha256, sha384 or sha512", h.Algorithm))
	}
	sig.readKey = textKey(algorithm)

	sig.encoding = encoding(strings.ToLower(h.Encoding))
	if !slices.Contains([]encoding{"", asHex, asBase64, asBase64URL}, sig.encoding) {
		errs = append(errs, wrong("hmac.encoding", "%q is not an encoding; use hex, base64 or base64url", h.Encoding))
	}
	if h.TimestampHeader != "" {
		errs = append(errs, checkHeaderName("hmac.timestamp_header", h.TimestampHeader))
		sig.stampIn, sig.signed = header(h.TimestampHeader), cmp.Or(h.Signed, "{timestamp}.{body}")
	}
	p.schemes, p.signsURL = []scheme{sig}, strings.Contains(sig.signed, "{url}")
	return join(append(errs, checkSigned(sig))...)
}

// checkSigned turns down a template that would leave the body or the timestamp open to change.
func checkSigned(s *signature) error {
	has := func(text string) bool { return strings.Contains(s.signed, text) }
	switch {
	case !has("{body}") && !has("{json:") && !has("{form:"):
		return wrong("hmac.signed", "covers no part of the body; include {body}, as in \"{timestamp}.{body}\"")
	case has("{timestamp}") && !s.timed():
		return wrong("hmac.timestamp_header", "is missing; name the header that holds the {timestamp} in hmac.signed")
	case !has("{timestamp}") && s.timed():
		return wrong("hmac.signed", "leaves out {timestamp}, so anyone could change the time; include it or remove timestamp_header")
	}
	return nil
}

func buildToken(p *preset, s Settings) error {
	switch {
	case s.Token == nil:
		return nil
	case (s.Token.Header == "") == (s.Token.Query == ""):
		return wrong("token", "must name either a header or a query parameter, as in token: {header: X-Token}")
	case s.Token.Query != "":
		p.schemes = []scheme{&credential{in: query(s.Token.Query)}}
		return nil
	default:
		p.schemes = []scheme{&credential{in: header(s.Token.Header)}}
		return checkHeaderName("token.header", s.Token.Header)
	}
}

// checkHeaderName does not quote the name, where a whole header with its token may have been pasted.
func checkHeaderName(key, name string) error {
	if !isHeaderName(name) {
		return wrong(key, "must be the name of a header, such as X-Signature")
	}
	return nil
}
