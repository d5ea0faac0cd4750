package provider_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver/provider"
)

// paddedSample is a signed event of about 2 kB.
func paddedSample(b *testing.B, p *provider.Provider) *provider.Request {
	b.Helper()
	r, padding := p.Sample(now()), strings.Repeat("x", 2000)
	if end := bytes.LastIndexByte(r.Body, '}'); end >= 0 {
		r.Body = []byte(string(r.Body[:end]) + `,"padding":"` + padding + `"` + string(r.Body[end:]))
	} else {
		r.Body = append(r.Body, "&padding="+padding...)
	}
	r.URL = publicURL
	return sign(b, p, r)
}

func BenchmarkVerifyAndIdentify(b *testing.B) {
	for _, name := range []string{"stripe", "github", "standard-webhooks", "twilio", "hubspot", "adyen", "paytr", "discord", "sendgrid", "idempotency-key"} {
		b.Run(name, func(b *testing.B) {
			p := preset(b, name)
			r := paddedSample(b, p)
			b.ReportAllocs()
			for b.Loop() {
				if err := p.Verify(r, now()); err != nil {
					b.Fatal(err)
				}
				if _, err := p.Identify(r); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkResign(b *testing.B) {
	p := preset(b, "stripe")
	r := paddedSample(b, p)
	b.ReportAllocs()
	for b.Loop() {
		p.Resign(r, now())
	}
}

func BenchmarkRedact(b *testing.B) {
	p := preset(b, "github")
	r := paddedSample(b, p)
	b.ReportAllocs()
	for b.Loop() {
		p.Redact(r)
	}
}

// BenchmarkThousandsOfSignatures should cost about one hash of its megabyte.
func BenchmarkThousandsOfSignatures(b *testing.B) {
	p := preset(b, "stripe")
	r := request(strings.Repeat("x", 1<<20), "Stripe-Signature", strings.Repeat("v1="+hexMAC("")+",", 5000)+"t=1800000000")
	for b.Loop() {
		require.Error(b, p.Verify(r, now()))
	}
}
