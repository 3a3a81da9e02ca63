package crash_test

import (
	"fmt"
	"math/rand/v2"
	"time"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/surface"
	"github.com/approvald/approvald/test/internal/teststack"
)

// leaveHalfDone takes four approvals part of their way, and returns what takes them the rest.
// A failover can outlast the deadlines of the random races, so these are what surely spans it.
func (c *clients) leaveHalfDone(random *rand.Rand, round int) (finish func()) {
	var all [4]*race
	for i := range all {
		all[i] = c.newRace(random, fmt.Sprintf("race-%d-%d-end", 100+i, round))
		all[i].requester, all[i].durable = c.agent[:1], true
	}
	unanswered, unspent, voted, fleeting := all[0], all[1], all[2], all[3]
	voted.requester, voted.takesVotes, fleeting.durable = c.pipeline[:1], true, false
	var requests []func()
	for _, r := range all {
		r.random = rand.New(rand.NewPCG(random.Uint64(), 0))
		requests = append(requests, func() { insist(func() bool { return r.open(5*time.Minute) != nil }) })
	}
	together(requests...)
	admin := c.reviewers[0]
	together(
		func() { unspent.allowSurely(admin, "before") },
		func() { fleeting.allowSurely(admin, "before") },
		func() { voted.voteSurely("ben") },
	)
	return func() {
		together(func() { unanswered.allowSurely(admin, "after") }, func() { voted.voteSurely("cy") })
		var uses []func()
		for _, r := range all {
			uses = append(uses, r.spendSurely, r.spendSurely)
		}
		together(uses...)
	}
}

// insist gives up quietly. What is then left undone shows in the tally, or stays pending.
func insist(succeeded func() bool) {
	for giveUp := now() + teststack.Patience; !succeeded() && now() < giveUp; {
		time.Sleep(10 * retryPause)
	}
}

func (r *race) voteSurely(name string) {
	for _, who := range r.voters {
		if who.name == name && who.via.Name() == surface.NameGRPC {
			r.allowSurely(who.via, name)
		}
	}
}

func (r *race) allowSurely(via surface.Surface, tag string) {
	request := &pb.ResolveApprovalRequest{Id: r.id, Kind: pb.Kind_KIND_EXEC, Decision: decisions[allowed], Note: tag}
	insist(func() bool {
		return !r.invoke(call{verb: resolve, id: r.id, wants: allowed, tag: tag}, via, pb.ApprovalService_ResolveApproval_FullMethodName, request, &pb.ResolveApprovalResponse{}).unclear
	})
}

func (r *race) spendSurely() {
	request := &pb.ConsumeApprovalRequest{Id: r.id, Action: r.action}
	insist(func() bool {
		return !r.invoke(call{verb: consume, id: r.id}, r.requester[0], pb.ApprovalService_ConsumeApproval_FullMethodName, request, &pb.ConsumeApprovalResponse{}).unclear
	})
}
