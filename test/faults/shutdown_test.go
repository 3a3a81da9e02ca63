package faults_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/probe"
	"github.com/approvald/approvald/test/internal/teststack"
)

var stopWithin = flag.Duration("stop-within", 0, "fail if SIGTERM with 1,000 waiters takes longer; for a quiet machine")

func TestSIGTERMTellsEachOfAThousandWaitersThatItIsCancelled(t *testing.T) {
	const waiters = 1000
	w := start(t, teststack.Prepare(t, teststack.Options{Binaries: probe.Binaries(t, "approvald")}))
	var waiting errgroup.Group
	for i := range waiters {
		id, via := fmt.Sprint("job-", i), w.surfaces[i%len(w.surfaces)]
		waiting.Go(func() error {
			if err := w.ask(id, deploy, time.Hour); err != nil {
				return err
			}
			told := &pb.WaitApprovalResponse{}
			err := via.Call(t.Context(), pb.ApprovalService_WaitApproval_FullMethodName, &pb.WaitApprovalRequest{Id: id}, told)
			if approval := told.GetApproval(); approval.GetStatus() != pb.Status_STATUS_CANCELLED || approval.GetOutcome().GetReason() != pb.Reason_REASON_GATEWAY_RESTART {
				return fmt.Errorf("%s, over %s, was told %s: %w", id, via.Name(), approval.GetStatus(), err)
			}
			return nil
		})
	}
	teststack.Await(t, "every waiter to reach approvald", func() bool { return probe.Read(t, w.Approvald).Inside("lifecycle.(*Service).await") == waiters })

	began := time.Now()
	w.Stop()
	require.NoError(t, waiting.Wait())
	took := time.Since(began)

	t.Logf("approvald had exited and all %d were told after %s", waiters, took.Round(time.Millisecond))
	if *stopWithin > 0 {
		assert.Less(t, took, *stopWithin)
	}
}
