package main

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// bodySource appends the body of an event to buf. One number always gives the same bytes.
type bodySource func(buf []byte, event int) []byte

// folderBodies sends the files of a folder in turn.
func folderBodies(folder string) (bodySource, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	var bodies [][]byte
	for _, entry := range entries {
		if entry.IsDir() {
			continue
		}
		body, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		if err != nil {
			return nil, err
		}
		bodies = append(bodies, body)
	}
	if len(bodies) == 0 {
		return nil, fmt.Errorf("%s holds no files to send", folder)
	}
	return func(buf []byte, event int) []byte { return append(buf, bodies[event%len(bodies)]...) }, nil
}

// The parts of an invoice event. Each * becomes a random letter or digit and each # a random
// digit, so that bodies compress about as well as real ones.
const (
	invoiceHead = `{"id":"evt_************************","object":"event","created":179#######,"livemode":true,` +
		`"type":"invoice.t%03d","data":{"object":{"customer":"cus_%08d","amount":1###`
	invoiceFields = `,"id":"in_************************" ,"object":"invoice" ,"account_country":"US"
		,"account_name":"Northwind_*****" ,"amount_due":2#### ,"amount_paid":2#### ,"amount_remaining":0
		,"application_fee_amount":null ,"attempt_count":1 ,"attempted":true ,"auto_advance":false
		,"automatic_tax":{"enabled":true,"liability":{"type":"self"},"status":"complete"}
		,"billing_reason":"subscription_cycle" ,"charge":"ch_************************"
		,"collection_method":"charge_automatically" ,"created":179####### ,"currency":"usd"
		,"customer_address":{"city":"Portland","country":"US","line1":"1##_Market_Street","postal_code":"9####","state":"OR"}
		,"customer_email":"**********@example.com" ,"customer_phone":"+1503555####" ,"customer_tax_exempt":"none"
		,"default_payment_method":"pm_************************" ,"description":null ,"discounts":[] ,"due_date":null
		,"effective_at":179####### ,"ending_balance":0 ,"footer":null
		,"hosted_invoice_url":"https://invoice.example.com/i/acct_****************/live_****************************************"
		,"issuer":{"type":"self"} ,"last_finalization_error":null ,"metadata":{"order_id":"1#######","channel":"web"}
		,"next_payment_attempt":null ,"number":"********-####" ,"paid":true ,"paid_out_of_band":false
		,"payment_intent":"pi_************************" ,"period_end":179####### ,"period_start":179#######
		,"receipt_number":"####-####" ,"shipping_cost":null ,"starting_balance":0 ,"status":"paid"
		,"status_transitions":{"finalized_at":179#######,"marked_uncollectible_at":null,"paid_at":179#######,"voided_at":null}
		,"subscription":"sub_************************" ,"subtotal":2#### ,"subtotal_excluding_tax":2#### ,"tax":1###
		,"total":2#### ,"total_discount_amounts":[] ,"transfer_data":null ,"webhooks_delivered_at":179#######`
	invoiceLine = `,"il_************************":{"object":"line_item","amount":1###,"currency":"usd",` +
		`"description":"Seat licence ******","discountable":true,"period":{"end":179#######,"start":179#######},` +
		`"price":"price_************************","proration":false,"quantity":1#,"type":"subscription"}`
	invoiceTail = `}}}`
)

// eventType is the type of the events on a route, as invoiceHead writes it.
func eventType(route int) string { return fmt.Sprintf("invoice.t%03d", route) }

// invoiceBodies generates Stripe-like events of the given size, or the smallest possible.
func invoiceBodies(size, routes, customers int) bodySource {
	head := fmt.Sprintf(invoiceHead, 0, 0) // every event's is as long
	var middle strings.Builder
	room := size - len(head) - len(invoiceTail)
	for field := range strings.FieldsSeq(invoiceFields) {
		if middle.Len()+len(field) <= room {
			middle.WriteString(field)
		}
	}
	for middle.Len()+len(invoiceLine) <= room {
		middle.WriteString(invoiceLine)
	}
	rest := middle.String() + strings.Repeat(" ", max(room-middle.Len(), 0)) + invoiceTail
	// One random number fills up to ten places.
	holes := regexp.MustCompile(`\*{1,10}|#{1,10}`).FindAllStringIndex(head+rest, -1)

	return func(buf []byte, event int) []byte {
		start := len(buf)
		buf = append(fmt.Appendf(buf, invoiceHead, event%routes, event%customers), rest...)
		random := rand.NewPCG(uint64(event), 1)
		for _, hole := range holes {
			fillHole(buf[start+hole[0]:start+hole[1]], random.Uint64())
		}
		return buf
	}
}

// fillHole writes the leading digits of the fraction random/2^64, in the hole's alphabet.
func fillHole(hole []byte, random uint64) {
	alphabet := "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	if hole[0] == '#' {
		alphabet = alphabet[:10]
	}
	for i := range hole {
		var digit uint64
		digit, random = bits.Mul64(random, uint64(len(alphabet)))
		hole[i] = alphabet[digit]
	}
}
