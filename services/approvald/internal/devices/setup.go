package devices

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	setupLifetime   = 10 * time.Minute
	outcomeLifetime = 20 * time.Minute
	maxGatewayURL   = 300
)

type setupCode struct {
	id, deviceID, deviceName string
	access                   pb.SetupAccess
	spent                    timestamp.Millis
	delivered                bool
}

const selectSetupCode = `SELECT setup_id, device_id, device_name, access, spent_at_ms, delivered FROM setup_codes `

func scanSetupCode(row ledger.Row) (*setupCode, error) {
	var (
		code   setupCode
		access string
	)
	err := row.Scan(&code.id, &code.deviceID, &code.deviceName, &access, &code.spent, &code.delivered)
	code.access = words.Parse[pb.SetupAccess](access)
	return &code, err
}

func (c *setupCode) outcome() *pb.SetupOutcome {
	return &pb.SetupOutcome{SetupId: c.id, DeviceId: c.deviceID, DeviceName: c.deviceName, Access: c.access, Delivered: c.delivered, Time: c.spent.Proto()}
}

// operatorScopes is what the code hands over beside the node role.
func (c *setupCode) operatorScopes() []string {
	switch c.access {
	case pb.SetupAccess_SETUP_ACCESS_LIMITED:
		return phoneScopes
	case pb.SetupAccess_SETUP_ACCESS_FULL:
		return union(phoneScopes, []string{access.ScopeAdmin})
	default:
		return nil
	}
}

func (s *Service) setupDigest(secret string) []byte {
	digest := s.Key.Digest("setup code", secret)
	return digest[:]
}

// CreateSetupCode implements DeviceService.
func (s *Service) CreateSetupCode(ctx context.Context, request *pb.CreateSetupCodeRequest) (*pb.CreateSetupCodeResponse, error) {
	if words.Of(request.GetAccess()) == "" {
		return nil, fault.Invalid("access is required: node, limited or full")
	}
	gateway, exposed, err := s.gatewayURL(request.GetUrl())
	if err != nil {
		return nil, err
	}
	response := &pb.CreateSetupCodeResponse{SetupId: uuid.NewString(), GatewayUrl: gateway, Access: request.GetAccess()}
	if exposed && response.GetAccess() == pb.SetupAccess_SETUP_ACCESS_FULL {
		response.Access = pb.SetupAccess_SETUP_ACCESS_LIMITED
	}
	secret := keyring.NewSecret("")
	var expires timestamp.Millis
	err = s.write(ctx, func(tx *ledger.Tx, _ *access.Caller) error {
		if _, err := tx.Exec(`DELETE FROM setup_codes WHERE expires_at_ms <= ?`, tx.Clock.Add(-outcomeLifetime)); err != nil {
			return err
		}
		expires = tx.Now.Add(setupLifetime)
		_, err := tx.Exec(`INSERT INTO setup_codes (setup_id, digest, access, expires_at_ms) VALUES (?, ?, ?, ?)`,
			response.GetSetupId(), s.setupDigest(secret), words.Of(response.GetAccess()), tx.Clock.Add(setupLifetime))
		return err
	})
	if err != nil {
		return nil, err
	}
	content, err := json.Marshal(map[string]any{"url": gateway, "bootstrapToken": secret, "expiresAtMs": expires})
	response.Code, response.ExpireTime = base64.RawURLEncoding.EncodeToString(content), expires.Proto()
	return response, err
}

// gatewayURL returns the address for a setup code, and whether tokens would cross a network to it unencrypted.
func (s *Service) gatewayURL(given string) (gateway string, exposed bool, err error) {
	if given = strings.TrimSpace(given); given == "" && s.Site.Origin == "" {
		return "", false, fault.New(fault.InvalidRequest, "approvald does not know at which address devices reach it",
			"Set APPROVALD_PUBLIC_URL, or give the address with the request.")
	}
	parsed, err := url.Parse(cmp.Or(given, s.Site.Origin+s.Site.BasePath))
	if err != nil || len(given) > maxGatewayURL || parsed.Hostname() == "" || parsed.User != nil ||
		!slices.Contains([]string{"ws", "wss", "http", "https"}, parsed.Scheme) {
		return "", false, fault.Invalid("the address must look like wss://approve.example.com")
	}
	scheme, host := strings.Replace(parsed.Scheme, "http", "ws", 1), parsed.Hostname()
	exposed = scheme == "ws" && !settings.IsLoopback(host)
	if addr, _ := netip.ParseAddr(host); exposed && !addr.IsPrivate() && !addr.IsLinkLocalUnicast() && !strings.HasSuffix(host, ".local") {
		return "", false, fault.New(fault.InvalidRequest, "a setup code must not lead to a public host without TLS", "Use an https or wss address.")
	}
	return scheme + "://" + parsed.Host + strings.TrimRight(parsed.EscapedPath(), "/"), exposed, nil
}

