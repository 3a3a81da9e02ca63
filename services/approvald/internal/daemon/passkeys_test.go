package daemon

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-webauthn/webauthn/protocol"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

const stepUpConfig = `
reviewers: {ana: {accounts: {telegram: 1}, devices: anas-browser, email: ana@example.com}}
channels: {telegram: {}}
rules: [{name: make, match: {commands: [make]}, decision: allow}]
routes:
  - {match: {kinds: question}, reviewers: [ana, ben], step_up: passkey, approvals: 2}
  - {reviewers: [ana, ben], channels: telegram, step_up: passkey}
`

// steppingUp is a daemon whose every request needs a passkey.
type steppingUp struct {
	*served
	ahead atomic.Int64
}

func serveStepUp(t *testing.T) *steppingUp {
	s, state := &steppingUp{}, newState(t)
	write(t, state.DefaultConfig(), stepUpConfig)
	s.served = serve(t, Options{State: state, LocalOrigin: "http://localhost:18789", Now: func() time.Time { return time.Now().Add(time.Duration(s.ahead.Load())) }})
	return s
}

func (s *served) passkeyAPI() pb.PasskeyServiceClient { return pb.NewPasskeyServiceClient(s.conn) }

func (s *served) passkeyCode(name string) string {
	made, err := s.passkeyAPI().CreatePasskeyCode(s.as("admin"), &pb.CreatePasskeyCodeRequest{Person: name})
	require.NoError(s.t, err)
	return made.Code
}

func (s *served) statusOf(id string) pb.Status {
	got, err := s.api().GetApproval(s.as("admin"), &pb.GetApprovalRequest{Id: id})
	require.NoError(s.t, err)
	return got.Approval.Status
}

func TestOnlyAFreshVerifiedAssertionForThatVerdictAllows(t *testing.T) {
	s := serveStepUp(t)
	ana, ben := s.withPasskey("ana"), s.withPasskey("ben")
	id, other := s.mustAsk().Id, s.mustAsk().Id
	altered := func(change func(*authenticator)) func() string {
		return func() string {
			copied := *ana.authenticator
			change(&copied)
			return copied.sign(ana.challenge(allowOf(id)))
		}
	}
	for _, c := range []struct {
		what, why string
		assertion func() string
	}{
		{"another record", "another request", func() string { return ana.sign(ana.challenge(allowOf(other))) }},
		{"another decision", "another request", func() string {
			return ana.sign(ana.challenge(&pb.PasskeyVerdict{Id: id, Decision: pb.Decision_DECISION_DENY}))
		}},
		{"adding a passkey", "another request", func() string { return ana.sign(ana.challenge(nil)) }},
		{"another person's challenge", "not given to this person", func() string { return ana.sign(ben.challenge(allowOf(id))) }},
		{"another person's assertion", "not given to this person", func() string { return ben.sign(ben.challenge(allowOf(id))) }},
		{"another person's passkey", "not valid", func() string { return ben.sign(ana.challenge(allowOf(id))) }},
		{"another key", "not valid", altered(func(a *authenticator) { a.key = ben.key })},
		{"another origin", "not valid", altered(func(a *authenticator) { a.origin = "http://localhost:3000" })},
		{"another relying party", "not valid", altered(func(a *authenticator) { a.host = "example.com" })},
		{"no user verification", "did not check a PIN", altered(func(a *authenticator) { a.flags = protocol.FlagUserPresent })},
		{"a copy", "counter has gone back", altered(func(a *authenticator) { a.count = 0 })},
		{"no JSON", "not valid", func() string { return "yes" }},
		{"a second try", "has been used", func() string {
			assertion := ana.sign(ana.challenge(allowOf(id)))
			require.Error(t, ana.allowWith(other, assertion))
			return assertion
		}},
		{"too late", "too late", func() string {
			defer s.ahead.Add(int64(5*time.Minute + time.Second))
			return ana.sign(ana.challenge(allowOf(id)))
		}},
	} {
		err := ana.allowWith(id, c.assertion())
		assert.Equal(t, fault.PasskeyRefused, sdk.Reason(err), c.what)
		assert.ErrorContains(t, err, c.why, c.what)
		require.Equal(t, pb.Status_STATUS_PENDING, s.statusOf(id), c.what)
	}
	require.NoError(t, ana.allowWith(id, ana.sign(ana.challenge(allowOf(id)))))
	assert.Equal(t, pb.Status_STATUS_ALLOWED, s.statusOf(id))
	assert.Equal(t, ana.passkeyID, s.entries("approval.voted")[0].Details["passkey"])
}

