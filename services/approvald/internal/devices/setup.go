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
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	setupLifetime   = 10 * time.Minute
	outcomeLifetime = 20 * time.Minute
	maxGatewayURL   = 300
)

type setupCode store.SetupCode

func (c *setupCode) outcome() *pb.SetupOutcome {
	return &pb.SetupOutcome{SetupId: c.ID, DeviceId: c.DeviceID, DeviceName: c.DeviceName, Access: c.Access, Delivered: c.Delivered, Time: c.Spent.Proto()}
}

// operatorScopes is what the code hands over beside the node role.
func (c *setupCode) operatorScopes() []string {
	switch c.Access {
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

// CreateSetupCode makes a code that pairs the first device to present it.
func (s *Service) CreateSetupCode(caller *access.Caller, request *pb.CreateSetupCodeRequest) (*pb.CreateSetupCodeResponse, error) {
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
	err = s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		code := &store.SetupCode{ID: response.GetSetupId(), Digest: s.setupDigest(secret), Access: response.GetAccess(), Expires: tx.Clock.Add(setupLifetime)}
		expires = tx.Wall(code.Expires)
		if err := store.InsertSetupCode(tx, code, tx.Clock.Add(-outcomeLifetime)); err != nil {
			return err
		}
		return s.Journal.Append(tx, journal.Entry{Type: journal.SetupCodeCreated, Subject: code.ID, Summary: words.Of(code.Access) + " access"})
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
	given = strings.TrimSpace(given)
	if given == "" && s.Site.Origin == "" {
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

// GetSetupStatus says which device a code has lately paired, if any.
func (s *Service) GetSetupStatus(ctx context.Context, request *pb.GetSetupStatusRequest) (*pb.GetSetupStatusResponse, error) {
	code, err := store.SetupCodeByID(s.Ledger.Reader(ctx), request.GetSetupId())
	now := s.Ledger.Reading()
	if code == nil || code.Spent == 0 || now.Now.Sub(code.Spent) >= outcomeLifetime || now.Clock.Sub(code.Expires) >= outcomeLifetime {
		return &pb.GetSetupStatusResponse{}, err
	}
	return &pb.GetSetupStatusResponse{Outcome: (*setupCode)(code).outcome()}, nil
}

// claimSetupCode ties a good code to this device, so that of several racers only one gets further.
func (a *attempt) claimSetupCode(secret string) (bool, error) {
	stored, err := store.OpenSetupCode(a.tx, a.setupDigest(secret), a.deviceID)
	if stored == nil {
		return false, err
	}
	code := (*setupCode)(stored)
	if handed := code.operatorScopes(); a.role == RoleNode && len(a.params.GetScopes()) > 0 || a.role == RoleOperator && (handed == nil || !covers(handed, a.scopes)) {
		return false, nil
	}
	a.means, a.setup = bySetupCode, code
	if code.DeviceID == "" {
		code.DeviceID = a.deviceID
		err = store.ReserveSetupCode(a.tx, stored)
	}
	return true, err
}

// fitsSetupCode reports whether this is the sort of client that the code was made for.
func (a *attempt) fitsSetupCode() bool {
	platform, family := foldASCII(a.client.GetPlatform()), foldASCII(a.client.GetDeviceFamily())
	switch {
	case a.role != RoleNode:
		return false
	case a.setup.Access == pb.SetupAccess_SETUP_ACCESS_NODE:
		return a.is("node-host", "node")
	case a.is("openclaw-ios", "node"):
		return (strings.HasPrefix(platform, "ios") || strings.HasPrefix(platform, "ipados")) && (family == "iphone" || family == "ipad")
	}
	return a.is("openclaw-android", "node")
}

func (a *attempt) grantSetupCode() error {
	request := a.request()
	request.Scopes = a.setup.operatorScopes()
	if request.Scopes != nil {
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
	a.setup.Spent, a.setup.DeviceName, a.hello.Confirm = a.tx.Now, a.description.GetDisplayName(), true
	if err := store.SpendSetupCode(a.tx, (*store.SetupCode)(a.setup)); err != nil {
		return err
	}
	return a.Journal.Append(a.tx, journal.Entry{Type: journal.SetupCodeRedeemed, Subject: a.setup.ID, Actor: a.actor(), Summary: words.Of(a.setup.Access) + " access"})
}

// ConfirmHello completes the setup code that the caller's handshake spent, if any.
func (s *Service) ConfirmHello(caller *access.Caller) error {
	waiting, found := s.unconfirmed.LoadAndDelete(caller.ConnectionID)
	if !found {
		return nil
	}
	code := waiting.(*setupCode)
	err := s.Ledger.Write(func(tx *ledger.Tx) error { return store.NoteSetupDelivered(tx, code.ID) })
	code.Delivered = err == nil
	s.publish(code.DeviceID, &pb.DeviceEvent{Event: &pb.DeviceEvent_Setup{Setup: code.outcome()}})
	return err
}

// abandonHello announces that a connection ended before its hello was confirmed, if it did.
func (s *Service) abandonHello(connectionID string) {
	if waiting, found := s.unconfirmed.LoadAndDelete(connectionID); found {
		code := waiting.(*setupCode)
		s.Log.Warn("a setup code is spent, but its tokens may not have arrived", zap.String("setup", code.ID), zap.String("device", code.DeviceID))
		s.publish(code.DeviceID, &pb.DeviceEvent{Event: &pb.DeviceEvent_Setup{Setup: code.outcome()}})
	}
}
