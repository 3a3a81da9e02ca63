package deliveries

import (
	"context"
	"slices"
	"sync"
	"time"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const (
	// workerLease is how long a worker may be silent before a standby takes its place.
	workerLease = 20 * time.Second
	// taskLease is how long a task may go unreported before it is sent again.
	taskLease = 2 * time.Minute
	// routeGrace is how long a channel stays a route after its last worker has left.
	routeGrace = time.Minute
	maxWorkers = 16
)

var (
	errLeaseLost = fault.New(fault.NotFound, "the worker's lease has ended", "Attach again.")
	errCrowded   = fault.New(fault.LimitReached, "the channel has too many workers", "Stop some: one and a standby are enough.").
			With("limit", "workers")
)

// crew is one channel's workers and what they hold. None of it needs to outlive approvald, since no stream does.
type crew struct {
	mu sync.Mutex
	// workers[0] is the active one.
	workers []*worker
	leases  map[string]lease         // by chat
	pauses  map[string]ledger.Millis // by chat
	// seen is when a worker was last attached, and stored is what the ledger says of that.
	seen, stored ledger.Millis

	lastError                  string
	lastErrorTime, lastSuccess ledger.Millis
}

type worker struct {
	id, description, language, problem string
	attached                           ledger.Millis
	wakeups                            chan struct{}
	expiry                             *time.Timer
	end                                context.CancelCauseFunc
}

// lease keeps a chat to one task at a time.
type lease struct {
	holder     *worker
	deliveryID string
	// step is unspecified for a task from an earlier stream.
	step  pb.TaskStep
	until ledger.Millis
	// askedAgain says that a person has asked for this card since its attempt began.
	askedAgain bool
}

func (c *crew) wake() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wakeActive()
}

func (c *crew) wakeActive() {
	if len(c.workers) > 0 {
		select {
		case c.workers[0].wakeups <- struct{}{}:
		default:
		}
	}
}

// join adds a worker, or lets it take the place of its own older stream.
func (c *crew) join(w *worker, held []*delivery, expire func()) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch place := c.find(w.id); {
	case place >= 0:
		c.dismiss(c.workers[place])
		c.workers[place] = w
	case len(c.workers) >= maxWorkers:
		return errCrowded
	default:
		c.workers = append(c.workers, w)
	}
	w.expiry = time.AfterFunc(workerLease, expire)
	for _, d := range held {
		if _, taken := c.leases[d.chat]; !taken {
			c.leases[d.chat] = lease{holder: w, deliveryID: d.id, until: w.attached.Add(taskLease)}
		}
	}
	return nil
}

// leave is false if the worker had left already.
func (c *crew) leave(w *worker, now ledger.Millis) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	place := slices.Index(c.workers, w)
	if place < 0 {
		return false
	}
	c.dismiss(w)
	c.workers, c.seen = slices.Delete(c.workers, place, place+1), now
	c.wakeActive()
	return true
}

func (c *crew) dismiss(w *worker) {
	w.expiry.Stop()
	w.end(errLeaseLost)
	for chat, held := range c.leases {
		if held.holder == w {
			delete(c.leases, chat)
		}
	}
}

func (c *crew) find(workerID string) int {
	return slices.IndexFunc(c.workers, func(w *worker) bool { return w.id == workerID })
}

func (c *crew) renew(workerID, problem string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	place := c.find(workerID)
	if place < 0 {
		return errLeaseLost
	}
	c.workers[place].problem = problem
	c.workers[place].expiry.Reset(workerLease)
	return nil
}

func (c *crew) isActive(w *worker) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Index(c.workers, w) == 0
}

func (c *crew) isRoute(now ledger.Millis) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.workers) > 0 || c.seen > 0 && now.Sub(c.seen) < routeGrace
}

// shouldStorePresence is true often enough that the ledger is never far behind.
func (c *crew) shouldStorePresence(now ledger.Millis) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if now.Sub(c.stored) < routeGrace/4 {
		return false
	}
	c.stored = now
	return true
}

// claim leases a delivery's chat to w and returns 0, or returns when to try again.
func (c *crew) claim(w *worker, d *delivery, now ledger.Millis) ledger.Millis {
	c.mu.Lock()
	defer c.mu.Unlock()
	if slices.Index(c.workers, w) != 0 {
		return now.Add(taskLease)
	}
	if free := max(d.due, c.pauses[d.chat], c.leases[d.chat].until); free > now {
		return free
	}
	delete(c.pauses, d.chat)
	c.leases[d.chat] = lease{holder: w, deliveryID: d.id, step: d.state.step(), until: now.Add(taskLease)}
	return 0
}

func (c *crew) holds(workerID string, d *delivery, step pb.TaskStep) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.leases[d.chat].covers(workerID, d, step)
}

// askAgain earns a card that is on its way one more attempt, should the present one fail.
func (c *crew) askAgain(d *delivery) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if held := c.leases[d.chat]; held.deliveryID == d.id {
		held.askedAgain = true
		c.leases[d.chat] = held
	}
}

func (c *crew) wasAskedAgain(d *delivery) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.leases[d.chat].askedAgain
}

func (l lease) covers(workerID string, d *delivery, step pb.TaskStep) bool {
	return l.deliveryID == d.id && l.holder.id == workerID && (l.step == step || l.step == pb.TaskStep_TASK_STEP_UNSPECIFIED)
}

// release frees a chat for its next task, from notBefore on.
func (c *crew) release(workerID string, d *delivery, step pb.TaskStep, notBefore ledger.Millis) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.leases[d.chat].covers(workerID, d, step) {
		delete(c.leases, d.chat)
	}
	if notBefore > 0 {
		c.pauses[d.chat] = notBefore
	}
	c.wakeActive()
}

// note keeps the last result for the status. An empty failure is a success.
func (c *crew) note(now ledger.Millis, failure string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if failure == "" {
		c.lastSuccess = now
	} else {
		c.lastError, c.lastErrorTime = failure, now
	}
}

func (c *crew) status() *pb.ChannelStatus {
	c.mu.Lock()
	defer c.mu.Unlock()
	status := &pb.ChannelStatus{LastError: c.lastError, LastErrorTime: c.lastErrorTime.Proto(), LastSuccessTime: c.lastSuccess.Proto()}
	for place, w := range c.workers {
		status.Workers = append(status.Workers, &pb.WorkerStatus{
			Id: w.id, Description: w.description, Active: place == 0, AttachTime: w.attached.Proto(), Problem: w.problem,
		})
	}
	return status
}
