package gateway

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// slowApprovald takes a request, or gives a response, only when the test does. It fails once responses is closed.
type slowApprovald struct {
	approvaldv1.GatewayServiceClient
	grpc.ClientStream
	requests  chan *approvaldv1.MultiplexRequest
	responses chan *approvaldv1.MultiplexResponse
}

func (a *slowApprovald) Multiplex(context.Context, ...grpc.CallOption) (approvaldv1.GatewayService_MultiplexClient, error) {
	return a, nil
}

func (a *slowApprovald) Send(request *approvaldv1.MultiplexRequest) error {
	a.requests <- request
	return nil
}

func (a *slowApprovald) Recv() (*approvaldv1.MultiplexResponse, error) {
	if response, open := <-a.responses; open {
		return response, nil
	}
	return nil, errors.New("the stream broke")
}

func (a *slowApprovald) respond(id uint64, status approvaldv1.Status) {
	a.responses <- &approvaldv1.MultiplexResponse{Replies: []*approvaldv1.MultiplexReply{{CallId: id, Requested: &approvaldv1.Approval{Status: status}}}}
}

func TestEveryMultiplexedCallEndsOnceWhileApprovaldHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		approvald := &slowApprovald{requests: make(chan *approvaldv1.MultiplexRequest), responses: make(chan *approvaldv1.MultiplexResponse)}
		m := (&socket{Server: &Server{gateway: approvald}, ctx: t.Context()}).currentMultiplexer()
		began := time.Now()
		var heard []string
		start := func(name string, patience time.Duration) {
			m.start(&approvaldv1.MultiplexCall{}, patience, func(reply *approvaldv1.MultiplexReply, err error) {
				heard = append(heard, fmt.Sprint(time.Since(began), " ", name, ": ", reply.GetRequested().GetStatus(), " ", err))
			})
			synctest.Wait()
		}

		start("stored", time.Minute)
		start("never sent", time.Second)
		start("unlimited", 0)
		time.Sleep(30 * time.Second)
		stored := (<-approvald.requests).GetCalls()[0].GetId()
		assert.Equal(t, stored+2, (<-approvald.requests).GetCalls()[0].GetId(), "a call that has timed out is not sent")
		approvald.respond(stored, approvaldv1.Status_STATUS_PENDING)
		time.Sleep(2 * time.Minute)
		approvald.respond(stored, approvaldv1.Status_STATUS_ALLOWED)
		close(approvald.responses)
		synctest.Wait()
		start("late", time.Minute)

		assert.Equal(t, []string{
			"1s never sent: STATUS_UNSPECIFIED context deadline exceeded",
			"30s stored: STATUS_PENDING <nil>",
			"1m30s stored: STATUS_UNSPECIFIED context deadline exceeded",
			"2m30s unlimited: STATUS_UNSPECIFIED the stream broke",
			"2m30s late: STATUS_UNSPECIFIED the stream broke",
		}, heard)
	})
}

func TestCallsThatGatherShareMessagesOfBoundedSize(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		approvald := &slowApprovald{requests: make(chan *approvaldv1.MultiplexRequest), responses: make(chan *approvaldv1.MultiplexResponse)}
		defer close(approvald.responses)
		m := (&socket{Server: &Server{gateway: approvald}, ctx: t.Context()}).currentMultiplexer()
		var started, sent []uint64
		for range maxCallsPerMessage + 3 {
			call := &approvaldv1.MultiplexCall{}
			m.start(call, 0, func(*approvaldv1.MultiplexReply, error) {})
			started = append(started, call.GetId())
			synctest.Wait()
		}
		for _, size := range []int{1, maxCallsPerMessage, 2} {
			calls := (<-approvald.requests).GetCalls()
			assert.Len(t, calls, size)
			for _, call := range calls {
				sent = append(sent, call.GetId())
			}
		}
		assert.Equal(t, started, sent)
	})
}
