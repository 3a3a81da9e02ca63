package devices

import (
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/pem"
	"strconv"
	"strings"
	"time"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

const maxClockSkew = 2 * time.Minute

// verifyProof checks that the client holds the device's key and signed this very handshake.
// It returns the public key as unpadded base64url.
func verifyProof(params *pb.ConnectParams, nonce string, now time.Time) (string, *refusal) {
	proof := params.GetDevice()
	key := parsePublicKey(proof.GetPublicKey())
	digest := sha256.Sum256(key)
	switch {
	case len(key) != ed25519.PublicKeySize || hex.EncodeToString(digest[:]) != proof.GetId():
		return "", refuse(pb.HandshakeCause_HANDSHAKE_CAUSE_WRONG_DEVICE_ID, "the device id is not the SHA-256 of its public key")
	case now.Sub(time.UnixMilli(proof.GetSignedAtMs())).Abs() > maxClockSkew:
		return "", refuse(pb.HandshakeCause_HANDSHAKE_CAUSE_STALE_SIGNATURE, "the device signature is stale; check the device's clock")
	case strings.TrimSpace(proof.GetNonce()) == "":
		return "", refuse(pb.HandshakeCause_HANDSHAKE_CAUSE_NO_NONCE, "the device nonce is missing")
	case proof.GetNonce() != nonce:
		return "", refuse(pb.HandshakeCause_HANDSHAKE_CAUSE_WRONG_NONCE, "the device nonce is not this socket's challenge")
	}

	client, auth := params.GetClient(), params.GetAuth()
	signed := strings.Join([]string{
		proof.GetId(), client.GetId(), client.GetMode(), params.GetRole(), strings.Join(params.GetScopes(), ","),
		strconv.FormatInt(proof.GetSignedAtMs(), 10), cmp.Or(auth.GetToken(), auth.GetDeviceToken(), auth.GetBootstrapToken()), nonce,
	}, "|")
	v3 := "v3|" + signed + "|" + foldASCII(client.GetPlatform()) + "|" + foldASCII(client.GetDeviceFamily())
	signature := decodeBase64(proof.GetSignature())
	if !ed25519.Verify(key, []byte(v3), signature) && !ed25519.Verify(key, []byte("v2|"+signed), signature) {
		return "", refuse(pb.HandshakeCause_HANDSHAKE_CAUSE_WRONG_SIGNATURE, "the device signature is invalid")
	}
	return base64.RawURLEncoding.EncodeToString(key), nil
}

func parsePublicKey(text string) ed25519.PublicKey {
	if block, _ := pem.Decode([]byte(text)); block != nil {
		parsed, _ := x509.ParsePKIXPublicKey(block.Bytes)
		key, _ := parsed.(ed25519.PublicKey)
		return key
	}
	return decodeBase64(text)
}

var toURLAlphabet = strings.NewReplacer("+", "-", "/", "_", "=", "")

// decodeBase64 takes either alphabet, padded or not, and returns nil for anything else.
func decodeBase64(text string) []byte {
	data, err := base64.RawURLEncoding.DecodeString(toURLAlphabet.Replace(text))
	if err != nil {
		return nil
	}
	return data
}

// foldASCII trims text and lower-cases its ASCII letters only, as clients do before they sign.
func foldASCII(text string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, strings.TrimSpace(text))
}
