package daemon

import (
	"context"
	"sync"
	"time"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// readyFor bounds the writes that edge's public /readyz can cause.
const readyFor = time.Second

// readiness is the latest result of Healthy.
type readiness struct {
	mu      sync.Mutex
	checked time.Time
	err     error
}

func (m maintenance) CheckReady(context.Context, *pb.CheckReadyRequest) (*pb.CheckReadyResponse, error) {
	m.ready.mu.Lock()
	defer m.ready.mu.Unlock()
	if time.Since(m.ready.checked) > readyFor {
		m.ready.err = m.Healthy()
		m.ready.checked = time.Now()
	}
	return &pb.CheckReadyResponse{}, m.ready.err
}
