package devices

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

const (
	requestLifetime  = 5 * time.Minute
	maxRequestScopes = 32

	// Requests without a credential have room of their own, so that strangers cannot crowd out the others.
	maxRequests                   = 1000
	maxAnonymousRequests          = 50
	maxAnonymousRequestsPerSource = 5
)

// Why a handshake needs pairing.
const (
	notPaired       = "not-paired"
	metadataUpgrade = "metadata-upgrade"
	roleUpgrade     = "role-upgrade"
	scopeUpgrade    = "scope-upgrade"
)

// With "pairing required: " before it and the request's id after it, each must fit a close frame's 123 bytes.
var pairingTexts = map[string]string{
	notPaired:       "device is not approved yet",
	metadataUpgrade: "device platform changed and must be approved again",
	roleUpgrade:     "device is asking for a role that is not approved",
	scopeUpgrade:    "device is asking for more scopes than are approved",
}

func requestDetails(request *pb.PairingRequest) journal.Details {
	return journal.Details{
		"roles": strings.Join(request.GetRoles(), " "), "scopes": sanitize.Line(strings.Join(request.GetScopes(), " ")), "address": request.GetRemoteIp(),
	}
}

// closeRequest ends a request, stored or not, and says how.
func (s *Service) closeRequest(tx *ledger.Tx, request *pb.PairingRequest, approved bool) error {
	s.announce(tx, request.GetDeviceId(), &pb.DeviceEvent{Event: &pb.DeviceEvent_Resolved{Resolved: &pb.PairingResolution{
		RequestId: request.GetId(), DeviceId: request.GetDeviceId(), Approved: approved, Time: tx.Now.Proto(),
	}}})
	return store.DeletePairingRequest(tx, request.GetId())
}

// withdrawRequest rejects the device's request, if it has one.
func (s *Service) withdrawRequest(tx *ledger.Tx, deviceID string) error {
	request, err := store.PairingRequestOf(tx, deviceID)
	if request == nil {
		return err
	}
	return s.closeRequest(tx, request, false)
}

// request returns what this handshake asks for, under a new id.
func (a *attempt) request() *pb.PairingRequest {
	return &pb.PairingRequest{
		Id: uuid.NewString(), DeviceId: a.deviceID, PublicKey: a.publicKey, Description: a.description,
		Role: a.role, Roles: []string{a.role}, Scopes: a.scopes, RemoteIp: a.remoteIP, Origin: shown(a.facts.GetOrigin()),
		Repair: a.record != nil, Anonymous: a.means == byNothing,
		CreateTime: a.tx.Now.Proto(), ExpireTime: a.tx.Now.Add(requestLifetime).Proto(),
	}
}

// askOwner makes sure that a request for this handshake waits for an operator, and refuses the handshake.
func (a *attempt) askOwner(reason string, waiting *pb.PairingRequest) (*refusal, error) {
	if waiting == nil && slices.Contains(a.params.GetCaps(), capAwaitPairing) {
		return refusedUntilPaired("the pairing request was rejected or has expired", &pb.NeededPairing{Reason: reason}), nil
	}
	request := a.request()
	if waiting != nil && waiting.GetAnonymous() == request.GetAnonymous() {
		if slices.Contains(waiting.GetRoles(), a.role) && covers(waiting.GetScopes(), a.scopes) && samePlatform(waiting.GetDescription(), a.description) {
			return a.pairingRequired(reason, waiting), nil
		}
		// The wider request gets a new id, so that approving the old one cannot grant what nobody has seen.
		request.Roles = union(waiting.GetRoles(), request.GetRoles())
		// Past any real set of scopes it starts over, so that asking again and again cannot grow it without end.
		if scopes := union(waiting.GetScopes(), request.GetScopes()); len(scopes) <= maxRequestScopes {
			request.Scopes = scopes
		}
	}
	if refused, err := a.checkRoom(request); refused != nil || err != nil {
		return refused, err
	}
	if waiting != nil {
		if err := a.closeRequest(a.tx, waiting, false); err != nil {
			return nil, err
		}
	}
	err := store.InsertPairingRequest(a.tx, request, a.source, a.tx.Clock.Add(requestLifetime))
	a.announce(a.tx, a.deviceID, &pb.DeviceEvent{Event: &pb.DeviceEvent_Requested{Requested: request}})
	a.tx.OnCommit(func() {
		a.Log.Info("pairing requested", zap.String("device", a.deviceID), zap.String("request", request.GetId()), zap.String("reason", reason), zap.String("source", a.source))
	})
	return a.pairingRequired(reason, request), err
}

