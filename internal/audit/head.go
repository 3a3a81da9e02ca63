package audit

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Head says which entries an export holds. With no entries, Last is one less than First.
type Head struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
	// Prev is the first entry's Prev, and Hash the last entry's Hash.
	Prev string `json:"prev"`
	Hash string `json:"hash"`
	// Time is when the export was made, and Since the start that was asked for, if any.
	Time  time.Time `json:"time"`
	Since time.Time `json:"since,omitzero"`
}

type signedHead struct {
	Head      jsontext.Value `json:"head"`
	Signature []byte         `json:"signature"`
}

// signedPrefix keeps a signature from standing for anything but a head.
const signedPrefix = "approvald journal head\n"

// Sign returns the last line of an export, without a line break.
func (h Head) Sign(key ed25519.PrivateKey) ([]byte, error) {
	text, err := json.Marshal(h)
	if err != nil {
		return nil, err
	}
	return json.Marshal(signedHead{Head: text, Signature: ed25519.Sign(key, append([]byte(signedPrefix), text...))})
}

// IsHead tells the signed head from an entry.
func IsHead(line []byte) bool { return bytes.HasPrefix(line, []byte(`{"head":`)) }

func decodeHead(line []byte, key ed25519.PublicKey) (head Head, _ error) {
	var signed signedHead
	if err := json.Unmarshal(line, &signed); err != nil {
		return head, errors.New("the signed head has been changed or cut off")
	}
	// Encoding it again shows a change that the signature does not cover, such as an added field.
	if again, err := json.Marshal(signed); err != nil || !bytes.Equal(again, line) {
		return head, errors.New("the signed head has been changed")
	}
	if !ed25519.Verify(key, append([]byte(signedPrefix), signed.Head...), signed.Signature) {
		return head, errors.New("the signature does not match: the head has been changed, or the key is another installation's")
	}
	return head, json.Unmarshal(signed.Head, &head)
}

// EncodeKey writes a public key as PEM.
func EncodeKey(key ed25519.PublicKey) (string, error) {
	der, err := x509.MarshalPKIXPublicKey(key)
	return string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der})), err
}

// ParseKey reads what EncodeKey wrote.
func ParseKey(text []byte) (ed25519.PublicKey, error) {
	errNoKey := errors.New("it holds no Ed25519 public key; save the output of `approvalctl audit key` there")
	block, _ := pem.Decode(text)
	if block == nil {
		return nil, errNoKey
	}
	parsed, _ := x509.ParsePKIXPublicKey(block.Bytes)
	key, ok := parsed.(ed25519.PublicKey)
	if !ok {
		return nil, errNoKey
	}
	return key, nil
}
