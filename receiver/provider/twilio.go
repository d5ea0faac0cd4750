package provider

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
)

// twilioScheme signs the URL and a form's fields. Any other body is covered by its hash,
// which is part of the URL.
type twilioScheme struct{ *signature }

func twilioBodyHash() field { return query("bodySHA256") }

func (t twilioScheme) sign(r *Request, now time.Time) error {
	if !r.isForm() {
		if err := twilioBodyHash().write(r, hashHex(r.Text())); err != nil {
			return err
		}
	}
	return t.signature.sign(r, now)
}

func twilioMessages(in signing) []message {
	var fields []byte
	if hash := twilioBodyHash().read(in.Request); hash != "" {
		if hash != hashHex(in.body) {
			return nil
		}
	} else if len(in.body) > 0 {
		if !in.isForm() {
			return nil
		}
		values, err := url.ParseQuery(string(in.body))
		if err != nil {
			return nil
		}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			slices.Sort(values[name])
			for _, value := range slices.Compact(values[name]) {
				fields = append(append(fields, name...), value...)
			}
		}
	}
	var messages []message
	for _, address := range portVariants(in.URL) {
		for _, q := range slices.Compact([]string{in.Query, reencoded(in.Query)}) {
			messages = append(messages, message{[]byte((&Request{URL: address, Query: q}).fullURL()), fields})
		}
	}
	return messages
}

// portVariants is a URL as given, then with its port removed or spelled out: Twilio signs either.
func portVariants(address string) []string {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return []string{address}
	}
	host := strings.TrimSuffix(u.Host, ":"+u.Port())
	switch {
	case u.Port() != "":
	case u.Scheme == "https":
		host += ":443"
	default:
		host += ":80"
	}
	return []string{address, strings.Replace(address, u.Host, host, 1)}
}

// reencoded is a query escaped as JavaScript would, which is how Twilio sometimes signs it.
func reencoded(raw string) string {
	if raw == "" {
		return ""
	}
	pairs := strings.Split(raw, "&")
	for i, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		pairs[i] = url.QueryEscape(cmp.Or(unescape(name), name)) + "=" + url.QueryEscape(cmp.Or(unescape(value), value))
	}
	return strings.NewReplacer("+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").Replace(strings.Join(pairs, "&"))
}

// twilioDigest covers the whole request, since every callback about a message or call has the
// same SID. Twilio's retry token, when it is there, keeps equal callbacks apart.
func twilioDigest(r *Request) string {
	return hashHex([]byte(r.Header.Get("I-Twilio-Idempotency-Token") + "\n" + r.Query + "\n" + hashHex(r.Text())))
}