// GetSetupStatus implements DeviceService.
func (s *Service) GetSetupStatus(ctx context.Context, request *pb.GetSetupStatusRequest) (*pb.GetSetupStatusResponse, error) {
	code, err := ledger.One(s.Ledger.Reader(ctx), scanSetupCode, selectSetupCode+`WHERE setup_id = ? AND spent_at_ms > max(?, 0)`,
		request.GetSetupId(), s.Ledger.Clock().Add(-outcomeLifetime))
	if code == nil {
		return &pb.GetSetupStatusResponse{}, err
	}
	return &pb.GetSetupStatusResponse{Outcome: code.outcome()}, nil
}

// claimSetupCode ties a good code to this device, so that of several racers only one gets further.
func (a *attempt) claimSetupCode(secret string) (bool, error) {
	code, err := ledger.One(a.tx, scanSetupCode, selectSetupCode+`WHERE digest = ? AND expires_at_ms > ? AND spent_at_ms = 0 AND device_id IN ('', ?)`,
		a.setupDigest(secret), a.tx.Clock, a.deviceID)
	if code == nil {
		return false, err
	}
	if handed := code.operatorScopes(); a.role == RoleNode && len(a.params.GetScopes()) > 0 || a.role == RoleOperator && (handed == nil || !covers(handed, a.scopes)) {
		return false, nil
	}
	a.means, a.setup = bySetupCode, code
	if code.deviceID == "" {
		code.deviceID = a.deviceID
		_, err = a.tx.Exec(`UPDATE setup_codes SET device_id = ? WHERE setup_id = ?`, a.deviceID, code.id)
	}
	return true, err
}

// fitsSetupCode reports whether this is the sort of client that the code was made for.
func (a *attempt) fitsSetupCode() bool {
	platform, family := foldASCII(a.client.GetPlatform()), foldASCII(a.client.GetDeviceFamily())
	switch {
	case a.role != RoleNode:
		return false
	case a.setup.access == pb.SetupAccess_SETUP_ACCESS_NODE:
		return a.is("node-host", "node")
	case a.is("openclaw-ios", "node"):
		return (strings.HasPrefix(platform, "ios") || strings.HasPrefix(platform, "ipados")) && (family == "iphone" || family == "ipad")
	}
	return a.is("openclaw-android", "node")
}

func (a *attempt) grantSetupCode() error {
	request := a.request()
	if request.Scopes = a.setup.operatorScopes(); request.Scopes != nil {
		request.Roles = append(request.Roles, RoleOperator)
	}
	if err := a.grantNow(request, pb.PairingMethod_PAIRING_METHOD_SETUP_CODE); err != nil {
		return err
	}
	if request.Scopes != nil {
		// Exactly what the code was made for, whatever the device held before.
		if err := a.endConnections(a.tx, a.deviceID, RoleOperator); err != nil {
			return err
		}
		a.hello.OtherTokens = append(a.hello.OtherTokens, a.issued(a.deviceID, a.record.issue(RoleOperator, request.GetScopes(), a.tx.Now)))
	}
	return a.record.save(a.tx)
}

// spendSetupCode records the delivery as uncertain, which it is until edge has written the hello.
func (a *attempt) spendSetupCode() error {
	a.setup.spent, a.setup.deviceName, a.hello.Confirm = a.tx.Now, a.description.GetDisplayName(), true
	_, err := a.tx.Exec(`UPDATE setup_codes SET spent_at_ms = ?, device_name = ? WHERE setup_id = ?`, a.setup.spent, a.setup.deviceName, a.setup.id)
	return err
}

// ConfirmHello completes the setup code that the caller's handshake spent, if any.
func (s *Service) ConfirmHello(caller *access.Caller) error {
	waiting, found := s.unconfirmed.LoadAndDelete(caller.ConnectionID)
	if !found {
		return nil
	}
	code := waiting.(*setupCode)
	err := s.Ledger.Write(func(tx *ledger.Tx) error {
		_, err := tx.Exec(`UPDATE setup_codes SET delivered = 1 WHERE setup_id = ?`, code.id)
		return err
	})
	code.delivered = err == nil
	s.publish(code.deviceID, &pb.DeviceEvent{Event: &pb.DeviceEvent_Setup{Setup: code.outcome()}})
	return err
}

// abandonHello announces that a connection ended before its hello was confirmed, if it did.
func (s *Service) abandonHello(connectionID string) {
	if waiting, found := s.unconfirmed.LoadAndDelete(connectionID); found {
		code := waiting.(*setupCode)
		s.Log.Warn("a setup code is spent, but its tokens may not have arrived", zap.String("setup", code.id), zap.String("device", code.deviceID))
		s.publish(code.deviceID, &pb.DeviceEvent{Event: &pb.DeviceEvent_Setup{Setup: code.outcome()}})
	}
}
