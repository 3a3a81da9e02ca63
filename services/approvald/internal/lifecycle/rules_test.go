package lifecycle

import (
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/approval"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

func offeringAlways(req *pb.RequestApprovalRequest) {
	req.Decisions = []pb.Decision{allowOnce, allowAlways}
}

func TestRulesComeBeforeGrantsForEveryRequester(t *testing.T) {
	f := newFixture(t)
	f.grant(inShop("make deploy"), nil)
	f.grant(inShop("make clean"), nil)
	f.configure(`rules:
- {name: tests, match: {commands: make test}, decision: allow}
- {name: deploys, match: {commands: make deploy}, decision: ask, reason: Check the calendar.}
- {name: no-clean, match: {commands: make clean}, decision: deny, reason: It wipes the cache.}`)

	denied := f.get(f.ask(f.agent, inShop("make clean"), usingGrants).Id)
	requireOutcome(t, "denied rule", denied)
	assert.Equal(t, []string{"no-clean", "It wipes the cache."}, []string{denied.Outcome.Rule, denied.Outcome.Note})
	asked := f.ask(f.agent, inShop("make deploy"), usingGrants)
	requireOutcome(t, "pending", asked)
	assert.Equal(t, []pb.Decision{allowOnce, deny}, asked.Presentation.Decisions)
	assert.Equal(t, "Check the calendar.", asked.Presentation.AskReason)

	requireOutcome(t, "allowed rule", f.ask(connection(""), command("make test"), offeringAlways))
	requireOutcome(t, "denied rule", f.ask(connection(""), command("make clean")))
	requireOutcome(t, "allowed rule", f.ask(f.agent, command("make test")))
	requireOutcome(t, "pending", f.ask(f.agent, command("make test"), func(req *pb.RequestApprovalRequest) { req.Decisions = []pb.Decision{allowOnce} }))
	assert.NotContains(t, f.ask(connection(""), command("make deploy"), offeringAlways).Presentation.Decisions, allowAlways)
	for label, want := range map[string]float64{"person": 2, "deny-rule": 2, "allow-rule": 2} {
		assert.Equal(t, want, testutil.ToFloat64(f.observer.calls.WithLabelValues(label)), label)
	}
}

func TestANewRuleReachesWhatIsPendingOrUnused(t *testing.T) {
	f := newFixture(t)
	f.configure("rules: [{name: tests, match: {commands: make test}, decision: allow}]")
	byRule, byPerson := f.ask(f.agent, inShop("make test"), usingGrants), f.decide(f.ask(f.agent, inShop("make dist")), allowOnce)
	spared := f.decide(f.ask(f.agent, inShop("make lint")), allowOnce)
	durable := f.ask(f.agent, inShop("true\nmake clean"), func(req *pb.RequestApprovalRequest) { req.Durable = true })
	edit := f.ask(f.agent, toolInShop("Edit", &pb.Workspace{Writes: []string{"/srv/shop/db/a.sql"}}))

	f.configure("rules: [{name: db, match: {under: /srv/shop/db}, decision: deny}]")
	requireOutcome(t, "denied rule", f.get(edit.Id))
	requireFault(t, fault.AllowLapsed, f.consume(f.agent, byRule.Id, inShop("make test")))

	f.configure("rules: [{name: no-dist, match: {commands: make dist}, decision: deny}, {name: lint, match: {commands: make lint}, decision: ask}]")
	assert.NoError(t, f.consume(f.agent, spared.Id, inShop("make lint")))
	assert.ErrorContains(t, f.consume(f.agent, byPerson.Id, inShop("make dist")), "no-dist now denies it")

	f.restart()
	f.configure("rules: [{name: no-clean, match: {commands: make clean}, decision: deny}]")
	requireOutcome(t, "denied rule", f.get(durable.Id))
}

func TestAReloadLeavesARequestOnItsRouteByFile(t *testing.T) {
	f := newFixture(t)
	const routes = `reviewers: {ana: {devices: ana-phone}, ben: {devices: ben-phone}}
routes: [{match: {under: /srv/shop/db}, reviewers: ana, durable: true}, {reviewers: ben}]`
	f.configure(routes)
	asked := f.ask(f.agent, toolInShop("Edit", &pb.Workspace{Writes: []string{"/srv/shop/db/a.sql"}}))
	for range 2 {
		f.configure(routes)
		assert.Equal(t, []string{asked.Id}, f.listed(connection("ana-phone")))
		assert.Empty(t, f.listed(connection("ben-phone")))
		f.restart()
	}
}

type alertRecorder struct {
	recorder
	alerts []string
}

func (a *alertRecorder) Alert(_ *ledger.Tx, r *approval.Record) error {
	a.alerts = append(a.alerts, r.ID)
	return nil
}

func TestTheGateGuardsItselfAndTellsPeopleOnceInAWhile(t *testing.T) {
	courier := &alertRecorder{}
	f := newFixture(t, courier)
	f.configure(`rules: [{name: all, match: {agents: "*"}, decision: allow}]`)
	breach := func(id string) {
		asked := f.ask(f.agent, inShop("approvalctl allow abc"), usingGrants, withID(id), func(req *pb.RequestApprovalRequest) { req.Delivery.Suppress = true })
		requireOutcome(t, "denied rule", asked)
		require.Equal(t, "self-guard", asked.Outcome.Rule)
	}
	breach("first")
	breach("second")
	f.advance(alertInterval)
	breach("third")
	assert.Equal(t, []string{"first", "third"}, courier.alerts)
}

func TestAChatSeesOnlyTheGrantsOfItsRoutes(t *testing.T) {
	f := newFixture(t)
	f.configure(`channels: {telegram: {}, qq: {}}
reviewers: {ana: {accounts: {telegram: "1", qq: "1"}}, ben: {accounts: {telegram: "2"}}}
routes: [{reviewers: ana, channels: telegram}]`)
	id := f.grant(inShop("go test"), suggested)
	for _, stranger := range [][2]string{{"telegram", "2"}, {"qq", "1"}} {
		list, err := f.Grants.List(t.Context(), channelToken(stranger[0]), f.Config(), &pb.ListGrantsRequest{SenderId: stranger[1]})
		require.NoError(t, err)
		assert.Empty(t, list.Grants)
		_, err = f.Grants.Revoke(channelToken(stranger[0]), f.Config(), &pb.RevokeGrantRequest{Id: id, SenderId: stranger[1]})
		requireFault(t, fault.NotFound, err)
	}
	_, err := f.Grants.List(t.Context(), channelToken("telegram"), f.Config(), &pb.ListGrantsRequest{})
	requireFault(t, fault.InvalidRequest, err)
	revoked, err := f.Grants.Revoke(channelToken("telegram"), f.Config(), &pb.RevokeGrantRequest{Id: id, SenderId: "1"})
	require.NoError(t, err)
	assert.Equal(t, "ana", revoked.Grant.RevokedBy)
}
