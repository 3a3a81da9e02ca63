package channel

import (
	"context"
	"sync"
	"time"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// startWait is how long a start waits for the platform. It is enough to fail on a wrong token, and no burden on a boot.
const startWait = 2 * time.Second

// open calls Open until it succeeds, and is false if ctx ends first. If that takes a while, the worker
// attaches meanwhile with its problem, so that admins see that the platform is at fault and not the worker.
func (r *runtime) open(ctx context.Context) bool {
	// Open's context lasts as long as the worker, yet an order to stop must cut a slow Open short.
	lifetime, cancel := context.WithCancel(r.working)
	defer context.AfterFunc(ctx, cancel)()

	r.state.update(func(s *status) { s.opening, s.problem = true, "the platform has not answered yet" })
	defer r.state.update(func(s *status) { s.opening, s.problem = false, "" })
	opening, opened := context.WithCancel(ctx)
	var attaching sync.WaitGroup
	defer attaching.Wait()
	defer opened()
	attaching.Go(func() {
		select {
		case <-time.After(startWait):
			announceReady()
			r.stream(opening, func(*approvaldv1.AttachWorkerResponse) {})
		case <-opening.Done():
		}
	})

	for pauses := newBackOff(30 * time.Second); ; {
		channel, err := r.worker.Open(lifetime, r.env)
		if err == nil {
			r.channel = channel
			return true
		}
		r.noteProblem("cannot open the channel", err)
		if !pause(ctx, pauses, err) {
			return false
		}
	}
}
