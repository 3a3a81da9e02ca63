package delivery

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/approvald/approvald/internal/chatcard"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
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
	errLeaseLost      = fault.New(fault.NotFound, "the worker's lease has ended", "Attach again.")
	errTooManyWorkers = fault.New(fault.LimitReached, "the channel has too many workers", "Stop some: one and a standby are enough.").
				With("limit", "workers")
)

// workerPool is one channel's workers and what they hold. None of it needs to outlive approvald, since no stream does.
type workerPool struct {
	mu sync.Mutex
	// workers[0] is the active one, unless it is starting. Those that are starting come last.
	workers []*worker
	leases  map[string]lease         // by chat
	pauses  map[string]timestamp.Due // by chat
	// seen is when a worker was last attached, and stored is what the ledger says of that.
	seen, stored timestamp.Due

	lastError                  string
	lastErrorTime, lastSuccess timestamp.Millis
}

type worker struct {
	// updatesCards says that it takes TASK_STEP_UPDATE.
	updatesCards bool

	id, description, language, problem string
	// traits is nil for a worker that makes its own buttons.
	traits *pb.WorkerTraits
	// starting is true of a worker that has yet to reach its platform.
	starting bool
	attached timestamp.Reading
	wakeups  chan struct{}
	expiry   *time.Timer
	end      context.CancelCauseFunc
}

// fit gives a task's card all that the worker can offer.
func (w *worker) fit(task *pb.Task) *pb.Task {
	if w.traits != nil {
		task.Card = chatcard.Format{Language: w.language, Traits: w.traits}.Fit(task.GetCard())
	}
	return task
}

func (w *worker) rank() int {
	if w.starting {
		return 1
	}
	return 0
}

// lease keeps a chat to one task at a time.
type lease struct {
	holder     *worker
	deliveryID string
	// step is unspecified for a task from an earlier stream.
	step  pb.TaskStep
	until timestamp.Due
	// askedAgain says that a person has asked for this card since its attempt began.
	askedAgain bool
}

func (p *workerPool) wake() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.wakeActive()
}

func (p *workerPool) wakeActive() {
	if len(p.workers) > 0 {
		select {
		case p.workers[0].wakeups <- struct{}{}:
		default:
		}
	}
}

// join adds a worker, or lets it take the place of its own older stream.
func (p *workerPool) join(w *worker, held []*delivery, expire func()) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch place := p.find(w.id); {
	case place >= 0:
		p.detach(p.workers[place])
		p.workers[place] = w
	case len(p.workers) >= maxWorkers:
		return errTooManyWorkers
	default:
		p.workers = append(p.workers, w)
	}
	slices.SortStableFunc(p.workers, func(a, b *worker) int { return a.rank() - b.rank() })
	p.wakeActive()
	w.expiry = time.AfterFunc(workerLease, expire)
	for _, d := range held {
		if _, taken := p.leases[d.Chat]; !taken {
			p.leases[d.Chat] = lease{holder: w, deliveryID: d.ID, until: w.attached.Clock.Add(taskLease)}
		}
	}
	return nil
}

// leave is false if the worker had left already.
func (p *workerPool) leave(w *worker, now timestamp.Due) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	place := slices.Index(p.workers, w)
	if place < 0 {
		return false
	}
	p.detach(w)
	p.workers, p.seen = slices.Delete(p.workers, place, place+1), now
	p.wakeActive()
	return true
}

func (p *workerPool) detach(w *worker) {
	w.expiry.Stop()
	w.end(errLeaseLost)
	for chat, held := range p.leases {
		if held.holder == w {
			delete(p.leases, chat)
		}
	}
}

func (p *workerPool) find(workerID string) int {
	return slices.IndexFunc(p.workers, func(w *worker) bool { return w.id == workerID })
}

func (p *workerPool) renew(workerID, problem string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	place := p.find(workerID)
	if place < 0 {
		return errLeaseLost
	}
	p.workers[place].problem = problem
	p.workers[place].expiry.Reset(workerLease)
	return nil
}

func (p *workerPool) isActive(w *worker) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Index(p.workers, w) == 0 && !w.starting
}

func (p *workerPool) isRoute(now timestamp.Due) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.workers) > 0 || p.seen > 0 && now.Sub(p.seen) < routeGrace
}

// shouldStorePresence is true often enough that the ledger is never far behind.
func (p *workerPool) shouldStorePresence(now timestamp.Due) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now.Sub(p.stored) < routeGrace/4 {
		return false
	}
	p.stored = now
	return true
}

// claim leases a delivery's chat to w and returns 0, or returns when to try again.
func (p *workerPool) claim(w *worker, d *delivery, now timestamp.Due) timestamp.Due {
	p.mu.Lock()
	defer p.mu.Unlock()
	if slices.Index(p.workers, w) != 0 {
		return now.Add(taskLease)
	}
	if free := max(d.Due, p.pauses[d.Chat], p.leases[d.Chat].until); free > now {
		return free
	}
	delete(p.pauses, d.Chat)
	p.leases[d.Chat] = lease{holder: w, deliveryID: d.ID, step: stepOf(d), until: now.Add(taskLease)}
	return 0
}

// canStartBy reports whether a delivery is with a worker, or could be handed to one before the deadline.
func (p *workerPool) canStartBy(d *delivery, deadline timestamp.Due) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.workers) == 0 || p.workers[0].starting {
		return false
	}
	return p.leases[d.Chat].deliveryID == d.ID || max(d.Due, p.pauses[d.Chat]) < deadline
}

func (p *workerPool) holds(workerID string, d *delivery, step pb.TaskStep) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.leases[d.Chat].covers(workerID, d, step)
}

// askAgain earns a card that is on its way one more attempt, should the present one fail.
func (p *workerPool) askAgain(d *delivery) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if held := p.leases[d.Chat]; held.deliveryID == d.ID {
		held.askedAgain = true
		p.leases[d.Chat] = held
	}
}

func (p *workerPool) wasAskedAgain(d *delivery) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.leases[d.Chat].askedAgain
}

func (l lease) covers(workerID string, d *delivery, step pb.TaskStep) bool {
	return l.deliveryID == d.ID && l.holder.id == workerID && (l.step == step || l.step == pb.TaskStep_TASK_STEP_UNSPECIFIED)
}

// release frees a chat for its next task, from notBefore on.
func (p *workerPool) release(workerID string, d *delivery, step pb.TaskStep, notBefore timestamp.Due) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.leases[d.Chat].covers(workerID, d, step) {
		delete(p.leases, d.Chat)
	}
	if notBefore > 0 {
		p.pauses[d.Chat] = notBefore
	}
	p.wakeActive()
}

// note keeps the last result for the status. An empty failure is a success.
func (p *workerPool) note(now timestamp.Millis, failure string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if failure == "" {
		p.lastSuccess = now
	} else {
		p.lastError, p.lastErrorTime = failure, now
	}
}

func (p *workerPool) status() *pb.ChannelStatus {
	p.mu.Lock()
	defer p.mu.Unlock()
	status := &pb.ChannelStatus{LastError: p.lastError, LastErrorTime: p.lastErrorTime.Proto(), LastSuccessTime: p.lastSuccess.Proto()}
	for place, w := range p.workers {
		status.Workers = append(status.Workers, &pb.WorkerStatus{
			Id: w.id, Description: w.description, Active: place == 0 && !w.starting, AttachTime: w.attached.Now.Proto(), Problem: w.problem,
		})
	}
	return status
}
