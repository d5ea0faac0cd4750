package provider

import (
	"crypto/hmac"
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// hubspotMessages decodes the few escapes in the URL that HubSpot decodes before it signs.
// Its Node library leaves them as they are, so that form is accepted too.
func hubspotMessages(in signing) []message {
	urls := []string{in.fullURL()}
	if strings.Contains(urls[0], "%") {
		decoder := strings.NewReplacer("%3A", ":", "%2F", "/", "%3F", "?", "%40", "@", "%21", "!", "%24", "$",
			"%27", "'", "%28", "(", "%29", ")", "%2A", "*", "%2C", ",", "%3B", ";")
		urls = slices.Compact([]string{decoder.Replace(urls[0]), urls[0]})
	}
	var messages []message
	for _, address := range urls {
		messages = append(messages, message{[]byte(in.Method + address), in.body, []byte(in.stamp)})
	}
	return messages
}

// hubspotLegacy is version 1 or 2 of HubSpot's signature: a plain hash that starts with the secret.
func hubspotLegacy(version, signed string) scheme {
	return &signature{
		in: header("X-HubSpot-Signature"), signed: signed,
		readKey: func(string) ([]key, error) { return []key{plainHash{}}, nil },
		when:    equals(header("X-HubSpot-Signature-Version"), version),
	}
}

type plainHash struct{}

func (plainHash) sign(m message) ([]byte, error) { return m.sum(sha256.New()), nil }

func (plainHash) signed(m message, signatures [][]byte) bool {
	return hmac.Equal(m.sum(sha256.New()), signatures[0])
}

// hubspotItem is an item less attemptNumber, which rises with each retry. Its eventId will not
// do, as HubSpot does not promise that it is unique.
func hubspotItem(item *Request) string {
	var members []byte
	for name, value := range gjson.ParseBytes(item.document()).ForEach {
		if name.Str != "attemptNumber" {
			members = append(members, name.Raw+":"+value.Raw+","...)
		}
	}
	return string(members)
}
