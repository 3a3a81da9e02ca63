package channel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"runtime/debug"
	"sync"
	"time"

	"github.com/google/uuid"
	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

const (
	platformTimeout = 30 * time.Second
	callTimeout     = 10 * time.Second
	// Replies live only in memory, and anyone can ask for them, so they are bounded where tasks are not.
	maxRepliesPerChat = 16
	maxReplies        = 1024
	replyAttempts     = 4
)

// heldTasks are those taken from approvald and not yet reported.
type heldTasks struct {
	// attaching keeps reports out while an attach is on its way, so that it never claims a finished task.
	attaching sync.RWMutex
	mu        sync.Mutex
	// performed says, for each task, whether only its report remains.
	performed map[*approvaldv1.Task]bool
}

// take is false for a task that approvald has sent again while its first copy is still waiting for the platform.
func (h *heldTasks) take(task *approvaldv1.Task) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for other, performed := range h.performed {
		if !performed && other.GetDeliveryId() == task.GetDeliveryId() && other.GetStep() == task.GetStep() {
			return false
		}
	}
	h.performed[task] = false
	return true
}

func (h *heldTasks) markPerformed(task *approvaldv1.Task) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.performed[task] = true
}

func (h *heldTasks) release(task *approvaldv1.Task) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.performed, task)
}

func (h *heldTasks) deliveryIDs() []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	var ids []string
	for task := range h.performed {
		ids = append(ids, task.GetDeliveryId())
	}
	return ids
}

// holdsOutcome reports whether a task that shows an outcome is under way.
func (h *heldTasks) holdsOutcome() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	for task := range h.performed {
		if showsOutcome(task) {
			return true
		}
	}
	return false
}

func showsOutcome(task *approvaldv1.Task) bool {
	return task.GetStep() == approvaldv1.TaskStep_TASK_STEP_FINALIZE || task.GetStep() == approvaldv1.TaskStep_TASK_STEP_ANNOUNCE
}

func (r *runtime) accept(task *approvaldv1.Task) {
	if !r.held.take(task) {
		return
	}
	r.lanes.Add(task.GetChat().GetId(), math.MaxInt, func() {
		report := r.perform(task)
		r.held.markPerformed(task)
		// Outside the lane, so that the chat still gets replies while approvald is away.
		r.jobs.Go(func() { r.report(task, report) })
	})
}

func (r *runtime) perform(task *approvaldv1.Task) *approvaldv1.ReportTaskRequest {
	report := &approvaldv1.ReportTaskRequest{WorkerId: r.id, DeliveryId: task.GetDeliveryId(), Step: task.GetStep()}
	step := words.Of(task.GetStep())
	chat := Chat{ID: task.GetChat().GetId(), Shared: task.GetChat().GetShared()}
	card := r.worker.cardOf(task.GetCard())
	earlier := Receipt{MessageKey: task.GetReceipt().GetMessageKey(), Partial: task.GetReceipt().GetPartial()}
	if locator := task.GetReceipt().GetLocator(); locator != "" {
		earlier.Locator = json.RawMessage(locator)
	}
	err := r.callPlatform(step, func(ctx context.Context) error {
		switch task.GetStep() {
		case approvaldv1.TaskStep_TASK_STEP_FINALIZE:
			done, err := r.channel.Finalize(ctx, chat, earlier, card)
			if err == nil && (done < Replaced || done > Unsupported) {
				err = Permanent(errors.New("the channel returned neither a finalization nor an error"))
			}
			report.Result = &approvaldv1.ReportTaskRequest_Finalization{Finalization: approvaldv1.Finalization(done)}
			return err
		case approvaldv1.TaskStep_TASK_STEP_UPDATE:
			report.Result = &approvaldv1.ReportTaskRequest_Sent{Sent: earlier.proto()}
			if updater, ok := r.channel.(Updater); ok {
				return updater.Update(ctx, chat, earlier, card)
			}
			return nil
		case approvaldv1.TaskStep_TASK_STEP_POST, approvaldv1.TaskStep_TASK_STEP_ANNOUNCE, approvaldv1.TaskStep_TASK_STEP_REMIND,
			approvaldv1.TaskStep_TASK_STEP_NOTIFY:
			sent, err := r.channel.Post(ctx, Outgoing{Key: task.GetDeliveryId() + "/" + step, Chat: chat, Card: card, Follows: earlier})
			report.Result = &approvaldv1.ReportTaskRequest_Sent{Sent: sent.proto()}
			return err
		}
		return Permanent(errors.New("this worker is too old for that task; upgrade it"))
	})
	log := r.log.With(zap.String("step", step), zap.String("approval", card.Approval.GetId()), zap.String("chat", chat.ID))
	if err != nil {
		log.Warn("task failed", zap.Int32("attempt", task.GetAttempt()), zap.Error(err))
		report.Result = &approvaldv1.ReportTaskRequest_Failure{Failure: r.failure(err)}
		return report
	}
	log.Info("task done")
	return report
}

