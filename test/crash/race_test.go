package crash_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	gw "github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/surface"
)

// race is the life of one approval. Its random choices are all made on one goroutine.
type race struct {
	*clients
	random              *rand.Rand
	id                  string
	requester           []surface.Surface
	action              *pb.Action
	durable, takesVotes bool
}

func argvOf(id string) []string { return []string{"deploy", id} }

func (c *clients) newRace(random *rand.Rand, id string) *race {
	return &race{clients: c, random: random, id: id, requester: pick(random, [][]surface.Surface{c.agent, c.device}), action: sdk.Command("", argvOf(id)...)}
}

func (r *race) oneIn(n int) bool { return r.random.IntN(n) == 0 }

func (r *race) upTo(limit time.Duration) time.Duration {
	return time.Duration(r.random.Int64N(int64(limit)))
}

// run asks, has several answer at once, and has several use the answer at once.
func (r *race) run() {
	if r.oneIn(5) {
		r.runWithVotes()
		return
	}
	if r.oneIn(4) {
		r.aimAtNode()
	} else if r.oneIn(3) {
		// A device asks over the WebSocket, where nothing is durable.
		r.requester, r.durable = r.agent, true
	}
	timeout, tight := 5*time.Second, r.oneIn(3)
	if tight {
		timeout = 10*time.Millisecond + r.upTo(120*time.Millisecond)
	}
	asked := now()
	opened := r.open(timeout)
	if opened == nil {
		return
	}
	if tight {
		// The verdicts will take about as long as the request did.
		time.Sleep(opened.deadline - now() - r.upTo(now()-asked))
	}
	defer r.finished.Add(1)
	if !r.durable || tight || r.oneIn(2) {
		together(r.rivals()...)
		r.use()
		return
	}
	// These wait long enough for a kill to come before their verdicts, or between those and their use.
	beforeVerdicts, verdicts := r.upTo(2*time.Second), r.rivals()
	beforeUse, uses := r.upTo(2*time.Second), []func(){r.spending(), r.spending()}
	r.listeners.Go(func() {
		time.Sleep(beforeVerdicts)
		together(verdicts...)
		time.Sleep(beforeUse)
		together(uses...)
	})
}

func (r *race) aimAtNode() {
	exec := r.action.GetExec()
	exec.Host, exec.NodeId, exec.SystemRunPlan = "node", pick(r.random, r.nodeIDs), &structpb.Struct{}
	plan, _ := json.Marshal(gw.Plan(exec.GetArgv()...))
	if err := exec.GetSystemRunPlan().UnmarshalJSON(plan); err != nil {
		panic(err)
	}
}

// open sends the request, sometimes twice at once. It returns nil if no reply came.
func (r *race) open(timeout time.Duration) (opened *view) {
	replies := make([]*call, 1+count(r.oneIn(4)))
	var moves []func()
	for i := range replies {
		via := pick(r.random, r.requester)
		moves = append(moves, func() {
			replies[i] = r.invoke(call{verb: request, id: r.id, durable: r.durable, takesVotes: r.takesVotes}, via, pb.ApprovalService_RequestApproval_FullMethodName, &pb.RequestApprovalRequest{
				Id: r.id, Action: r.action, Durable: r.durable, Timeout: durationpb.New(timeout), Delivery: &pb.DeliveryOptions{WaiveRoute: true},
			}, &pb.RequestApprovalResponse{})
		})
	}
	together(moves...)
	opened = replies[0].saw
	if opened == nil {
		time.Sleep(r.retryPause)
	}
	return opened
}

// rivals returns two to four verdicts, a look, and perhaps a cancel and a use that does not wait for the answer.
func (r *race) rivals() []func() {
	moves := []func(){r.look()}
	for i := range 2 + r.random.IntN(3) {
		via, wants := pick(r.random, r.reviewers), pick(r.random, []pb.Status{allowed, allowed, allowed, denied})
		if socket, ok := via.(*surface.Socket); ok && r.oneIn(2) {
			moves = append(moves, func() { r.resolveAsGatewayClient(socket, r.id, wants) })
		} else {
			moves = append(moves, func() { r.resolve(via, r.id, wants, fmt.Sprint("verdict ", i)) })
		}
	}
	if r.oneIn(5) {
		moves = append(moves, r.withdrawal())
	}
	if r.oneIn(4) {
		moves = append(moves, r.spending())
	}
	r.random.Shuffle(len(moves), func(i, j int) { moves[i], moves[j] = moves[j], moves[i] })
	return moves
}

// use has the requester spend the allow two or three times at once, whether or not there is one.
func (r *race) use() {
	moves := []func(){r.spending(), r.spending(), r.look()}
	if r.oneIn(2) {
		moves = append(moves, r.spending())
	}
	if r.oneIn(4) {
		moves = append(moves, r.withdrawal())
	}
	r.random.Shuffle(len(moves), func(i, j int) { moves[i], moves[j] = moves[j], moves[i] })
	if !r.oneIn(8) {
		together(moves...)
		return
	}
	// Some come late enough to meet the next approvald.
	pause := r.upTo(2 * time.Second)
	r.listeners.Go(func() {
		time.Sleep(pause)
		together(moves...)
	})
}

func (r *race) look() func() {
	via := pick(r.random, r.reviewers)
	return func() { r.read(via, r.id) }
}

func (r *race) withdrawal() func() {
	via := pick(r.random, r.requester)
	return func() {
		r.invoke(call{verb: cancel, id: r.id}, via, pb.ApprovalService_CancelApproval_FullMethodName, &pb.CancelApprovalRequest{Id: r.id}, &pb.CancelApprovalResponse{})
	}
}

func (r *race) spending() func() {
	via, node := pick(r.random, r.requester), r.action.GetExec().GetNodeId()
	onNode := call{verb: consume, id: r.id, via: viaNode}
	switch {
	case node == "":
		return func() {
			r.invoke(call{verb: consume, id: r.id}, via, pb.ApprovalService_ConsumeApproval_FullMethodName,
				&pb.ConsumeApprovalRequest{Id: r.id, Action: r.action}, &pb.ConsumeApprovalResponse{})
		}
	case via.Name() == surface.NameSocket && r.oneIn(2):
		// The node must get the approved command, whatever the claim says.
		claim := fmt.Sprintf(`{"command": ["something", "else"], "approved": true, "runId": %q}`, r.id)
		return func() {
			r.invoke(onNode, via, pb.NodeService_InvokeNode_FullMethodName,
				&pb.InvokeNodeRequest{NodeId: node, Command: "system.run", ParamsJson: claim}, &pb.InvokeNodeResponse{})
		}
	}
	return func() {
		r.invoke(onNode, via, pb.NodeService_RunApproved_FullMethodName, &pb.RunApprovedRequest{NodeId: node, ApprovalId: r.id}, &pb.RunApprovedResponse{})
	}
}

func together(moves ...func()) {
	var running sync.WaitGroup
	for _, move := range moves {
		running.Go(move)
	}
	running.Wait()
}
