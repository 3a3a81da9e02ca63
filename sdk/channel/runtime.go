package channel

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/version"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

const (
	// drainTimeout is how long a stopping worker waits for messages on their way, and for their reports.
	// It is below the 10 seconds after which Docker and `approvalctl up` kill a process.
	drainTimeout = 8 * time.Second
	// stopQuiet is how long a stopping worker waits for another outcome to show.
	stopQuiet = time.Second
	// listenGrace is how long an active worker that has lost approvald goes on listening, to tell people so.
	// It is bounded because a standby may have taken over.
	listenGrace = time.Minute
)

// runtime is a running worker.
type runtime struct {
	worker  Worker
	env     *Env
	log     *zap.Logger
	metrics *metrics
	client  *sdk.Client
	service approvaldv1.ChannelServiceClient
	id      string
	channel Channel
	state   state

	conversations approvaldv1.ConversationServiceClient

	// working outlasts the order to stop by up to drainTimeout.
	working context.Context
	stop    context.CancelCauseFunc
	jobs    sync.WaitGroup
	lanes   Lanes
	held    heldTasks
	replies atomic.Int64
}

func newRuntime(worker Worker, env *Env, client *sdk.Client) *runtime {
	r := &runtime{
		worker: worker, env: env, log: env.Log, client: client, conversations: approvaldv1.NewConversationServiceClient(client.Conn()),
		service: approvaldv1.NewChannelServiceClient(client.Conn()), id: uuid.NewString(),
	}
	r.metrics = newMetrics(env.Metrics, &r.state)
	r.held.performed = map[*approvaldv1.Task]bool{}
	return r
}

// run works until ctx ends, and then returns nil, or until a fault that only the operator can cure.
func (r *runtime) run(ctx context.Context) error {
	working, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	ctx, r.stop = context.WithCancelCause(ctx)
	defer r.stop(nil)
	r.working = working
	context.AfterFunc(ctx, func() { time.AfterFunc(drainTimeout, abandon) })

	if r.open(ctx) {
		// Before attaching: systemd starts approvald after its workers, so that it stops before them.
		announceReady()
		r.stayAttached(ctx)
		if closer, ok := r.channel.(io.Closer); ok {
			_ = closer.Close() // the process is ending
		}
	}
	if cause := context.Cause(ctx); IsMisconfigured(cause) {
		return cause
	}
	return nil
}

// noteProblem makes a failure to reach the platform known, or stops the worker if trying again is pointless.
func (r *runtime) noteProblem(what string, err error) {
	if IsMisconfigured(err) {
		r.stop(err)
		return
	}
	r.log.Warn(what, zap.Error(err))
	r.state.update(func(s *status) { s.problem = r.describe(err) })
}

// describe makes an error fit to leave the process.
func (r *runtime) describe(err error) string {
	return chattext.Cut(strings.ToValidUTF8(r.env.secrets.blank(err.Error()), "?"), 500)
}

// stayAttached follows approvald's word on whether to listen, and passes tasks on, until ctx ends.
func (r *runtime) stayAttached(ctx context.Context) {
	// The stream stays open while work drains, so that a standby does not repeat it.
	streamCtx, closeStream := context.WithCancel(r.working)
	messages := make(chan *approvaldv1.AttachWorkerResponse)
	var streaming sync.WaitGroup
	streaming.Go(func() {
		r.stream(streamCtx, func(message *approvaldv1.AttachWorkerResponse) {
			select {
			case messages <- message:
			case <-streamCtx.Done():
			}
		})
	})
	defer streaming.Wait()
	defer closeStream()
	defer r.jobs.Wait()
	defer r.lanes.Wait()
	listener := listener{runtime: r}
	defer listener.end()

	var graceOver <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			if r.state.snapshot().active && !IsMisconfigured(context.Cause(ctx)) {
				r.finishOutcomes(messages)
			}
			return
		case <-graceOver:
			listener.end()
		case message := <-messages:
			switch lease := message.GetLease(); {
			case message == nil:
				graceOver = time.After(listenGrace)
			case message.GetTask() != nil:
				r.accept(message.GetTask())
			case lease.GetActive():
				graceOver = nil
				listener.begin(r.working)
			case lease != nil:
				listener.end()
			}
		}
	}
}