func TestWithoutAPasskeyAnAllowGetsTheLinkAndADenyWorks(t *testing.T) {
	s := serveStepUp(t)
	ana := s.withPasskey("ana")
	runtime := s.tokens.Authenticate(s.token("runtime"))
	asked, err := s.approvals.Request(t.Context(), runtime, &pb.RequestApprovalRequest{
		Action: sdk.Command("/srv", "make", "deploy"), UseGrants: true, ReviewerDeviceIds: []string{"anas-browser"}, Delivery: &pb.DeliveryOptions{WaiveRoute: true},
	})
	require.NoError(t, err)
	assert.True(t, asked.Approval.StepUp, "naming the devices does not shed the route's step-up")

	id := s.mustAsk().Id
	for name, ctx := range map[string]context.Context{"ana": ana.ctx, "admin": s.as("admin"), "runtime": s.as("runtime"), "chat": s.as("channel-telegram")} {
		for _, decision := range []pb.Decision{pb.Decision_DECISION_ALLOW_ONCE, pb.Decision_DECISION_ALLOW_ALWAYS} {
			req := &pb.ResolveApprovalRequest{Id: id, Kind: pb.Kind_KIND_EXEC, Decision: decision}
			if name == "chat" {
				req.Sender, req.PasskeyAssertion = &pb.ChatSender{Channel: "telegram", SenderId: "1"}, ana.sign(ana.challenge(allowOf(id)))
			}
			_, err := s.api().ResolveApproval(ctx, req)
			assert.Equal(t, fault.StepUpRequired, sdk.Reason(err), name)
			assert.Contains(t, sdk.NextStep(err), "http://localhost:18789/approve/"+id, name)
			_, err = s.approvals.ResolveLegacy(t.Context(), runtime, req)
			assert.Equal(t, fault.StepUpRequired, fault.ReasonOf(err), name)
		}
	}
	require.Equal(t, pb.Status_STATUS_PENDING, s.statusOf(id))
	_, err = s.api().ResolveApproval(s.as("channel-telegram"), &pb.ResolveApprovalRequest{
		Id: id, Kind: pb.Kind_KIND_EXEC, Decision: pb.Decision_DECISION_DENY, Sender: &pb.ChatSender{SenderId: "1"},
	})
	require.NoError(t, err)
	assert.Equal(t, pb.Status_STATUS_DENIED, s.statusOf(id))
}

func TestAVoteIsBoundToItsAnswerAndEndsWithItsPasskey(t *testing.T) {
	s := serveStepUp(t)
	ana, ben := s.withPasskey("ana"), s.withPasskey("ben")
	asked, err := s.api().RequestApproval(s.as("agent"), &pb.RequestApprovalRequest{
		Action:   &pb.Action{Kind: &pb.Action_Question{Question: &pb.QuestionAction{Title: "Where to?", FreeText: true}}},
		Delivery: &pb.DeliveryOptions{WaiveRoute: true},
	})
	require.NoError(t, err)
	id := asked.Approval.Id
	signFor := func(p *signer, text string) string {
		verdict := allowOf(id)
		verdict.Answer = &pb.Answer{Text: text}
		return p.sign(p.challenge(verdict))
	}
	vote := func(p *signer, assertion string) (uint32, pb.ErrorReason) {
		resp, err := s.api().ResolveApproval(p.ctx, &pb.ResolveApprovalRequest{
			Id: id, Kind: pb.Kind_KIND_QUESTION, Decision: pb.Decision_DECISION_ALLOW_ONCE, Answer: &pb.Answer{Text: "production"}, PasskeyAssertion: assertion,
		})
		return resp.GetApproval().GetQuorum().GetCounted(), sdk.Reason(err)
	}
	_, reason := vote(ana, signFor(ana, "staging"))
	assert.Equal(t, fault.PasskeyRefused, reason)
	assertion := signFor(ana, "production")
	counted, _ := vote(ana, assertion)
	assert.EqualValues(t, 1, counted)
	_, reason = vote(ana, assertion)
	assert.Equal(t, fault.PasskeyRefused, reason, "a replay")

	signedBefore := signFor(ana, "production")
	_, err = s.passkeyAPI().RemovePasskey(ben.ctx, &pb.RemovePasskeyRequest{Id: ana.passkeyID})
	assert.Equal(t, fault.NotFound, sdk.Reason(err))
	_, err = s.passkeyAPI().RemovePasskey(ana.ctx, &pb.RemovePasskeyRequest{Id: ana.passkeyID})
	require.NoError(t, err)
	_, reason = vote(ana, signedBefore)
	assert.Equal(t, fault.PasskeyRefused, reason)
	counted, _ = vote(ben, signFor(ben, "production"))
	assert.EqualValues(t, 1, counted)
}

