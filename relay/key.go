package relay

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"

	"github.com/hookonce/hookonce/storage"
)

const keyPrefix = "hk_"

// Key is the idempotency key of an event for a target. It depends on nothing
// that a node keeps, so a restored or rebuilt one sends the same key for the
// same event. Targets have recorded these keys: the derivation must not change.
func Key(event *storage.Event, target string) string {
	name := "provider\x00" + event.ProviderID
	if event.ProviderID == "" {
		name = "hookonce\x00" + event.ID.String()
	}
	return deriveKey(event, target, name)
}

// JobKey is the new key that a bulk job gives a delivery. No other job has it,
// and this one gives it again if it resumes from a backup.
func JobKey(event *storage.Event, target, job string) string {
	return deriveKey(event, target, "job\x00"+job+"\x00"+event.ID.String())
}

func deriveKey(event *storage.Event, target, name string) string {
	sum := sha256.Sum256([]byte(event.Source + "\x00" + target + "\x00" + name))
	return keyPrefix + base64.RawURLEncoding.EncodeToString(sum[:24])
}

// NewKey is a key that was never used. It is random because a counter would
// repeat itself after a restore.
func NewKey() string { return keyPrefix + rand.Text() }
