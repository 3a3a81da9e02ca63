package access

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

var people = NewRoster(map[Identity]string{{ID: "phone"}: "ana", {Channel: "qq", ID: "1"}: "ana", {Channel: "qq", ID: "2"}: "ben"})

func live(c Caller) *Caller {
	c.Credential = NewCredential()
	return &c
}

func TestWhoMayReview(t *testing.T) {
	reviewing := []string{ScopeApprovals}
	callers := map[string]*Caller{
		"admin":    live(Caller{Role: Operator, Scopes: []string{ScopeAdmin}}),
		"auditor":  live(Caller{Role: Auditor, TokenID: "t9"}),
		"runtime":  live(Caller{Role: Operator, Scopes: reviewing, Runtime: true}),
		"agent":    live(Caller{Role: Agent, TokenID: "t1"}),
		"phone":    live(Caller{Role: Operator, Scopes: reviewing, DeviceID: "phone"}),
		"desk":     live(Caller{Role: Operator, Scopes: reviewing, DeviceID: "desk"}),
		"reader":   live(Caller{Role: Operator, Scopes: []string{ScopeRead}, DeviceID: "phone"}),
		"ana-chat": live(Caller{Role: Channel, Channel: "qq", Sender: Identity{"qq", "1"}}),
		"ben-chat": live(Caller{Role: Channel, Channel: "qq", Sender: Identity{"qq", "2"}}),
	}
	token, ana := Requester{TokenID: "t1"}, []string{ReviewerKey("ana")}
	for name, c := range map[string]struct {
		consent      Consent
		resolve, see string
	}{
		"a token's, with no list": {Consent{Requester: token}, "admin desk phone runtime", "admin auditor desk phone"},
		"a device's own":          {Consent{Requester: Requester{DeviceID: "desk"}}, "admin desk runtime", "admin auditor desk"},
		"an empty list":           {Consent{Requester: token, Reviewers: []string{}}, "admin runtime", "admin auditor"},
		"ana's":                   {Consent{Requester: token, Reviewers: ana}, "admin phone runtime", "admin auditor phone"},
		"ana's, also in a chat":   {Consent{Requester: token, Reviewers: ana, Channels: []string{"qq"}}, "admin ana-chat phone runtime", "admin ana-chat auditor phone"},
	} {
		admitted := func(purpose Purpose) string {
			names := slices.Sorted(maps.Keys(callers))
			return strings.Join(slices.DeleteFunc(names, func(who string) bool { return !c.consent.Admits(callers[who], purpose, people) }), " ")
		}
		assert.Equal(t, c.resolve, admitted(Resolve), name)
		assert.Equal(t, c.see, admitted(Read), name)
	}
}

func TestAPersonInAChatIsNamedWithWhoeverSpokeForThem(t *testing.T) {
	sender := &pb.ChatSender{Channel: "qq", SenderId: "1"}
	for want, caller := range map[Actor]*Caller{
		{Kind: "channel", ID: "qq:1", Name: "ana", Surface: "qq", Via: "channel-qq"}: {Role: Channel, Channel: "qq", TokenID: "t2", Name: "channel-qq"},
		{Kind: "channel", ID: "qq:1", Name: "ana", Surface: "qq", Via: "root"}:       {Role: Operator, Scopes: []string{ScopeAdmin}, TokenID: "t3", Name: "root"},
		// A reviewer's device is not believed about who answered.
		{Kind: "device", ID: "desk", Name: "client “Desk”", Surface: "page"}: {Role: Operator, Scopes: []string{ScopeApprovals}, DeviceID: "desk", Name: "Desk", Surface: "page"},
	} {
		acting, err := caller.ActingFor(sender, people)
		require.NoError(t, err)
		assert.Equal(t, want, acting.Actor(people))
	}
	_, err := (&Caller{Role: Channel, Channel: "telegram"}).ActingFor(sender, people)
	assert.Equal(t, fault.NotAReviewer, fault.ReasonOf(err), "a worker cannot name another channel's reviewer")
}

func TestARequestIsStrandedOnceNobodyOnItsListCanAnswer(t *testing.T) {
	list := func(names ...string) Consent {
		consent := Consent{Reviewers: []string{}}
		for _, name := range names {
			consent.Reviewers = append(consent.Reviewers, ReviewerKey(name))
		}
		return consent
	}
	assert.False(t, Stranded(list("ana", "ben"), people, list("ana"), people))
	assert.True(t, Stranded(list("ana", "ben"), people, list("ben"), people), "ben has only a chat that it was not routed to")
	assert.True(t, Stranded(list("ana"), people, list("ana"), NewRoster(nil)))
	assert.False(t, Stranded(list(), people, list(), people), "it was for admins from the start")
}

func TestAnAgentTokenNamesOnlyItsOwnSessions(t *testing.T) {
	agent := &Caller{Role: Agent, AgentID: "ci"}
	key, err := agent.SessionKey(" Build-7 ", "billing")
	require.NoError(t, err)
	assert.Equal(t, "agent:ci:build-7", key)
	_, err = agent.SessionKey("agent:billing:x", "")
	assert.Equal(t, fault.Forbidden, fault.ReasonOf(err))
}

func TestAKeyThatEscapingMakesTooLongToIndexIsRefused(t *testing.T) {
	hidden := strings.Repeat("\x1b", maxKeyBytes)
	for _, names := range [][2]string{{hidden, "ci"}, {"", hidden}} {
		_, err := (&Caller{}).SessionKey(names[0], names[1])
		assert.Equal(t, fault.TooLarge, fault.ReasonOf(err))
	}
}
