// Package signin lets people in through an OpenID Connect provider, by the code flow with PKCE.
package signin

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"go.uber.org/zap"
	"golang.org/x/oauth2"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/identity"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timers"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	ticketLifetime = 10 * time.Minute
	maxCodeBytes   = 8 << 10
	// Anybody can begin a sign-in, so strangers must not decide how many calls the provider gets at once.
	maxCalls = 16
)

// Options is what a Service works with.
type Options struct {
	identity.Options
	People *identity.People
	Tokens *identity.Tokens
	// EndBrowsers removes the browsers that a person has signed in on through the provider.
	EndBrowsers func(tx *ledger.Tx, person string) error
	Log         *zap.Logger
}

// Service signs people in, and keeps their accounts and claimed groups.
type Service struct {
	Options
	// Expiries ends the groups of each person's latest sign-in. It needs to be run.
	Expiries *timers.Queue
	provider atomic.Pointer[Provider]
	calls    chan struct{}
}

// Open returns a Service that has no provider until Configure gives it one.
func Open(ctx context.Context, options Options) (s *Service, err error) {
	s = &Service{Options: options, calls: make(chan struct{}, maxCalls)}
	s.Expiries, err = timers.Open(ctx, s.Ledger, "sign-in", s.expire)
	return s, err
}

// ticket is one sign-in under way. Its client keeps the text, from which approvald's key derives the rest again,
// so beginning stores nothing. Nobody else can work out the state of a text, which is what makes the text genuine.
type ticket struct {
	state, nonce, verifier string
	expires                timestamp.Due
}

// readTicket takes "<expiry>.<loopback port>.<random>".
func (s *Service) readTicket(p *Provider, text string) ticket {
	derive := func(purpose string) string {
		digest := s.Key.Digest("sign-in "+purpose, p.Issuer, p.ClientID, text)
		return base64.RawURLEncoding.EncodeToString(digest[:])
	}
	expiry, rest, _ := strings.Cut(text, ".")
	expires, _ := strconv.ParseInt(expiry, 10, 64)
	t := ticket{state: derive("state"), nonce: derive("nonce"), verifier: derive("verifier"), expires: timestamp.Due(expires)}
	// Edge reads the port from the state.
	if port, _, _ := strings.Cut(rest, "."); port != "0" {
		t.state += "." + port
	}
	return t
}

var errNoProvider = fault.New(fault.NotFound, "this approvald has no sign-in provider", "Ask an admin for an invite code or a reviewer token.")

// call runs work with the provider, within the limits on time and on calls at once.
func (s *Service) call(ctx context.Context, work func(context.Context, *Provider) error) error {
	p := s.provider.Load()
	if p == nil {
		return errNoProvider
	}
	ctx, cancel := p.calling(ctx)
	defer cancel()
	select {
	case s.calls <- struct{}{}:
		defer func() { <-s.calls }()
		return work(ctx, p)
	case <-ctx.Done():
		return fault.New(fault.LimitReached, "too many people are signing in at once", "Try again in a moment.").With("limit", "sign_ins")
	}
}

// ProviderName is empty if there is no provider.
func (s *Service) ProviderName() string {
	if p := s.provider.Load(); p != nil {
		return p.Name
	}
	return ""
}

// Begin returns where to send a person, and the ticket that their client must keep.
func (s *Service) Begin(ctx context.Context, req *pb.BeginSignInRequest) (*pb.BeginSignInResponse, error) {
	if req.LoopbackPort > math.MaxUint16 {
		return nil, fault.Invalid("loopback_port is not a port")
	}
	response := &pb.BeginSignInResponse{Ticket: fmt.Sprintf("%d.%d.%s", s.Ledger.Clock().Add(ticketLifetime), req.LoopbackPort, rand.Text())}
	return response, s.call(ctx, func(ctx context.Context, p *Provider) error {
		known, err := p.endpoints(ctx)
		if err == nil {
			t := s.readTicket(p, response.Ticket)
			response.Url = known.client.AuthCodeURL(t.state, oidc.Nonce(t.nonce), oauth2.S256ChallengeOption(t.verifier))
		}
		return err
	})
}

// Verify asks the provider who has signed in. It changes nothing, and must not run inside a transaction.
func (s *Service) Verify(ctx context.Context, req *pb.FinishSignInRequest) (proof *Proof, _ error) {
	if len(req.Ticket)+len(req.Code) > maxCodeBytes {
		return nil, fault.Oversized("code", maxCodeBytes, "bytes")
	}
	err := s.call(ctx, func(ctx context.Context, p *Provider) (err error) {
		t := s.readTicket(p, req.Ticket)
		switch {
		case subtle.ConstantTimeCompare([]byte(t.state), []byte(req.State)) != 1:
			return failed("the provider's answer belongs to another sign-in", again)
		case t.expires <= s.Ledger.Clock():
			return failed("the sign-in took more than 10 minutes", again)
		}
		proof, err = p.redeem(ctx, t, req.Code, func() time.Time { return s.Ledger.Now().Time() })
		return err
	})
	return proof, err
}

// Finish trades the provider's code for a reviewer token.
func (s *Service) Finish(ctx context.Context, req *pb.FinishSignInRequest) (*pb.FinishSignInResponse, error) {
	proof, err := s.Verify(ctx, req)
	if err != nil {
		return nil, err
	}
	response, admission := &pb.FinishSignInResponse{}, Admission{}
	err = s.Ledger.Write(func(tx *ledger.Tx) (err error) {
		admission, err = s.Admit(tx, proof, "cli")
		if err != nil || admission.Refusal != nil {
			return err
		}
		response.Groups = s.People.GroupsOf(admission.Person)
		response.Token, response.Secret, err = s.Tokens.CreateSignedIn(tx, admission.Person, admission.Expires)
		return err
	})
	if err == nil && admission.Refusal != nil {
		return nil, admission.Refusal
	}
	return response, err
}

// SignOut revokes the caller's own reviewer token.
func (s *Service) SignOut(caller *access.Caller) error {
	if !caller.ReviewerToken {
		return fault.New(fault.Forbidden, "only a reviewer token can sign itself out", "An admin ends any other with `approvalctl token revoke`.")
	}
	return s.Tokens.SignOut(caller)
}

// Check says what would keep people from signing in.
func (s *Service) Check(ctx context.Context) (*pb.CheckProviderResponse, error) {
	p := s.provider.Load()
	if p == nil {
		return &pb.CheckProviderResponse{}, nil
	}
	response := &pb.CheckProviderResponse{Issuer: p.Issuer, RedirectUrl: p.redirectURL}
	if problem, found := errors.AsType[*fault.Error](p.check(ctx)); found {
		response.Problem, response.NextStep = problem.Message, problem.NextStep
		if problem.Cause != nil {
			response.Problem, response.NextStep = sanitize.Line(problem.Cause.Error()), "Check oidc.issuer, and that approvald's machine can reach it."
		}
	}
	accounts, err := store.ProviderAccounts(s.Ledger.Reader(ctx))
	var latest timestamp.Millis
	for _, account := range accounts {
		latest = max(latest, account.SignedIn)
	}
	response.LastSignInTime = latest.Proto()
	return response, err
}
