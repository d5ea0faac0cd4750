package provider

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"hash"
	"slices"
	"strings"
	"sync"
)

// message is the bytes that are signed, in pieces so that a body need not be copied.
type message [][]byte

func (m message) sum(h hash.Hash) []byte {
	for _, piece := range m {
		h.Write(piece)
	}
	return h.Sum(nil)
}

// key makes and checks signatures with one secret.
type key interface {
	sign(m message) ([]byte, error)
	// signed reports whether any of the signatures is this key's over m.
	signed(m message, signatures [][]byte) bool
}

var errPublicKey = errors.New("only the provider can sign for this source, as its secret is a public key; to send test events, add a private key of your own to its secrets")

// hmacKey reuses its keyed hashes, since making one costs half as much as using it.
type hmacKey struct{ hashes *sync.Pool }

func newHMACKey(h func() hash.Hash, secret []byte) hmacKey {
	return hmacKey{&sync.Pool{New: func() any { return hmac.New(h, secret) }}}
}

func (k hmacKey) sum(m message) []byte {
	h := k.hashes.Get().(hash.Hash)
	defer k.hashes.Put(h)
	h.Reset()
	return m.sum(h)
}

func (k hmacKey) sign(m message) ([]byte, error) { return k.sum(m), nil }

func (k hmacKey) signed(m message, signatures [][]byte) bool {
	want := k.sum(m)
	return slices.ContainsFunc(signatures, func(got []byte) bool { return hmac.Equal(got, want) })
}

type ed25519Key struct {
	public  ed25519.PublicKey
	private ed25519.PrivateKey
}

func (k ed25519Key) sign(m message) ([]byte, error) {
	if k.private == nil {
		return nil, errPublicKey
	}
	return ed25519.Sign(k.private, bytes.Join(m, nil)), nil
}

// maxEd25519Signatures bounds the work of one request, as each check hashes the body again.
const maxEd25519Signatures = 4

func (k ed25519Key) signed(m message, signatures [][]byte) bool {
	whole := bytes.Join(m, nil)
	return slices.ContainsFunc(signatures[:min(len(signatures), maxEd25519Signatures)], func(signature []byte) bool {
		return ed25519.Verify(k.public, whole, signature)
	})
}

type ecdsaKey struct {
	public  *ecdsa.PublicKey
	private *ecdsa.PrivateKey
}

func (k ecdsaKey) sign(m message) ([]byte, error) {
	if k.private == nil {
		return nil, errPublicKey
	}
	return ecdsa.SignASN1(rand.Reader, k.private, m.sum(sha256.New()))
}

func (k ecdsaKey) signed(m message, signatures [][]byte) bool {
	digest := m.sum(sha256.New())
	return slices.ContainsFunc(signatures, func(signature []byte) bool { return ecdsa.VerifyASN1(k.public, digest, signature) })
}

// keyReader gives the keys that a secret can mean. Its error never quotes the secret.
type keyReader func(secret string) ([]key, error)

// textKey uses the secret as it stands.
func textKey(h func() hash.Hash) keyReader {
	return func(secret string) ([]key, error) { return []key{newHMACKey(h, []byte(secret))}, nil }
}

func hexKey(secret string) ([]key, error) {
	raw, err := hex.DecodeString(strings.TrimSpace(secret))
	if err != nil {
		return nil, errors.New("is not hexadecimal; copy the whole HMAC key")
	}
	return []key{newHMACKey(sha256.New, raw)}, nil
}

// hexEd25519Key reads a public key of 32 bytes or a private one of 64.
func hexEd25519Key(secret string) ([]key, error) {
	raw, err := hex.DecodeString(strings.TrimSpace(secret))
	switch {
	case err == nil && len(raw) == ed25519.PublicKeySize:
		return []key{ed25519Key{public: raw}}, nil
	case err == nil && len(raw) == ed25519.PrivateKeySize:
		return []key{ed25519FromSeed(raw)}, nil
	default:
		return nil, errors.New("is not an Ed25519 public key; copy all 64 hexadecimal digits")
	}
}

func ed25519FromSeed(raw []byte) ed25519Key {
	private := ed25519.NewKeyFromSeed(raw[:ed25519.SeedSize])
	return ed25519Key{public: ed25519.PublicKey(private[ed25519.SeedSize:]), private: private}
}

// derECDSAKey reads a PKIX public key or a PKCS #8 private one, in base64 or PEM.
func derECDSAKey(secret string) ([]key, error) {
	der, _ := decodeBase64(strings.TrimSpace(secret))
	if block, _ := pem.Decode([]byte(secret)); block != nil {
		der = block.Bytes
	}
	parsed, err := x509.ParsePKIXPublicKey(der)
	if err != nil {
		parsed, _ = x509.ParsePKCS8PrivateKey(der)
	}
	switch k := parsed.(type) {
	case *ecdsa.PublicKey:
		return []key{ecdsaKey{public: k}}, nil
	case *ecdsa.PrivateKey:
		return []key{ecdsaKey{&k.PublicKey, k}}, nil
	default:
		return nil, errors.New("is not an ECDSA public key; copy the whole verification key, which starts with MFkw")
	}
}

// encoding is how a signature is written as text.
type encoding string

const (
	asHex       encoding = "hex"
	asBase64    encoding = "base64"
	asBase64URL encoding = "base64url"
)

func (e encoding) encode(raw []byte) string {
	switch e {
	case asBase64:
		return base64.StdEncoding.EncodeToString(raw)
	case asBase64URL:
		return base64.RawURLEncoding.EncodeToString(raw)
	default:
		return hex.EncodeToString(raw)
	}
}

func (e encoding) decode(text string) ([]byte, error) {
	switch e {
	case asBase64:
		return decodeBase64(text)
	case asBase64URL:
		return base64.RawURLEncoding.Strict().DecodeString(strings.TrimRight(text, "="))
	default:
		return hex.DecodeString(text)
	}
}

// decodeBase64 takes text with or without its padding.
func decodeBase64(text string) ([]byte, error) {
	return base64.RawStdEncoding.Strict().DecodeString(strings.TrimRight(text, "="))
}