func (a *attempt) checkRoom(request *pb.PairingRequest) (*refusal, error) {
	if err := store.PrunePairingRequests(a.tx); err != nil {
		return nil, err
	}
	sources, err := store.PairingSources(a.tx, request.GetAnonymous(), a.deviceID)
	if err != nil {
		return nil, err
	}
	full := len(sources) >= maxRequests
	if request.GetAnonymous() {
		who := counterKey{a.source, anonymousRequest}
		if wait := a.lockout.remaining(who); wait > 0 {
			return refusedFor(wait), nil
		}
		full = len(sources) >= maxAnonymousRequests ||
			len(slices.DeleteFunc(sources, func(source string) bool { return source != a.source })) >= maxAnonymousRequestsPerSource
		if !full {
			a.lockout.countFailure(who)
		}
	}
	if full {
		return refusedFor(time.Minute), nil
	}
	return nil, nil
}

func (a *attempt) pairingRequired(reason string, request *pb.PairingRequest) *refusal {
	pairing := &pb.NeededPairing{
		Reason: reason, RequestId: request.GetId(), DeviceId: a.deviceID, Role: a.role, Scopes: a.scopes,
		KeepTrying: a.page || a.client.GetId() == controlUI || a.means == bySetupCode && reason == notPaired,
	}
	if a.record != nil {
		pairing.ApprovedRoles, pairing.ApprovedScopes = a.record.roles(), a.record.Scopes
	}
	return refusedUntilPaired("pairing required: "+pairingTexts[reason], pairing)
}

// grant adds what a request asks for to the device's record, which may be nil, and saves that.
func (s *Service) grant(tx *ledger.Tx, r *record, request *pb.PairingRequest, method pb.PairingMethod, actor access.Actor) (*record, error) {
	if r == nil {
		r = &record{ID: request.GetDeviceId(), PublicKey: request.GetPublicKey(), Created: tx.Now, Tokens: map[string]*token{}}
	}
	r.Description, r.RemoteIP, r.Method, r.Approved = request.GetDescription(), request.GetRemoteIp(), method, tx.Now
	if method == pb.PairingMethod_PAIRING_METHOD_INVITE {
		r.Expires = 0
	}
	for _, role := range request.GetRoles() {
		old := r.live(role)
		switch {
		case role == RoleNode:
			if old == nil {
				r.issue(role, nil, tx.Now)
			}
		case old == nil || request.GetAnonymous() || method == pb.PairingMethod_PAIRING_METHOD_INVITE:
			// Nothing that a revoked or lost token held, or the browser's last user, comes back unless this request names it.
			if err := errors.Join(s.endConnections(tx, r.ID, role), s.narrow(tx, r.ID, r.liveScopes(role), request.GetScopes())); err != nil {
				return nil, err
			}
			r.Scopes = union(request.GetScopes())
			r.issue(role, r.Scopes, tx.Now).Collectable = request.GetAnonymous()
		default:
			// A token that is wide enough stays, since its device may have no other credential to fetch a new one with.
			r.Scopes = union(r.Scopes, request.GetScopes())
			if !covers(old.Scopes, request.GetScopes()) {
				r.issue(role, union(old.Scopes, request.GetScopes()), tx.Now)
			}
		}
	}
	facts := requestDetails(request)
	facts["method"] = words.Of(method)
	if err := s.note(tx, journal.DevicePaired, r, actor, facts); err != nil {
		return nil, err
	}
	if err := s.closeRequest(tx, request, true); err != nil {
		return nil, err
	}
	return r, r.save(tx)
}