func TestAddingAPasskeyTakesMoreThanASession(t *testing.T) {
	s := serveStepUp(t)
	ana := s.signedIn("ana")
	brief, err := s.passkeyAPI().CreatePasskeyCode(s.as("admin"), &pb.CreatePasskeyCodeRequest{Person: "Ana", Lifetime: durationpb.New(time.Minute)})
	require.NoError(t, err)
	s.ahead.Add(int64(2 * time.Minute))
	for _, code := range []string{"", brief.Code, s.passkeyCode("ben")} {
		assert.Equal(t, fault.InvalidInvite, sdk.Reason(ana.add(byCode(code))))
	}
	browser := &access.Caller{Role: access.Operator, Scopes: []string{access.ScopeAdmin}, DeviceID: "anas-browser", Credential: access.NewCredential()}
	_, err = s.passkeys.CreateCode(browser, &pb.CreatePasskeyCodeRequest{Person: "ana@example.com"})
	assert.Equal(t, fault.Forbidden, fault.ReasonOf(err), "not even an admin's")

	code := s.passkeyCode("Ana@example.com")
	unverified := ana.onAnotherDevice()
	unverified.flags = protocol.FlagUserPresent
	assert.Equal(t, fault.PasskeyRefused, sdk.Reason(unverified.add(byCode(code))))
	rival, err := s.passkeyAPI().BeginPasskeyRegistration(ana.ctx, byCode(code))
	require.NoError(t, err)
	require.NoError(t, ana.add(byCode(strings.ToLower(strings.ReplaceAll(code, "-", " ")))))
	assert.Equal(t, fault.InvalidInvite, sdk.Reason(ana.onAnotherDevice().finish(rival.Options)), "a code adds one passkey")

	phone := ana.onAnotherDevice()
	assert.Equal(t, fault.PasskeyRefused, sdk.Reason(phone.finish(ana.challenge(nil))), "a challenge is no proof")
	assert.Equal(t, fault.PasskeyRefused, sdk.Reason(phone.add(byAssertion(ana.sign(ana.challenge(allowOf("x")))))))
	require.NoError(t, phone.add(byAssertion(ana.sign(ana.challenge(nil)))))
	added := s.entries("passkey.added")
	require.Len(t, added, 2)
	assert.Equal(t, "ana", added[1].Actor.Name)
	assert.Equal(t, ana.passkeyID, added[1].Details["by_passkey"])
	assert.NotContains(t, fmt.Sprint(s.entries("")), code)

	_, err = s.passkeyAPI().ListPasskeys(s.signedIn("ben").ctx, &pb.ListPasskeysRequest{Person: "ana"})
	assert.Equal(t, fault.Forbidden, sdk.Reason(err))
}

func TestARemovalTakesThePasskeysItsDryRunListsAndReinstatingReturnsNone(t *testing.T) {
	s := serveStepUp(t)
	ben, id := s.withPasskey("ben"), s.mustAsk().Id
	code, signedBefore := s.passkeyCode("ben"), ben.sign(ben.challenge(allowOf(id)))
	for _, dryRun := range []bool{true, false} {
		removal, err := s.admin().RemoveReviewer(s.as("admin"), &pb.RemoveReviewerRequest{Name: "Ben", DryRun: dryRun})
		require.NoError(t, err)
		assert.Contains(t, fmt.Sprint(removal.Ended), ben.passkeyID)
	}
	_, err := s.admin().ReinstateReviewer(s.as("admin"), &pb.ReinstateReviewerRequest{Name: "ben"})
	require.NoError(t, err)
	ben.ctx = s.signedIn("ben").ctx
	assert.Equal(t, fault.PasskeyRefused, sdk.Reason(ben.allowWith(id, signedBefore)))
	assert.Equal(t, fault.InvalidInvite, sdk.Reason(ben.add(byCode(code))))
	assert.Equal(t, pb.Status_STATUS_PENDING, s.statusOf(id))
}

