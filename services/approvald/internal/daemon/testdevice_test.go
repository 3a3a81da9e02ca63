package daemon

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"strings"
)

// testDevice is a client's key pair.
type testDevice struct {
	ID, PublicKey string
	key           ed25519.PrivateKey
}

func newTestDevice() *testDevice {
	public, private, _ := ed25519.GenerateKey(nil)
	id := sha256.Sum256(public)
	return &testDevice{ID: hex.EncodeToString(id[:]), PublicKey: base64.RawURLEncoding.EncodeToString(public), key: private}
}

func (d *testDevice) Sign(fields ...string) string {
	return base64.RawURLEncoding.EncodeToString(ed25519.Sign(d.key, []byte(strings.Join(fields, "|"))))
}
