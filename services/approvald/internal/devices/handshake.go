package devices

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"
	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/connections"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/signin"
)

const (
	controlUI = "openclaw-control-ui"
	capPage   = "approvald-page"
	// capAwaitPairing marks a handshake that only looks for the answer to a request, and must not open another.
	capAwaitPairing = "approvald-await-pairing"

	maxShownLength = 128
)

// attempt is one handshake while it is being judged.
type attempt struct {
	*Service
	facts       *pb.Handshake
	params      *pb.ConnectParams
	client      *pb.GatewayClient
	description *pb.DeviceDescription
	role        string
	scopes      []string
	page        bool
	source      string
	remoteIP    string

	// Set once the device has proved itself.
	deviceID, publicKey string
	// tx is set while the device is being looked at, and record if it is paired.
	tx     *ledger.Tx
	record *record

	means  means
	setup  *setupCode
	signIn *signin.Proof
	// credentials are those whose revocation ends the connection.
	credentials []*access.Credential
	hello       *pb.GatewayHello
	// invitedAs is the person whom this handshake enrols. The directory learns it only after the commit.
	invitedAs string
}

// Connect judges a handshake and sends the verdict. For an admitted socket it goes on to send its events
// until ctx ends. An error is an outage, never a verdict.
func (s *Service) Connect(ctx context.Context, request *pb.ConnectRequest, send func(*pb.ConnectResponse) error, watchers ...connections.Watcher) error {
	a := s.newAttempt(request)
	refused, err := a.judge(ctx)
	if err != nil {
		return err
	}
	if refused != nil {
		if refused.Pairing == nil && refused != signedOut {
			s.Log.Info("handshake refused", zap.String("cause", words.Of(refused.Cause)), zap.String("source", a.source), zap.String("client", a.description.GetClientId()))
		}
		return send(&pb.ConnectResponse{Message: &pb.ConnectResponse_Refused{Refused: refused}})
	}
	conn := a.connection(ctx)
	if a.hello.GetConfirm() {
		s.unconfirmed.Store(conn.Caller.ConnectionID, a.setup)
		defer s.abandonHello(conn.Caller.ConnectionID)
	}
	return s.Connections.Serve(ctx, conn, a.hello, send, append(watchers, presence{s})...)
}

func (s *Service) newAttempt(request *pb.ConnectRequest) *attempt {
	params, client := request.GetParams(), request.GetParams().GetClient()
	a := &attempt{
		Service: s, facts: request.GetHandshake(), params: params, client: client, role: params.GetRole(),
		source: sourceOf(request.GetHandshake()), hello: &pb.GatewayHello{Role: params.GetRole()},
		description: &pb.DeviceDescription{
			DisplayName: shown(client.GetDisplayName()), Platform: shown(client.GetPlatform()), DeviceFamily: shown(client.GetDeviceFamily()),
			ClientId: shown(client.GetId()), ClientMode: shown(client.GetMode()),
		},
	}
	if !a.facts.GetLocal() {
		a.remoteIP = shown(a.facts.GetClientIp())
	}
	if a.role == RoleOperator {
		a.page = slices.Contains(params.GetCaps(), capPage)
		a.scopes = wellFormed(params.GetScopes())
		if a.page {
			a.scopes = reviewerScopes
		}
	}
	return a
}

// shown prepares a client's own words for lists, cards and logs.
func shown(text string) string {
	if characters := []rune(text); len(characters) > maxShownLength {
		text = string(characters[:maxShownLength]) + "…"
	}
	return sanitize.Line(text)
}

// actor is the device, for what its own handshake changes.
func (a *attempt) actor() access.Actor {
	actor := access.Actor{
		Kind: "device", ID: a.deviceID, Surface: a.description.GetClientId(),
		Name: cmp.Or(a.invitedAs, a.reviewerOf(a.deviceID), a.description.GetDisplayName(), a.description.GetClientId()),
	}
	if a.page {
		actor.Surface = "page"
	}
	return actor
}

func (a *attempt) is(id, mode string) bool {
	return a.client.GetId() == id && a.client.GetMode() == mode
}

func (a *attempt) isBrowserClient() bool {
	return a.page || a.client.GetId() == controlUI || a.client.GetMode() == "webchat"
}

