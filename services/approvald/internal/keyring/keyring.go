// Package keyring holds the key that is kept outside the ledger. With it, the ledger can store digests
// of tokens and requests that a copy of the ledger alone does not let anyone guess.
package keyring

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/google/renameio/v2"

	"github.com/approvald/approvald/internal/settings"
)

// Digest is a keyed SHA-256 digest.
type Digest [sha256.Size]byte

// Key makes digests.
type Key struct {
	macs sync.Pool
}

// mac is an HMAC, with room for its input.
type mac struct {
	hash.Hash
	buffer [512]byte
}

// New returns the key for a secret.
func New(secret string) *Key {
	return &Key{macs: sync.Pool{New: func() any { return &mac{Hash: hmac.New(sha256.New, []byte(secret))} }}}
}

// Digest returns the HMAC of parts. No two purposes, and no two ways of splitting the same text, collide.
func (k *Key) Digest(purpose string, parts ...string) Digest {
	m := k.macs.Get().(*mac)
	defer k.macs.Put(m)
	message := m.buffer[:0]
	for _, part := range append([]string{purpose}, parts...) {
		message = append(binary.AppendUvarint(message, uint64(len(part))), part...)
	}
	m.Reset()
	m.Write(message)
	return Digest(m.Sum(message[:0]))
}

// NewSecret returns a random secret that begins with prefix.
func NewSecret(prefix string) string { return prefix + rand.Text() + rand.Text() }

// SecretFile reads the secret at path, and first writes a new one there, with mode 0600, if there is none.
func SecretFile(path, prefix string) (string, error) {
	if secret, err := settings.ReadSecret(path); !errors.Is(err, fs.ErrNotExist) {
		return secret, err
	}
	secret := NewSecret(prefix)
	return secret, writeDurably(path, secret+"\n")
}

// writeDurably leaves either the whole file or none, also after a power cut.
func writeDurably(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := renameio.WriteFile(path, []byte(content), 0o600, renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return err
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// NewID returns a short random id that is easy to read and type.
func NewID() string { return strings.ToLower(NewCode(12)) }

// CodeAlphabet is Crockford's base32, which has no I, L, O or U.
const CodeAlphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"

// NewCode returns length random characters of CodeAlphabet.
func NewCode(length int) string {
	code := make([]byte, length)
	rand.Read(code)
	for i, b := range code {
		code[i] = CodeAlphabet[b%32]
	}
	return string(code)
}
