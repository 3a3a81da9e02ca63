package crash_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/teststack"
)

const (
	jobsOfEachKind = 5
	// Of the commands, a rule allows the first and denies the second, and nobody answers for the third.
	jobRules = "rules: [{name: build, match: {commands: [make]}, decision: allow}, {name: keep, match: {commands: [wipe]}, decision: deny}]"
)

// TestJobsRunNoSlotTwiceThroughCrashes kills approvald while jobs queue text and run commands every second.
func TestJobsRunNoSlotTwiceThroughCrashes(t *testing.T) {
	s := teststack.New(t, teststack.Options{Config: jobRules, Env: []string{"APPROVALD_LOG_LEVEL=error"}})
	edge, node, random := s.StartEdge(), gatewaytest.NewNode("builder"), rand.New(rand.NewPCG(*seed, 0))
	node.Script = func(in gatewaytest.Invocation) gatewaytest.Answer {
		if in.Command == "system.run" {
			time.Sleep(150 * time.Millisecond) // so that kills meet commands that are running
		}
		return gatewaytest.Echo(in)
	}
	edge.AddNode(node)
	client := s.Client("admin")
	for i := range jobsOfEachKind {
		for _, task := range []string{"", "make", "wipe", "ask"} {
			d := &pb.JobDefinition{Schedule: &pb.Schedule{Kind: &pb.Schedule_Every{Every: &pb.IntervalSchedule{
				Interval: durationpb.New(time.Second), AnchorTime: timestamppb.New(time.Now().Add(time.Duration(i) * time.Second / jobsOfEachKind)),
			}}}, Task: &pb.JobDefinition_Text{Text: &pb.JobText{Text: "tick"}}}
			if task != "" {
				d.Task = &pb.JobDefinition_Command{Command: &pb.JobCommand{Argv: []string{task, "all"}, Cwd: "/srv"}}
			}
			_, err := client.Jobs().CreateJob(t.Context(), &pb.CreateJobRequest{Definition: d})
			require.NoError(t, err)
		}
	}

	for range max(*rounds/5, 1) {
		sent := len(node.Invocations("system.run"))
		teststack.Await(t, "a command to run", func() bool { return len(node.Invocations("system.run")) > sent })
		time.Sleep(time.Duration(random.IntN(300)) * time.Millisecond)
		s.Kill()
		s.Start()
		edge.AwaitReady()
		edge.Connect(node.Options())
	}
	checkJobs(t, s, node)
}

func checkJobs(t *testing.T, s *teststack.Stack, node *gatewaytest.Node) {
	ctx, client := t.Context(), s.Client("admin")
	jobs, err := client.Jobs().ListJobs(ctx, &pb.ListJobsRequest{})
	require.NoError(t, err)
	require.Len(t, jobs.GetJobs(), 4*jobsOfEachKind)
	isText := map[string]bool{}
	for _, job := range jobs.GetJobs() {
		isText[job.GetId()] = job.GetDefinition().GetText() != nil
		_, err := client.Jobs().DeleteJob(ctx, &pb.DeleteJobRequest{Id: job.GetId()})
		require.NoError(t, err)
	}
	executions, texts := map[string]int{}, collectTexts(ctx, t, client.Inbox())
	for _, in := range node.Invocations("system.run") {
		executions[in.Params.Str("runId")]++
		assert.Equal(t, "make", in.Params.Str("command.0"), "a command ran without an allow")
	}

	slots, cutShort := map[string]bool{}, 0
	for request := (&pb.ListJobRunsRequest{PageSize: 200}); ; request.Offset += request.PageSize {
		page, err := client.Jobs().ListJobRuns(ctx, request)
		require.NoError(t, err)
		if len(page.GetRuns()) == 0 {
			break
		}
		for _, run := range page.GetRuns() {
			id, slot := run.GetId(), fmt.Sprint(run.GetJobId(), run.GetSlotTime().AsTime())
			assert.False(t, slots[slot], "%s ran twice", slot)
			slots[slot] = true
			cutShort += count(strings.Contains(run.GetError(), "approvald stopped"))
			switch {
			case isText[run.GetJobId()]:
				assert.Equal(t, 1, texts[id], "the texts of %v", run)
			case executions[id] > 0 || run.GetStatus() == pb.JobRunStatus_JOB_RUN_STATUS_OK:
				assert.Equal(t, 1, executions[id], "the executions of %v", run)
				assert.NotNil(t, s.Get(run.GetApprovalId()).GetOutcome().GetConsumeTime(), "the allow of %v", run)
			}
			delete(texts, id)
			delete(executions, id)
		}
	}
	assert.Empty(t, texts, "texts of no recorded run")
	assert.Empty(t, executions, "commands of no recorded run")
	assert.NotZero(t, cutShort, "no kill met a run, so this proves too little")
	s.AwaitPending(0)
	t.Logf("%d runs, %d of them cut short by a kill", len(slots), cutShort)
}

// collectTexts empties the inbox, and counts its messages by run.
func collectTexts(ctx context.Context, t *testing.T, inbox pb.InboxServiceClient) map[string]int {
	texts := map[string]int{}
	for {
		page, err := inbox.ListMessages(ctx, &pb.ListMessagesRequest{})
		require.NoError(t, err)
		if page.GetTotal() == 0 {
			return texts
		}
		done := &pb.AckMessagesRequest{}
		for _, message := range page.GetMessages() {
			texts[message.GetRunId()]++
			done.Ids = append(done.Ids, message.GetId())
		}
		_, err = inbox.AckMessages(ctx, done)
		require.NoError(t, err)
	}
}