// isLocalProgram is a client on this machine that is not a web page.
func (a *attempt) isLocalProgram() bool { return a.facts.GetLocal() && a.facts.GetOrigin() == "" }

func (a *attempt) isBackend() bool { return a.is("gateway-client", "backend") }

func (a *attempt) judge(ctx context.Context) (refused *refusal, err error) {
	switch {
	case a.role != RoleOperator && a.role != RoleNode:
		return refusedRole, nil
	case (a.facts.GetOrigin() != "" || a.isBrowserClient()) && !a.facts.GetOriginAllowed():
		return refusedOrigin(a.facts.GetOrigin()), nil
	case a.page && slices.Contains(a.params.GetCaps(), capSignOut):
		return a.signOut()
	case a.params.GetDevice() == nil:
		return a.judgeWithoutDevice(), nil
	}
	a.publicKey, refused = verifyProof(a.params, a.facts.GetNonce(), a.Ledger.Now().Time())
	if refused != nil {
		return refused, nil
	}
	a.deviceID = a.params.GetDevice().GetId()
	refused, err = a.verifySignIn(ctx)
	if refused != nil || err != nil {
		return refused, err
	}
	// Judging on the writer puts the handshake wholly before or wholly after any removal.
	// A refusal is no error, because it may have stored a pairing request.
	err = a.Ledger.Write(func(tx *ledger.Tx) (err error) {
		a.tx = tx
		if a.record, err = readRecord(tx, a.deviceID); err != nil {
			return err
		}
		if a.signIn != nil {
			refused, err = a.pairSignedIn()
			return err
		}
		if a.record.expired(tx.Clock) {
			a.record = nil
			if err := a.expire(tx, a.deviceID); err != nil {
				return err
			}
		}
		refused, err = a.authenticate()
		if refused != nil || err != nil {
			return err
		}
		refused, err = a.pair()
		return err
	})
	return refused, err
}

func (a *attempt) judgeWithoutDevice() *refusal {
	switch {
	case a.page || a.client.GetId() == controlUI || a.client.GetId() == "openclaw-tui":
		return refusedBrowser
	case a.role == RoleNode || a.sharedSecret() == "":
		return refusedAnonymous
	}
	if refused := a.trySharedToken(refusedToken); refused != nil {
		return refused
	}
	if !a.isLocalProgram() || !a.is("cli", "cli") && !a.isBackend() {
		a.scopes = nil
	}
	return nil
}

// connection completes the hello of an admitted socket, which lasts as long as ctx.
func (a *attempt) connection(ctx context.Context) *connections.Conn {
	caller := &access.Caller{
		Role: access.Operator, Scopes: a.scopes, Runtime: a.isRuntime(), Surface: a.description.GetClientId(),
		Name:         cmp.Or(a.description.GetDisplayName(), a.description.GetClientId()),
		ConnectionID: uuid.NewString(), ClientID: a.description.GetClientId(), DeviceID: a.hello.GetDeviceId(),
		ByDeviceToken: a.means != bySharedToken,
	}
	caller.Credential = access.AllOf(ctx, a.credentials...)
	if a.role == RoleNode {
		caller.Role = access.Node
	}
	if slices.Contains(a.scopes, access.ScopeAudit) && !caller.IsAdmin() {
		caller.Role = access.Auditor
	}
	if a.page {
		caller.Surface = "page"
	}
	conn := &connections.Conn{
		Caller: caller, RemoteIP: a.remoteIP, OpenedAt: a.Ledger.Now(),
		Declared: &pb.ConnectParams{
			Client: a.client, Role: a.role, Caps: a.params.GetCaps(), Commands: a.params.GetCommands(),
			Permissions: a.params.GetPermissions(), PathEnv: a.params.GetPathEnv(),
		},
	}
	if caller.DeviceID != "" {
		caller.Name, conn.PairedBy = cmp.Or(a.record.Label, caller.Name), a.record.Method
	} else {
		caller.UnpairedDeviceID = a.deviceID
	}
	a.hello.Scopes, a.hello.EffectiveScopes, a.hello.ApprovalRuntime = a.scopes, implied(a.scopes, knownScopes...), caller.Runtime
	return conn
}
