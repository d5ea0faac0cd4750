package provider

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"
)

// signature is the scheme behind nearly every preset and behind provider hmac.
// Left at its defaults it is the HMAC-SHA256 of the body, in hex.
type signature struct {
	in        field
	prefix    string // stands before each signature
	separator string // stands between signatures, where there can be several
	sendsOne  bool   // several are accepted, but only one is made
	encoding  encoding
	readKey   keyReader
	signed    string // a template; the default is {body}

	stampIn     field  // where the timestamp is...
	stampPrefix string // ...or what marks it among the signatures
	stampFormat stampFormat

	when func(*Request) bool // limits the scheme to some requests
	// messages replaces signed where a template falls short. It lists every message that the
	// sender may have signed, the usual one first.
	messages func(signing) []message

	template  template
	tolerance time.Duration
	keys      []secretKey
}

type secretKey struct {
	key
	secret string
}

func (s *signature) configure(settings Settings) (err error) {
	s.tolerance = settings.Tolerance
	s.encoding = cmp.Or(s.encoding, asHex)
	if s.readKey == nil {
		s.readKey = textKey(sha256.New)
	}
	s.template, err = parseTemplate(cmp.Or(s.signed, "{body}"), settings)
	return err
}

func (s *signature) addSecret(secret string) error {
	keys, err := s.readKey(secret)
	for _, k := range keys {
		s.keys = append(s.keys, secretKey{k, secret})
	}
	return err
}

func (s *signature) carrier() field          { return s.in }
func (s *signature) timed() bool             { return s.stampPrefix != "" || s.stampIn != field{} }
func (s *signature) applies(r *Request) bool { return s.when == nil || s.when(r) }

func (s *signature) messagesOf(in signing) []message {
	if s.messages != nil {
		return s.messages(in)
	}
	return []message{s.template.fill(in)}
}

// claim is what a request presents.
type claim struct {
	signatures [][]byte
	stamp      string
}

// claimOf reads r's signatures and timestamp, skipping entries of other versions.
func (s *signature) claimOf(r *Request) (claim, *Refusal) {
	value := s.in.read(r)
	if value == "" {
		return claim{}, missing(s.in)
	}
	entries := slices.Values([]string{value})
	if s.separator != "" {
		if s.in.place == inHeader {
			value = strings.Join(r.Header[s.in.name], s.separator)
		}
		entries = strings.SplitSeq(value, s.separator)
	}
	c := claim{stamp: s.stampIn.read(r)}
	for entry := range entries {
		entry = strings.TrimSpace(entry)
		if stamp, ok := strings.CutPrefix(entry, s.stampPrefix); ok && s.stampPrefix != "" {
			c.stamp = stamp
		} else if text, ok := strings.CutPrefix(entry, s.prefix); ok {
			if raw, err := s.encoding.decode(text); err == nil && len(raw) > 0 {
				c.signatures = append(c.signatures, raw)
			}
		}
	}
	switch {
	case len(c.signatures) == 0:
		return c, &Refusal{Malformed, fmt.Sprintf("%s holds no signature of the form %s<%s>", s.in, s.prefix, s.encoding)}
	case c.stamp == "" && s.stampPrefix != "":
		return c, &Refusal{Malformed, fmt.Sprintf("%s holds no timestamp of the form %s<time>", s.in, s.stampPrefix)}
	case c.stamp == "" && s.timed():
		return c, missing(s.stampIn)
	}
	return c, nil
}

// matches costs one pass over the body for each key, however many signatures are claimed.
func (s *signature) matches(r *Request, body []byte, c claim) bool {
	for _, k := range s.keys {
		for _, m := range s.messagesOf(signing{r, body, c.stamp, k.secret}) {
			if k.signed(m, c.signatures) {
				return true
			}
		}
	}
	return false
}

// verify looks at the clock last, so that Stale always describes an authentic request.
func (s *signature) verify(r *Request, now time.Time) *Refusal {
	if len(s.keys) == 0 || !s.applies(r) {
		return inapplicable()
	}
	c, refusal := s.claimOf(r)
	if refusal != nil {
		return refusal
	}
	if !s.matches(r, r.Body, c) && (r.Content == nil || !s.matches(r, r.Content, c)) {
		return &Refusal{Mismatch, "the signature in " + s.in.String() + " does not match"}
	}
	if refusal := checkUnambiguous(r, s.template.fields); refusal != nil || !s.timed() {
		return refusal
	}
	return checkAge(c.stamp, now, s.tolerance)
}

// checkUnambiguous guards schemes that sign some fields of a body and not its bytes.
func checkUnambiguous(r *Request, signed []field) *Refusal {
	if slices.ContainsFunc(signed, func(f field) bool { return f.place == inJSON }) && !json.Valid(enclosedJSON(r.Text())) {
		return &Refusal{Malformed, "the body is not valid JSON"}
	}
	for _, f := range signed {
		if f.ambiguous(r) {
			return &Refusal{Malformed, f.String() + " is signed, but is repeated or is not a plain value"}
		}
	}
	return nil
}

func (s *signature) sign(r *Request, now time.Time) error {
	if len(s.keys) == 0 || !s.applies(r) {
		return errInapplicable
	}
	stamp := s.stampFormat.format(now)
	if err := s.stampIn.write(r, stamp); err != nil {
		return err
	}
	return s.write(r, r.Text(), stamp)
}

// write signs with each key where the scheme carries several, and else with the first that can.
func (s *signature) write(r *Request, body []byte, stamp string) error {
	var entries []string
	failure := errInapplicable
	for _, k := range s.keys {
		messages := s.messagesOf(signing{r, body, stamp, k.secret})
		if len(messages) == 0 {
			break
		}
		raw, err := k.sign(messages[0])
		if err != nil {
			failure = err
			continue
		}
		entries = append(entries, s.prefix+s.encoding.encode(raw))
		if s.separator == "" || s.sendsOne {
			break
		}
	}
	if len(entries) == 0 {
		return failure
	}
	if s.stampPrefix != "" {
		entries = slices.Insert(entries, 0, s.stampPrefix+stamp)
	}
	return s.in.write(r, strings.Join(entries, s.separator))
}

func (s *signature) resign(r *Request, now time.Time) {
	if len(s.keys) == 0 || s.in.inBody() || !s.applies(r) {
		return
	}
	switch s.keys[0].key.(type) {
	case ed25519Key, ecdsaKey:
		return
	}
	c, refusal := s.claimOf(r)
	if refusal != nil {
		return
	}
	// A compressed body is signed in the form in which its sender signed it.
	body := r.Body
	if (r.Content != nil || r.Compressed()) && !s.matches(r, body, c) {
		_ = r.Inflate(math.MaxInt64) // it was held to the source's limit when it arrived
		body = r.Text()
	}
	stamp := c.stamp
	if s.timed() && !s.stampIn.inBody() {
		_, format, _ := parseStamp(c.stamp)
		stamp = format.format(now)
		_ = s.stampIn.write(r, stamp) // setting a header cannot fail
	}
	_ = s.write(r, body, stamp) // nor can a shared secret
}

func (s *signature) unsign(h http.Header) {
	for _, f := range [...]field{s.in, s.stampIn} {
		if f.place == inHeader {
			delete(h, f.name)
		}
	}
}