func TestPasskeysEndWithTheirPersonAndStayEndedAfterARestore(t *testing.T) {
	s := serveStepUp(t).served
	ana, _, cy := s.withPasskey("ana"), s.withPasskey("ben"), s.withPasskey("cy")
	code := s.passkeyCode("ana")
	require.NoError(t, s.Close())
	backup := newState(t)
	copyLedger(t, s.State, backup)

	s = serve(t, s.Options)
	ana.s = s
	require.NoError(t, ana.onAnotherDevice().add(byCode(code)))
	_, err := s.passkeyAPI().RemovePasskey(s.as("admin"), &pb.RemovePasskeyRequest{Id: ana.passkeyID})
	require.NoError(t, err)
	_, err = s.admin().RemoveReviewer(s.as("admin"), &pb.RemoveReviewerRequest{Name: "ben"})
	require.NoError(t, err)
	assert.Len(t, s.entries("passkey.removed"), 2)
	require.NoError(t, s.Close())

	copyLedger(t, backup, s.State)
	s = serve(t, s.Options)
	ana.s = s
	left, err := s.passkeyAPI().ListPasskeys(s.as("admin"), &pb.ListPasskeysRequest{Everyone: true})
	require.NoError(t, err)
	require.Len(t, left.Passkeys, 1)
	assert.Equal(t, cy.passkeyID, left.Passkeys[0].Id)
	assert.Equal(t, fault.InvalidInvite, sdk.Reason(ana.onAnotherDevice().add(byCode(code))))
}

func TestCheckAndDoctorSayWhenStepUpCannotWork(t *testing.T) {
	s := serveStepUp(t)
	s.withPasskey("ana")
	status, err := s.Status(t.Context())
	require.NoError(t, err)
	blocking := map[int32]bool{}
	for _, warning := range status.ConfigWarnings {
		if strings.Contains(warning.Message, "these have none for localhost: ben") {
			blocking[warning.Route] = warning.Blocking
		}
	}
	assert.Equal(t, map[int32]bool{1: true, 2: false}, blocking)

	for origin, why := range map[string]string{
		"": "no public URL", "http://127.0.0.1:18789": "browsers need a host name", "http://approve.example.com": "not https",
		"https://approve.example.com": "none for approve.example.com: ana, ben",
	} {
		_, warnings, err := Check(t.Context(), Options{State: s.State, Site: settings.Site{Origin: origin}}, s.State.DefaultConfig())
		require.NoError(t, err)
		assert.Contains(t, fmt.Sprint(warnings), why)
	}
}

func TestAChatOffersTheLinkInPlaceOfAllow(t *testing.T) {
	state := newState(t)
	write(t, state.DefaultConfig(), stepUpConfig)
	s := serve(t, Options{State: state, Site: settings.Site{Origin: "https://gate.example"}})
	asked, chats, worker := s.mustAsk(), pb.NewChannelServiceClient(s.conn), s.as("channel-telegram")
	found, err := chats.GetCard(worker, &pb.GetCardRequest{Id: asked.Id, Sender: &pb.ChatSender{SenderId: "1"}})
	require.NoError(t, err)
	require.Len(t, found.Card.Buttons, 2)
	assert.Equal(t, pb.Decision_DECISION_DENY, found.Card.Buttons[0].GetApproval().GetDecision())
	assert.Equal(t, asked.Url, found.Card.Buttons[1].GetUrl())

	for _, word := range []string{"allow-once", "allow-always"} {
		heard, err := pb.NewConversationServiceClient(s.conn).HandleMessage(worker, &pb.HandleMessageRequest{
			Event: &pb.ChatEvent{SenderId: "1", Chat: &pb.Chat{Id: "1"}}, Text: "/approve " + asked.Id + " " + word,
		})
		require.NoError(t, err)
		assert.Contains(t, fmt.Sprint(heard.Replies), asked.Url)
	}
	assert.Equal(t, pb.Status_STATUS_PENDING, s.statusOf(asked.Id))
}
