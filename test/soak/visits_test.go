package soak_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	gw "github.com/approvald/approvald/test/internal/gatewaytest"
	"github.com/approvald/approvald/test/internal/surface"
	"github.com/approvald/approvald/test/internal/teststack"
)

// crowd is who visits. Devices and nodes are paired once, since a pairing is rightly kept.
type crowd struct {
	addr, url      string
	edge           func() (string, error)
	adminToken     string
	devices, nodes []gw.Options
}

func newCrowd(stack *teststack.Stack, edge *teststack.Edge) *crowd {
	c := &crowd{addr: stack.Addr, url: edge.SocketURL(), edge: surface.At(edge.Addr), adminToken: stack.Token("admin")}
	for range visitors {
		device, node := surface.Admin(stack.Token("gateway")), gw.NewNode("runner").Options()
		device.Caps, node.Auth = []string{"approvals"}, device.Auth
		c.devices, c.nodes = append(c.devices, device), append(c.nodes, node)
	}
	return c
}

// visitor makes a new connection for each visit. It uses every allow, and never asks from a connection without
// a device, because approvald rightly remembers unused allows and such connections for five minutes.
type visitor struct {
	*crowd
	random       *rand.Rand
	device, node gw.Options
}

func (v *visitor) visit(ctx context.Context) error {
	ctx, leave := context.WithTimeout(ctx, teststack.Patience)
	defer leave()
	visits := []func(context.Context) error{v.ask, v.ask, v.ask, v.ask, v.askAsGatewayClient, v.lookAround, v.knock, v.beANode}
	return visits[v.random.IntN(len(visits))](ctx)
}

func (v *visitor) connect() (surface.Surface, error) {
	switch v.random.IntN(3) {
	case 0:
		return surface.REST(v.edge, v.adminToken), nil
	case 1:
		return surface.NewSocket(v.edge, v.device), nil
	}
	client, err := sdk.Dial(sdk.Config{Addr: v.addr, Token: v.adminToken})
	return surface.GRPC(client), err
}

// ask takes one approval to any of its ends, beside a subscription and a wait that it then walks away from.
func (v *visitor) ask(ctx context.Context) error {
	via, err := v.connect()
	if err != nil {
		return err
	}
	defer via.Close()
	id, action, ending := sdk.NewID(), sdk.Command("/srv", "deploy", sdk.NewID()), v.random.IntN(4)
	request := &pb.RequestApprovalRequest{Id: id, Action: action, Delivery: &pb.DeliveryOptions{WaiveRoute: true}}
	if ending == 0 {
		request.Timeout = durationpb.New(20 * time.Millisecond)
	}
	wait := func(ctx context.Context) error {
		return via.Call(ctx, pb.ApprovalService_WaitApproval_FullMethodName, &pb.WaitApprovalRequest{Id: id}, &pb.WaitApprovalResponse{})
	}
	resolve := func(decision pb.Decision) error {
		return via.Call(ctx, pb.ApprovalService_ResolveApproval_FullMethodName,
			&pb.ResolveApprovalRequest{Id: id, Kind: pb.Kind_KIND_EXEC, Decision: decision}, &pb.ResolveApprovalResponse{})
	}
	var watching sync.WaitGroup
	defer watching.Wait()
	watch, walkAway := context.WithCancel(ctx)
	defer walkAway()
	watching.Go(func() { _ = via.Follow(watch, func(*pb.SubscribeApprovalsResponse) {}) })
	if err := via.Call(ctx, pb.ApprovalService_RequestApproval_FullMethodName, request, &pb.RequestApprovalResponse{}); err != nil {
		return fmt.Errorf("request over %s: %w", via.Name(), err)
	}
	watching.Go(func() { _ = wait(watch) })
	switch ending {
	case 0:
		return wait(ctx)
	case 1:
		return via.Call(ctx, pb.ApprovalService_CancelApproval_FullMethodName, &pb.CancelApprovalRequest{Id: id}, &pb.CancelApprovalResponse{})
	case 2:
		return resolve(pb.Decision_DECISION_DENY)
	}
	return errors.Join(resolve(pb.Decision_DECISION_ALLOW_ONCE),
		via.Call(ctx, pb.ApprovalService_ConsumeApproval_FullMethodName, &pb.ConsumeApprovalRequest{Id: id, Action: action}, &pb.ConsumeApprovalResponse{}))
}

// askAsGatewayClient drops its socket while the request is open, and leaves that to expire.
func (v *visitor) askAsGatewayClient(ctx context.Context) error {
	socket, session := surface.NewSocket(v.edge, v.device), "agent:main:"+sdk.NewID()
	defer socket.Close()
	_, subscribing := socket.Send(ctx, "sessions.messages.subscribe", gw.Params{"key": session, "includeApprovals": true})
	_, asking := socket.Send(ctx, "exec.approval.request", gw.Params{
		"command": "make deploy", "sessionKey": session, "twoPhase": true, "timeoutMs": 200, "requireDeliveryRoute": false,
	})
	return errors.Join(subscribing, asking)
}

// lookAround is a connection without a device.
func (v *visitor) lookAround(ctx context.Context) error {
	socket := surface.NewSocket(v.edge, gw.Options{Scopes: gw.Scopes("admin"), Auth: v.device.Auth})
	defer socket.Close()
	_, listing := socket.Send(ctx, "exec.approval.list", gw.Params{})
	_, paging := socket.Send(ctx, "approval.history", gw.Params{})
	return errors.Join(listing, paging)
}

// knock leaves before the handshake, or is refused in it.
func (v *visitor) knock(ctx context.Context) error {
	conn, err := gw.Dial(ctx, v.url, gw.Options{Auth: map[string]string{"token": "wrong"}})
	if err != nil {
		return err
	}
	defer conn.Close()
	if v.random.IntN(2) == 0 && conn.Handshake(ctx) == nil {
		return errors.New("a wrong token was admitted")
	}
	return nil
}

func (v *visitor) beANode(ctx context.Context) error {
	conn, err := gw.Connect(ctx, v.url, v.node)
	if err == nil {
		conn.Close()
	}
	return err
}
