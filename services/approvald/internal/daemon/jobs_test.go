package daemon

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func TestARestoreDoesNotRunAJobAgain(t *testing.T) {
	s, saved, due := serve(t, Options{}), newState(t), time.Now().Add(time.Hour)
	_, err := pb.NewJobServiceClient(s.conn).CreateJob(s.as("admin"), &pb.CreateJobRequest{Definition: &pb.JobDefinition{
		Schedule: &pb.Schedule{Kind: &pb.Schedule_At{At: timestamppb.New(due)}}, Task: &pb.JobDefinition_Text{Text: &pb.JobText{Text: "pay the invoice"}},
	}})
	require.NoError(t, err)
	require.NoError(t, s.Close())
	copyLedger(t, s.State, saved)

	for _, want := range []pb.JobRunStatus{pb.JobRunStatus_JOB_RUN_STATUS_OK, pb.JobRunStatus_JOB_RUN_STATUS_SKIPPED} {
		s = serve(t, Options{State: s.State, Now: func() time.Time { return time.Now().Add(2 * time.Hour) }})
		var runs *pb.ListJobRunsResponse
		for deadline := time.Now().Add(time.Minute); runs.GetTotal() == 0; time.Sleep(5 * time.Millisecond) {
			require.True(t, time.Now().Before(deadline), "the overdue job was not looked at")
			runs, err = pb.NewJobServiceClient(s.conn).ListJobRuns(s.as("admin"), &pb.ListJobRunsRequest{})
			require.NoError(t, err)
		}
		assert.Equal(t, want, runs.GetRuns()[0].GetStatus())
		require.NoError(t, s.Close())
		copyLedger(t, saved, s.State)
	}
}