// finishOutcomes keeps a stopping worker at work while outcomes keep coming. When the whole stack is stopped
// at once, approvald is only now cancelling its requests, and their cards would stay live until the next start.
func (r *runtime) finishOutcomes(messages <-chan *approvaldv1.AttachWorkerResponse) {
	quiet := time.NewTicker(stopQuiet)
	defer quiet.Stop()
	for busy := r.held.holdsOutcome(); ; {
		select {
		case <-r.working.Done():
			return
		case <-quiet.C:
			if !busy {
				return
			}
			busy = r.held.holdsOutcome()
		case message := <-messages:
			if message.GetTask() == nil {
				return // approvald has gone
			}
			busy = busy || showsOutcome(message.GetTask())
			r.accept(message.GetTask())
		}
	}
}

// stream attaches again and again. It passes on each message, and nil when a stream has ended.
func (r *runtime) stream(ctx context.Context, pass func(*approvaldv1.AttachWorkerResponse)) {
	pauses, logged := newBackOff(time.Second), false
	for {
		err := r.attach(ctx, pass)
		switch sdk.Reason(err) {
		case approvaldv1.ErrorReason_ERROR_REASON_UNAUTHENTICATED, approvaldv1.ErrorReason_ERROR_REASON_FORBIDDEN:
			r.stop(Misconfigured(fmt.Errorf("approvald refused the channel token: %s. Point APPROVALD_TOKEN_FILE at the token of a %s channel",
				sdk.Message(err), r.worker.Platform)))
			return
		}
		if r.state.snapshot().attached {
			r.state.update(func(s *status) { s.attached, s.active = false, false })
			pass(nil)
			pauses.Reset()
			logged = false
		}
		if !logged && ctx.Err() == nil {
			level := zap.WarnLevel
			if sdk.Reason(err) == approvaldv1.ErrorReason_ERROR_REASON_SHUTTING_DOWN {
				level = zap.InfoLevel
			}
			r.log.Log(level, "not attached to approvald; trying again", zap.String("error", sdk.Message(err)))
			logged = true
		}
		if !pause(ctx, pauses, nil) {
			return
		}
	}
}

func (r *runtime) attach(ctx context.Context, pass func(*approvaldv1.AttachWorkerResponse)) error {
	var renewing sync.WaitGroup
	defer renewing.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, message, err := r.openStream(ctx, cancel)
	if err != nil {
		return err
	}
	duration := message.GetLease().GetDuration().AsDuration()
	renewing.Go(func() {
		defer cancel()
		r.renew(ctx, max(duration, time.Second))
	})
	for ; err == nil; message, err = stream.Recv() {
		if lease := message.GetLease(); lease != nil {
			if !r.state.snapshot().opening {
				r.log.Info("attached to approvald", zap.String("channel", lease.GetChannel()), zap.Bool("active", lease.GetActive()))
			}
			r.state.update(func(s *status) { s.channel, s.attached, s.active = lease.GetChannel(), true, lease.GetActive() })
		}
		pass(message)
	}
	return err
}

func (r *runtime) openStream(ctx context.Context, cancel func()) (approvaldv1.ChannelService_AttachWorkerClient, *approvaldv1.AttachWorkerResponse, error) {
	r.held.attaching.Lock()
	defer r.held.attaching.Unlock()
	defer time.AfterFunc(callTimeout, cancel).Stop()
	host, _ := os.Hostname() // only a label
	now := r.state.snapshot()
	updates := false
	if !now.opening {
		_, updates = r.channel.(Updater)
	}
	stream, err := r.service.AttachWorker(ctx, &approvaldv1.AttachWorkerRequest{
		UpdatesCards: updates,
		Problem:      now.problem, Starting: now.opening, Traits: r.worker.format().Traits,
		WorkerId: r.id, Platform: r.worker.Platform, Language: string(r.worker.Language), HeldDeliveryIds: r.held.deliveryIDs(),
		Description: chattext.Cut(fmt.Sprintf("%s %s on %s", filepath.Base(os.Args[0]), version.String(), host), 128),
	})
	if err != nil {
		return nil, nil, err
	}
	first, err := stream.Recv()
	return stream, first, err
}

// renew returns when the lease is, or may be, lost.
func (r *runtime) renew(ctx context.Context, duration time.Duration) {
	ticker := time.NewTicker(duration / 4)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		callCtx, cancel := context.WithTimeout(ctx, duration/2)
		_, err := r.service.RenewLease(callCtx, &approvaldv1.RenewLeaseRequest{WorkerId: r.id, Problem: r.state.snapshot().problem})
		cancel()
		if err != nil {
			return
		}
	}
}
