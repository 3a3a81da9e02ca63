package gatewaytest

import (
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"maps"
	"net/http"
	"strconv"
	"strings"
)

// Device is an Ed25519 identity.
type Device struct {
	ID        string
	PublicKey string
	key       ed25519.PrivateKey
}

// NewDevice returns a device that nobody has seen yet.
func NewDevice() *Device {
	public, private, _ := ed25519.GenerateKey(nil)
	id := sha256.Sum256(public)
	return &Device{ID: hex.EncodeToString(id[:]), PublicKey: base64.RawURLEncoding.EncodeToString(public), key: private}
}

// Sign returns the signature of fields joined by "|".
func (d *Device) Sign(fields ...string) string {
	return base64.RawURLEncoding.EncodeToString(ed25519.Sign(d.key, []byte(strings.Join(fields, "|"))))
}

// Scopes returns operator scopes from their short names, such as "admin".
func Scopes(names ...string) []string {
	scopes := []string{}
	for _, name := range names {
		scopes = append(scopes, "operator."+name)
	}
	return scopes
}

// Options shape a handshake. The zero value is the client cli/cli on linux, with no device, scope or credential.
type Options struct {
	Device *Device
	// Role defaults to "operator".
	Role   string
	Scopes []string
	Caps   []string
	// Client holds fields of the client's description, such as "id", "mode" and "deviceFamily".
	Client map[string]string
	// Auth holds "token", "deviceToken", "bootstrapToken" and the like.
	Auth map[string]string
	// Extra holds further connect parameters, such as "commands". It replaces others after they are signed.
	Extra Params

	Header     http.Header
	HTTPClient *http.Client
	// OnEvent takes every event, on the socket's reader, and none is kept for Event and Events.
	OnEvent func(*Conn, Event)
}

// Page returns the options of the approval page as served from origin. auth may be empty.
func Page(device *Device, origin string, auth map[string]string) Options {
	return Options{
		Device: device, Auth: auth, Caps: []string{"approvald-page", "ui-commands"},
		Client: map[string]string{"id": "openclaw-control-ui", "mode": "ui", "platform": "web"},
		Header: http.Header{"Origin": {origin}},
	}
}

func (o Options) params(challenge Value) Params {
	client := map[string]string{"id": "cli", "mode": "cli", "version": "1.0.0", "platform": "linux"}
	maps.Copy(client, o.Client)
	role := cmp.Or(o.Role, "operator")
	params := Params{
		"minProtocol": 4, "maxProtocol": 4, "client": client, "role": role,
		"scopes": append([]string{}, o.Scopes...), "caps": append([]string{}, o.Caps...),
	}
	if o.Auth != nil {
		params["auth"] = o.Auth
	}
	if d := o.Device; d != nil {
		nonce, now := challenge.Str("nonce"), challenge.Int("ts")
		secret := cmp.Or(o.Auth["token"], o.Auth["deviceToken"], o.Auth["bootstrapToken"])
		signature := d.Sign("v3", d.ID, client["id"], client["mode"], role, strings.Join(o.Scopes, ","), strconv.FormatInt(now, 10),
			secret, nonce, strings.ToLower(client["platform"]), strings.ToLower(client["deviceFamily"]))
		params["device"] = Params{"id": d.ID, "publicKey": d.PublicKey, "signature": signature, "signedAt": now, "nonce": nonce}
	}
	maps.Copy(params, o.Extra)
	return params
}
