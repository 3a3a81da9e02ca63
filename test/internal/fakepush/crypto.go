package fakepush

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"time"
)

var (
	vapidForm   = regexp.MustCompile(`^vapid t=([\w-]+\.([\w-]+))\.([\w-]{86}), ?k=([\w-]+)$`)
	subjectForm = regexp.MustCompile(`^(?:https://|mailto:[^@]+@)(?:[a-z0-9-]+\.)+([a-z]{2,})(?:$|[:/])`)
	// Apple refuses a subject on a domain that the Internet cannot resolve.
	privateDomain = regexp.MustCompile(`^(?:localhost|local|internal|test|invalid)$`)
)

func verifyVAPID(authorization string, serverKey []byte, audience string) error {
	parts := vapidForm.FindStringSubmatch(authorization)
	if parts == nil || parts[4] != base64.RawURLEncoding.EncodeToString(serverKey) {
		return errors.New("no VAPID authorization under the subscription's key")
	}
	key, keyErr := ecdsa.ParseUncompressedPublicKey(elliptic.P256(), serverKey)
	payload, payloadErr := base64.RawURLEncoding.DecodeString(parts[2])
	signature, signatureErr := base64.RawURLEncoding.DecodeString(parts[3])
	var claims struct {
		Aud, Sub string
		Exp      int64
	}
	if err := errors.Join(keyErr, payloadErr, signatureErr, json.Unmarshal(payload, &claims)); err != nil {
		return err
	}
	digest := sha256.Sum256([]byte(parts[1]))
	if !ecdsa.Verify(key, digest[:], new(big.Int).SetBytes(signature[:32]), new(big.Int).SetBytes(signature[32:])) {
		return errors.New("the VAPID signature is wrong")
	}
	left := time.Until(time.Unix(claims.Exp, 0))
	subject := subjectForm.FindStringSubmatch(claims.Sub)
	if claims.Aud != audience || left <= 0 || left > 24*time.Hour || subject == nil || privateDomain.MatchString(subject[1]) {
		return fmt.Errorf("bad VAPID claims %s", payload)
	}
	return nil
}

// decrypt opens a body of one record: salt, record size, the sender's key, and the ciphertext.
func decrypt(body []byte, key *ecdh.PrivateKey, auth []byte) ([]byte, error) {
	const keyStart, headerBytes = 21, 21 + 65
	if len(body) <= headerBytes || body[keyStart-1] != 65 || len(body)-headerBytes > int(binary.BigEndian.Uint32(body[16:])) {
		return nil, errors.New("not one record under a P-256 key")
	}
	salt := body[:16]
	senderKey, err := ecdh.P256().NewPublicKey(body[keyStart:headerBytes])
	if err != nil {
		return nil, err
	}
	shared, err := key.ECDH(senderKey)
	if err != nil {
		return nil, err
	}
	info := "WebPush: info\x00" + string(key.PublicKey().Bytes()) + string(senderKey.Bytes())
	material, materialErr := hkdf.Key(sha256.New, shared, auth, info, 32)
	contentKey, keyErr := hkdf.Key(sha256.New, material, salt, "Content-Encoding: aes128gcm\x00", 16)
	nonce, nonceErr := hkdf.Key(sha256.New, material, salt, "Content-Encoding: nonce\x00", 12)
	block, blockErr := aes.NewCipher(contentKey)
	if err := errors.Join(materialErr, keyErr, nonceErr, blockErr); err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCM(block)
	if err != nil {
		return nil, err
	}
	padded, err := gcm.Open(nil, nonce, body[headerBytes:], nil)
	if err != nil {
		return nil, err
	}
	text, isLast := bytes.CutSuffix(bytes.TrimRight(padded, "\x00"), []byte{2})
	if !isLast {
		return nil, errors.New("the record is not marked as the last")
	}
	return text, nil
}
