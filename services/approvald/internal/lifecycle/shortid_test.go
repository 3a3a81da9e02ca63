package lifecycle

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

func TestWhatWasTypedFromAListingNeverFindsALaterRequest(t *testing.T) {
	const random, uuid, ambiguous = "k3f9x2ab0012", "0c1d2e3f-1111-4222-8333-444455556666", "ambiguous-id"
	var (
		stays     = func(*fixture, *pb.Approval) {}
		answered  = func(f *fixture, a *pb.Approval) { f.decide(a, deny) }
		restarted = func(f *fixture, _ *pb.Approval) { f.restart() }
		longGone  = func(f *fixture, a *pb.Approval) { f.decide(a, deny); f.advance(2 * listingLifetime) }
		colleague = func(f *fixture, a *pb.Approval) {
			_, err := f.answer(connection("phone"), a, deny)
			assert.NoError(f.t, err)
		}
		withdrawn = func(f *fixture, a *pb.Approval) {
			_, err := f.Cancel(f.agent, &pb.CancelApprovalRequest{Id: a.Id})
			assert.NoError(f.t, err)
		}
	)
	for name, c := range map[string]struct {
		listed            string
		then              func(*fixture, *pb.Approval)
		later, typed      string
		native, byGateway string
	}{
		"a newcomer named as the start":    {random, stays, "k3f9x2", "k3f9x2", ambiguous, ambiguous},
		"the same for a UUID":              {uuid, stays, "0c1d2e3f", "0c1d2e3f", ambiguous, ambiguous},
		"the same inside closing digits":   {random, stays, "k3f9x2ab00", "k3f9x2ab00", ambiguous, ambiguous},
		"the same for a name":              {"Deploy-eu", stays, "deploy", "deploy", ambiguous, "deploy"},
		"said to be whole":                 {random, stays, "k3f9x2", "k3f9x2=", "k3f9x2", "k3f9x2"},
		"said to be whole, and is not":     {random, stays, "other", "k3f9x2=", "not-found", "not-found"},
		"swapped for a like id":            {random, withdrawn, "k3f9x2zzzzzz", "k3f9x2", ambiguous, ambiguous},
		"swapped for the start":            {"deploy-eu", withdrawn, "deploy", "deploy", ambiguous, "deploy"},
		"swapped across a restart":         {random, restarted, "k3f9x2", "k3f9x2", ambiguous, ambiguous},
		"answered by a colleague":          {random, answered, "k3f9x2", "k3f9x2", ambiguous, ambiguous},
		"a shorter name after an answer":   {"build-7-test", answered, "build-7", "build-7", "build-7", "build-7"},
		"the same after a colleague's":     {"deploy-eu", colleague, "deploy", "deploy", ambiguous, "deploy"},
		"listed long ago":                  {random, longGone, "k3f9x2zzzzzz", "k3f9x2", "k3f9x2zzzzzz", "k3f9x2zzzzzz"},
		"a whole id before a longer one":   {"deploy", stays, "deploy-eu", "deploy", "deploy", "deploy"},
		"a number after a longer number":   {"job-10", stays, "job-1", "job-1", "job-1", "job-1"},
		"a number is never a start":        {"job-10", stays, "other", "job-1", "not-found", "not-found"},
		"a start that nothing else shares": {random, stays, "other", "K3F", random, random},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			c.then(f, f.ask(f.agent, command("ls"), withID(c.listed)))
			f.advance(time.Second)
			f.ask(f.agent, command("reboot"), withID(c.later))
			got, err := f.Get(t.Context(), f.admin, &pb.GetApprovalRequest{Id: c.typed, MatchPrefix: true})
			assert.Equal(t, c.native, got.GetApproval().GetId()+words.Of(fault.ReasonOf(err)))
			found, err := f.FindLegacy(t.Context(), approvalRuntime(), pb.Kind_KIND_EXEC, c.typed)
			assert.Equal(t, c.byGateway, found.GetId()+words.Of(fault.ReasonOf(err)))
		})
	}
}

func TestARepeatedStartNeverMovesOnToARequestOfThatName(t *testing.T) {
	f := newFixture(t)
	typed := &pb.GetApprovalRequest{Id: "deploy", MatchPrefix: true}
	f.ask(f.agent, command("ls"), withID("deploy-eu"))
	first, err := f.Get(t.Context(), f.admin, typed)
	assert.NoError(t, err)
	f.decide(first.Approval, allowOnce)
	f.ask(f.agent, command("reboot"), withID("deploy"))
	_, err = f.Get(t.Context(), f.admin, typed)
	requireFault(t, fault.AmbiguousID, err)
}
