package keyring

import (
	"crypto/aes"
	"crypto/cipher"
	"slices"
)

// Seal encrypts plain for the place in the ledger that context names.
func (k *Key) Seal(plain []byte, context ...string) []byte {
	return k.cipher(context).Seal(nil, nil, plain, nil)
}

// SealRepeatably is Seal that gives the same bytes for the same text. Its nonce is a keyed digest of that text.
func (k *Key) SealRepeatably(plain []byte, context ...string) []byte {
	aead, _ := cipher.NewGCM(k.block(context))
	digest := k.Digest("nonce", append([]string{string(plain)}, context...)...)
	nonce := slices.Clone(digest[:aead.NonceSize()])
	return aead.Seal(nonce, nonce, plain, nil)
}

// Open reverses either. It fails for another key, another context, or bytes that were changed.
func (k *Key) Open(sealed []byte, context ...string) ([]byte, error) {
	return k.cipher(context).Open(nil, nil, sealed, nil)
}

func (k *Key) cipher(context []string) cipher.AEAD {
	aead, _ := cipher.NewGCMWithRandomNonce(k.block(context))
	return aead
}

// block cannot fail for a key of this length, and nor can GCM over it.
func (k *Key) block(context []string) cipher.Block {
	key := k.Digest("seal", context...)
	block, _ := aes.NewCipher(key[:])
	return block
}
