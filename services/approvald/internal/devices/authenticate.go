package devices

import (
	"cmp"
	"errors"
	"strconv"
	"time"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// means is how a handshake authenticated.
type means int

const (
	// byNothing is the approval page before it is paired. It can only ask, and collect what was granted.
	byNothing means = iota
	bySharedToken
	byDeviceToken
	bySetupCode
	byInvite
	byProvider
	// byInviteAgain is a browser that an invite has paired, and that never got its token.
	byInviteAgain
)

func (a *attempt) sharedSecret() string {
	return cmp.Or(a.params.GetAuth().GetToken(), a.params.GetAuth().GetPassword())
}

// authenticate sets means from the first good credential of a device: a code, the shared token, or its own token.
func (a *attempt) authenticate() (*refusal, error) {
	auth := a.params.GetAuth()
	var badCode, badShared, badOwn *refusal
	if code := auth.GetBootstrapToken(); code != "" {
		var err error
		badCode, err = a.tryCode(code)
		if badCode == nil || err != nil {
			return nil, err
		}
	}
	// Clients send a stored device token as auth.token. That is no guess at the shared one.
	ownInToken := a.matches(a.record, a.role, auth.GetToken())
	if a.sharedSecret() != "" && !ownInToken {
		badShared = a.trySharedToken(refusedTokenRetry)
		if badShared == nil {
			return nil, nil
		}
	}
	if own := auth.GetDeviceToken(); own != "" || ownInToken {
		badOwn = a.try(wrongDeviceToken, refusedDeviceToken, func() bool { return a.matches(a.record, a.role, cmp.Or(own, auth.GetToken())) })
		if badOwn == nil {
			a.means = byDeviceToken
			if !a.page && !covers(a.record.live(a.role).Scopes, a.scopes) {
				return refusedScopes, nil
			}
			return nil, nil
		}
	}
	if refused := cmp.Or(badCode, badOwn, badShared); refused != nil || a.page {
		return refused, nil
	}
	return refusedNoToken, nil
}

// try runs check unless the source is locked out, and counts the result.
func (a *attempt) try(failureKind failureKind, wrong *refusal, check func() bool) *refusal {
	who := counterKey{a.source, failureKind}
	if wait := a.lockout.remaining(who); wait > 0 {
		return refusedFor(wait)
	}
	if !check() {
		a.lockout.countFailure(who)
		return wrong
	}
	a.lockout.reset(who)
	return nil
}

func (a *attempt) trySharedToken(wrong *refusal) *refusal {
	return a.try(wrongSharedToken, wrong, func() bool {
		held := a.holds(a.sharedSecret(), pb.TokenRole_TOKEN_ROLE_GATEWAY)
		if held {
			a.means = bySharedToken
		}
		return held
	})
}

// holds reports whether secret is a token of this role, and if so ties the connection to it.
func (a *attempt) holds(secret string, role pb.TokenRole) bool {
	credential := a.Tokens.Match(secret, role)
	if credential != nil {
		a.credentials = append(a.credentials, credential)
	}
	return credential != nil
}

// isRuntime reports whether an admitted socket is the approval runtime. A wrong token is no error.
func (a *attempt) isRuntime() bool {
	return a.facts.GetLocal() && a.isBackend() && access.Implies(a.scopes, access.ScopeApprovals) &&
		a.holds(a.params.GetAuth().GetApprovalRuntimeToken(), pb.TokenRole_TOKEN_ROLE_RUNTIME)
}

// tryCode takes an invite code from the approval page, and a setup code's token from all other clients.
func (a *attempt) tryCode(code string) (refused *refusal, err error) {
	if a.page {
		return a.redeemInvite(code)
	}
	refused = a.try(wrongSetupCode, refusedCode, func() (good bool) {
		good, err = a.claimSetupCode(code)
		return good || err != nil
	})
	return refused, err
}

// redeemInvite leaves the counting to the directory, whose limit is stricter because the codes are short.
func (a *attempt) redeemInvite(code string) (*refusal, error) {
	if token := a.record.live(a.role); token != nil && token.LastUsed == 0 && token.Rotated == 0 {
		again, err := a.People.WasRedeemedBy(a.tx, code, access.Identity{ID: a.deviceID})
		if again || err != nil {
			a.means = byInviteAgain
			return nil, err
		}
	}
	invite, err := a.People.Redeem(a.tx, code, access.Identity{ID: a.deviceID}, a.source)
	if known, ok := errors.AsType[*fault.Error](err); ok && known.Reason == fault.LimitReached {
		wait, _ := strconv.Atoi(known.Metadata["retry_after_ms"])
		return refusedFor(time.Duration(wait) * time.Millisecond), nil
	} else if ok && known.Reason == fault.InvalidInvite {
		return refusedCode, nil
	}
	a.means, a.invitedAs = byInvite, invite.GetReviewer()
	if invite.GetAuditor() {
		a.scopes = []string{access.ScopeAudit}
	}
	if invite.GetAdmin() {
		a.scopes = union(a.scopes, []string{access.ScopeAdmin})
	}
	return nil, err
}
