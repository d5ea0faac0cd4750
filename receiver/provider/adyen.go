package provider

import (
	"bytes"
	"strings"
	"time"

	"github.com/tidwall/sjson"
)

const (
	adyenBatch batch  = "notificationItems"
	adyenItem  string = "NotificationRequestItem."
)

// adyenItems is the scheme of Adyen's payment webhooks, where each item carries a signature
// over eight of its own fields.
type adyenItems struct{ *signature }

func adyenSchemes() []scheme {
	fields := []string{"pspReference", "originalReference", "merchantAccountCode", "merchantReference", "amount.value", "amount.currency", "eventCode", "success"}
	for i, name := range fields {
		fields[i] = "{json:" + adyenItem + name + "}"
	}
	return []scheme{
		adyenItems{&signature{in: path(adyenItem + "additionalData.hmacSignature"), encoding: asBase64, readKey: hexKey, signed: strings.Join(fields, ":")}},
		&signature{in: adyenHeader(), encoding: asBase64, readKey: hexKey},
	}
}

func adyenHeader() field { return header("HmacSignature") }

// adyenID adds the account and amount to the three fields that copies are said to share:
// reports of two accounts have the same pspReference.
func adyenID() selector {
	return adyenBatch.id(composite{
		path(adyenItem + "pspReference"), path(adyenItem + "eventCode"), path(adyenItem + "success"),
		optional{path(adyenItem + "merchantAccountCode")}, optional{path(adyenItem + "amount.value")},
	})
}

func (a adyenItems) carrier() field { return path(string(adyenBatch) + ".0." + a.in.name) }

func (a adyenItems) verify(r *Request, now time.Time) *Refusal {
	// Resign renews that header over the whole body, so only its own scheme may let it in.
	if adyenHeader().present(r) {
		return inapplicable()
	}
	refusal := &Refusal{Missing, "there is neither an HmacSignature header nor a signed item in notificationItems"}
	for item := range adyenBatch.items(r) {
		if refusal = a.signature.verify(item, now); refusal != nil {
			break
		}
	}
	if refusal != nil {
		return refusal
	}
	// The items have been checked; this makes sure that they are the only list.
	return checkUnambiguous(r, []field{path(string(adyenBatch) + ".#")})
}

func (a adyenItems) sign(r *Request, now time.Time) error {
	var signed [][]byte
	for item := range adyenBatch.items(r) {
		if err := a.signature.sign(item, now); err != nil {
			return err
		}
		signed = append(signed, item.Body)
	}
	if len(signed) == 0 {
		return errInapplicable
	}
	text, err := sjson.SetRawBytes(r.document(), string(adyenBatch), []byte("["+string(bytes.Join(signed, []byte(",")))+"]"))
	if err == nil {
		r.setText(text)
	}
	return err
}
