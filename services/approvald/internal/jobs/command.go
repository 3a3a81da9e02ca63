package jobs

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/approvald/approvald/internal/chattext"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/nodes"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// nodePatience lets a node reconnect, as it must after approvald has restarted.
const nodePatience = 30 * time.Second

// commandRun is a command on its way through its approval to its node.
type commandRun struct {
	id string
	// job is as it was when the run began.
	job *job
	// caller is revoked when the run is recorded, so that it can ask for and spend nothing after that.
	caller *access.Caller
	// done is closed once result is set.
	done   chan struct{}
	result *pb.JobRun
}

// launch has a job's active run carried out, once tx is committed.
func (s *Service) launch(tx *ledger.Tx, j *job) *commandRun {
	c := &commandRun{id: j.State.ActiveRun.Id, job: j.copy(), caller: access.JobCaller(j.requester(), j.Title, j.agent), done: make(chan struct{})}
	c.caller.Initiators = slices.DeleteFunc([]string{j.Maker, j.Changer, j.TaskChanger, s.personOf(tx.Caller)}, func(name string) bool { return name == "" })
	s.active[c.id] = c
	tx.OnRollback(func() { delete(s.active, c.id) })
	tx.OnCommit(func() { s.spawn(func() { s.carryOut(c) }) })
	return c
}

// release stops whatever a run that has just been recorded is still doing, and tells those who wait for it.
func (s *Service) release(tx *ledger.Tx, run *pb.JobRun) {
	c := s.active[run.Id]
	if c == nil {
		return
	}
	c.caller.Revoke(tx)
	tx.OnCommit(func() {
		delete(s.active, c.id)
		c.result = run
		close(c.done)
	})
}

func (s *Service) carryOut(c *commandRun) {
	ctx, cancel := context.WithCancel(s.running)
	defer cancel()
	defer context.AfterFunc(c.caller.Ended(), cancel)()
	o := s.askAndRun(ctx, c)
	for {
		err := s.whileActive(c, func(tx *ledger.Tx, j *job) error {
			tx.UseReserve()
			return s.finish(tx, j, o)
		})
		if err == nil {
			return
		}
		s.Log.Error("cannot record the end of a job's run; will try again", zap.String("job", c.job.ID), zap.Error(err))
		if !pause(s.running) {
			return
		}
	}
}

// whileActive changes a run's job, unless the run has been ended by a change to that job.
func (s *Service) whileActive(c *commandRun, change func(*ledger.Tx, *job) error) error {
	return s.Ledger.Write(func(tx *ledger.Tx) error {
		j, err := s.unseal(store.JobByID(tx, c.job.ID))
		if j == nil || j.State.ActiveRun.GetId() != c.id {
			return err
		}
		return change(tx, j)
	})
}

func (s *Service) askAndRun(ctx context.Context, c *commandRun) outcome {
	command := c.job.definition.GetCommand()
	exec, err := s.actionOf(ctx, c)
	if err != nil {
		o := s.failure(ctx, c, err)
		o.transient = nodes.IsOffline(err)
		return o
	}
	answer, err := s.ask(ctx, c, exec)
	if err != nil {
		return s.failure(ctx, c, err)
	}
	if answer.Status != pb.Status_STATUS_ALLOWED {
		return outcome{status: statusError, problem: "not run: " + chattext.Summary(answer, "en")}
	}
	result, err := callNode(ctx, s.executing, func() (*pb.RunApprovedResponse, error) {
		return s.Nodes.RunApproved(ctx, c.caller, &pb.RunApprovedRequest{NodeId: exec.NodeId, ApprovalId: c.id, Env: command.Env, Timeout: command.Timeout})
	})
	if err != nil {
		return s.failure(ctx, c, err)
	}
	return outcomeOf(result, command.Env)
}

// actionOf returns what a run asks for.
func (s *Service) actionOf(ctx context.Context, c *commandRun) (*pb.ExecAction, error) {
	command := c.job.definition.GetCommand()
	if command.Input != "" {
		return nil, errInput
	}
	nodeID, err := s.nodeOf(ctx, command)
	if err != nil {
		return nil, err
	}
	prepared, err := callNode(ctx, s.preparing, func() (*pb.PrepareRunResponse, error) {
		return s.prepare(ctx, c.caller, nodeID, c.job.definition)
	})
	return &pb.ExecAction{Host: "node", NodeId: nodeID, SystemRunPlan: prepared.GetPlan(), Env: command.Env}, err
}

// ask returns the settled approval. It needs no route, since nobody is kept waiting and a reviewer may come later.
func (s *Service) ask(ctx context.Context, c *commandRun, exec *pb.ExecAction) (*pb.Approval, error) {
	if _, err := s.Approvals.Request(ctx, c.caller, &pb.RequestApprovalRequest{
		Id: c.id, Action: &pb.Action{SessionKey: c.job.definition.SessionKey, Kind: &pb.Action_Exec{Exec: exec}},
		Timeout: durationpb.New(time.Duration(s.Config().Jobs.ApprovalTimeout)), UseGrants: true, IgnoresAllowNote: true,
		Delivery: &pb.DeliveryOptions{WaiveRoute: true}, Trace: &pb.Trace{RunId: c.job.ID},
	}); err != nil {
		return nil, err
	}
	if err := s.whileActive(c, func(tx *ledger.Tx, j *job) error {
		j.State.ActiveRun.ApprovalId = c.id
		return s.save(tx, j, eventAsked, journal.Details{"run": c.id, "approval": c.id})
	}); err != nil {
		// The question stands, and the end of the run names it too.
		s.Log.Warn("cannot note a run's approval", zap.String("job", c.job.ID), zap.Error(err))
	}
	settled, err := s.Approvals.Wait(ctx, c.caller, &pb.WaitApprovalRequest{Id: c.id})
	return settled.GetApproval(), err
}

// callNode makes a call once there is room in places, and repeats it for a while if its node is offline.
// An allow is spent once, so no repeat runs anything twice.
func callNode[T any](ctx context.Context, places chan struct{}, call func() (T, error)) (result T, err error) {
	var giveUp time.Time
	for {
		select {
		case places <- struct{}{}:
		case <-ctx.Done():
			return result, ctx.Err()
		}
		result, err = call()
		<-places
		if giveUp.IsZero() {
			giveUp = time.Now().Add(nodePatience)
		}
		if !nodes.IsOffline(err) || time.Now().After(giveUp) || !pause(ctx) {
			return result, err
		}
	}
}

func (s *Service) failure(ctx context.Context, c *commandRun, err error) outcome {
	if ctx.Err() != nil {
		return cutShort(stoppedMessage)
	}
	known, ok := errors.AsType[*fault.Error](err)
	if !ok {
		s.Log.Error("a job's run failed", zap.String("job", c.job.ID), zap.Error(err))
		known = cmp.Or(ledger.AsFault(err), fault.New(fault.Internal, "approvald failed unexpectedly", "Its log has the details."))
	}
	return outcome{status: statusError, problem: explain(known, c.job.definition.GetCommand().Env)}
}