func (r *runtime) failure(err error) *approvaldv1.TaskFailure {
	failure := &approvaldv1.TaskFailure{Message: r.describe(err), Permanent: IsPermanent(err)}
	if wait, limited := RetryDelay(err); limited {
		failure.RetryAfter = durationpb.New(wait)
	}
	return failure
}

// callPlatform survives a panic, since one card that a channel cannot render must not stop all the others.
func (r *runtime) callPlatform(step string, call func(context.Context) error) (err error) {
	ctx, cancel := context.WithTimeout(r.working, platformTimeout)
	defer cancel()
	defer func(start time.Time) {
		if cause := recover(); cause != nil {
			r.log.Error("the channel panicked", zap.Any("cause", cause), zap.ByteString("stack", debug.Stack()))
			err = fmt.Errorf("the channel panicked: %v", cause)
		}
		r.metrics.observeCall(step, time.Since(start), err)
		if IsMisconfigured(err) {
			r.stop(err)
		}
	}(time.Now())
	return call(ctx)
}

// report keeps trying while approvald is away: a card whose receipt is lost could never be finalized.
func (r *runtime) report(task *approvaldv1.Task, report *approvaldv1.ReportTaskRequest) {
	for pauses := newBackOff(time.Second); !r.tryReport(task, report); {
		if !pause(r.working, pauses, nil) {
			return
		}
	}
}

func (r *runtime) tryReport(task *approvaldv1.Task, report *approvaldv1.ReportTaskRequest) (finished bool) {
	r.held.attaching.RLock()
	defer r.held.attaching.RUnlock()
	ctx, cancel := context.WithTimeout(r.working, callTimeout)
	defer cancel()
	_, err := r.service.ReportTask(ctx, report)
	switch sdk.Reason(err) {
	case approvaldv1.ErrorReason_ERROR_REASON_INVALID_REQUEST, approvaldv1.ErrorReason_ERROR_REASON_TOO_LARGE:
		if report.GetFailure() == nil {
			// Left unreported, the message would be sent again and again.
			report.Result = &approvaldv1.ReportTaskRequest_Failure{Failure: r.failure(Permanent(errors.New(sdk.Message(err))))}
			return false
		}
	case approvaldv1.ErrorReason_ERROR_REASON_NOT_FOUND:
	default:
		if err != nil {
			return false
		}
	}
	r.held.release(task)
	return true
}

// replyWith queues a card as a reply. sent, unless nil, is told where it went.
func (r *runtime) replyWith(chat Chat, event any, card Card, sent func(Receipt)) {
	message := Outgoing{Key: uuid.NewString(), Chat: chat, Answers: event, Card: card}
	queued := r.replies.Add(1) <= maxReplies && r.lanes.Add(chat.ID, maxRepliesPerChat, func() {
		defer r.replies.Add(-1)
		receipt, err := r.sendReply(message)
		if err != nil {
			r.log.Warn("reply failed", zap.String("chat", chat.ID), zap.Error(err))
		} else if sent != nil {
			sent(receipt)
		}
	})
	if !queued {
		r.replies.Add(-1)
		r.log.Warn("reply dropped: too many are waiting", zap.String("chat", chat.ID))
	}
}

func (r *runtime) sendReply(message Outgoing) (receipt Receipt, _ error) {
	pauses := newBackOff(platformTimeout)
	for attempt := 1; ; attempt++ {
		err := r.callPlatform("reply", func(ctx context.Context) (err error) {
			receipt, err = r.channel.Post(ctx, message)
			return err
		})
		wait, _ := RetryDelay(err)
		if err == nil || IsPermanent(err) || attempt == replyAttempts || wait > platformTimeout || !pause(r.working, pauses, err) {
			return receipt, err
		}
	}
}
