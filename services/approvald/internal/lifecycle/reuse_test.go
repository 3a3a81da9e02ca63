package lifecycle

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

func TestUsingAnAllowAlwaysOverAndOverCountsTowardsStorage(t *testing.T) {
	f := newFixture(t)
	f.configure("limits: {storage_mib_per_day: 1}")
	long := command("echo " + strings.Repeat("word ", 400))
	allowed := f.decide(f.ask(f.agent, long, func(req *pb.RequestApprovalRequest) { req.Decisions = []pb.Decision{allowAlways} }), allowAlways)
	var err error
	uses := 0
	for ; uses < 1000 && err == nil; uses++ {
		err = f.consume(f.agent, allowed.Id, long)
	}
	requireFault(t, fault.LimitReached, err)
	assert.Greater(t, uses, 100)
}
