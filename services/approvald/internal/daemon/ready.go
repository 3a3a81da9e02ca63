package daemon

import (
	"sync"
	"time"
)

// readyFor bounds the writes that edge's public /readyz can cause.
const readyFor = time.Second

// readiness is the latest result of Healthy.
type readiness struct {
	mu      sync.Mutex
	checked time.Time
	err     error
}

// Ready is Healthy for callers that may ask often.
func (d *Daemon) Ready() error {
	d.ready.mu.Lock()
	defer d.ready.mu.Unlock()
	if time.Since(d.ready.checked) > readyFor {
		d.ready.err = d.Healthy()
		d.ready.checked = time.Now()
	}
	return d.ready.err
}
