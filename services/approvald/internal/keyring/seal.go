package keyring

import (
	"crypto/aes"
	"crypto/cipher"
)

// Seal encrypts plain for the place in the ledger that context names.
func (k *Key) Seal(plain []byte, context ...string) []byte {
	return k.cipher(context).Seal(nil, nil, plain, nil)
}

// Open reverses Seal. It fails for another key, another context, or bytes that were changed.
func (k *Key) Open(sealed []byte, context ...string) ([]byte, error) {
	return k.cipher(context).Open(nil, nil, sealed, nil)
}

func (k *Key) cipher(context []string) cipher.AEAD {
	key := k.Digest("seal", context...)
	// Neither can fail for a key of this length.
	block, _ := aes.NewCipher(key[:])
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}
