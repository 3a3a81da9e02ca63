package delivery

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v7"
	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	maxLocatorBytes = 2048
	maxKeyBytes     = 256
	maxPause        = time.Hour
	maxProblemText  = 500
	// editsBeforeOutcome is how many edits of a card fail before its outcome is posted as well.
	editsBeforeOutcome = 20
)

// retryPolicy is how a step is repeated: after a second, then twice as long each time up to longest.
type retryPolicy struct {
	longest time.Duration
	// attempts is 0 for a step that is tried for as long as its approval is pending, or its notice is fresh.
	attempts int
}

var retries = map[state]retryPolicy{
	toPost:     {longest: 30 * time.Second},
	toRemind:   {longest: 30 * time.Second},
	toNotify:   {longest: 5 * time.Minute},
	toUpdate:   {longest: 30 * time.Second, attempts: 20},
	toFinalize: {longest: 5 * time.Minute, attempts: 300},
	toAnnounce: {longest: 5 * time.Minute, attempts: 300},
}

// backOff is the wait after that many failed attempts at the present step.
func backOff(d *delivery, failures int) time.Duration {
	longest := retries[d.State].longest
	pauses := backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, MaxInterval: longest}
	// The count is kept in the ledger, so the sequence is replayed up to it.
	wait := pauses.NextBackOff()
	for n := 1; n < failures && wait < longest; n++ {
		wait = pauses.NextBackOff()
	}
	return wait
}

// ReportTask records how a task went. None of it touches the approval.
func (o *Outbox) ReportTask(caller *access.Caller, req *pb.ReportTaskRequest) (*pb.ReportTaskResponse, error) {
	if err := checkReport(req); err != nil {
		return nil, err
	}
	pool := o.pool(caller.Channel)
	err := o.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		d, err := store.DeliveryByID(tx, caller.Channel, req.GetDeliveryId())
		if err != nil {
			return err
		}
		if d == nil {
			return fault.New(fault.NotFound, "this channel has no such delivery", "Drop the task.")
		}
		var notBefore timestamp.Due
		if wait := req.GetFailure().GetRetryAfter(); wait != nil {
			notBefore = tx.Clock.Add(min(max(wait.AsDuration(), time.Second), maxPause))
		}
		tx.OnCommit(func() { pool.release(req.GetWorkerId(), d, req.GetStep(), notBefore) })
		if req.GetFailure() == nil {
			tx.OnCommit(func() { o.noteResult(d, req, tx.Now) })
			return o.succeeded(tx, d, req)
		}
		// A failure counts once, and only from the worker whose attempt is the current one.
		if !pool.holds(req.GetWorkerId(), d, req.GetStep()) {
			return nil
		}
		tx.OnCommit(func() { o.noteResult(d, req, tx.Now) })
		return o.failed(tx, d, req)
	})
	return &pb.ReportTaskResponse{}, err
}

func checkReport(req *pb.ReportTaskRequest) error {
	finalizing := req.GetStep() == pb.TaskStep_TASK_STEP_FINALIZE
	switch {
	case words.Of(req.GetStep()) == "":
		return fault.Invalid("step is required")
	case req.GetFailure() != nil:
		return nil
	case finalizing && words.Of(req.GetFinalization()) == "":
		return fault.Invalid("that step needs a finalization or a failure")
	case !finalizing && req.GetSent() == nil:
		return fault.Invalid("that step needs a receipt or a failure")
	}
	return checkReceipt(req.GetSent())
}

func checkReceipt(receipt *pb.Receipt) error {
	switch locator := receipt.GetLocator(); {
	case len(locator) > maxLocatorBytes:
		return fault.Oversized("locator", maxLocatorBytes, "bytes")
	case len(receipt.GetMessageKey()) > maxKeyBytes:
		return fault.Oversized("message_key", maxKeyBytes, "bytes")
	case locator != "" && !json.Valid([]byte(locator)):
		return fault.Invalid("locator is not JSON")
	}
	return nil
}

func (o *Outbox) succeeded(tx *ledger.Tx, d *delivery, req *pb.ReportTaskRequest) error {
	switch step := req.GetStep(); {
	case step == pb.TaskStep_TASK_STEP_POST && d.Notice == nil:
		return o.recordCard(tx, d, req.GetSent())
	case step != stepOf(d):
		return nil // a repeat
	case step == pb.TaskStep_TASK_STEP_UPDATE:
		return o.catchUp(tx, d)
	case step == pb.TaskStep_TASK_STEP_REMIND:
		moveTo(d, reminded)
	case step == pb.TaskStep_TASK_STEP_ANNOUNCE, step == pb.TaskStep_TASK_STEP_NOTIFY:
		moveTo(d, announced)
	default:
		return o.finalized(tx, d, req.GetFinalization())
	}
	return o.save(tx, d)
}

// recordCard notes that a card is in a chat, whatever has become of its delivery meanwhile. It reads the approval
// in the same transaction, so either it sees the outcome or the settling transaction sees the card.
func (o *Outbox) recordCard(tx *ledger.Tx, d *delivery, receipt *pb.Receipt) error {
	others, err := store.DeliveriesInChat(tx, d.ApprovalID, d.Channel, d.Chat)
	if err != nil {
		return err
	}
	recorded := slices.ContainsFunc(others, func(other *delivery) bool {
		if key := receipt.GetMessageKey(); key != "" {
			return other.MessageKey == key
		}
		return other.Sent > 0 && other.Locator == receipt.GetLocator() && (other.Locator != "" || other.ID == d.ID)
	})
	switch {
	case recorded && d.Sent > 0:
		return nil
	case recorded: // a press got here before the report
		moveTo(d, dropped)
		return o.save(tx, d)
	case d.Sent > 0: // two workers both sent it, and both copies have to be finalized
		d = newDelivery(tx.Reading, d.ApprovalID, d.Channel, chatOf(d))
	}
	d.Sent, d.Locator, d.MessageKey, d.Partial = tx.Now, receipt.GetLocator(), receipt.GetMessageKey(), receipt.GetPartial()
	return o.catchUp(tx, d)
}

func (o *Outbox) failed(tx *ledger.Tx, d *delivery, req *pb.ReportTaskRequest) error {
	was := d.State
	fail(d, req.GetStep(), req.GetFailure(), tx.Clock)
	if was == toPost && o.pool(d.Channel).wasAskedAgain(d) {
		d.State, d.Due = toPost, tx.Clock
	}
	if was == toUpdate && d.State == failed {
		moveTo(d, shown) // its outcome is still owed
	}
	if was == toFinalize && (d.State == failed || d.Attempts >= editsBeforeOutcome) {
		if err := o.announceMeanwhile(tx, d); err != nil {
			return err
		}
	}
	return o.save(tx, d)
}

// followUpID names the delivery that tells a card's outcome while the card itself cannot be edited.
func followUpID(d *delivery) string { return d.ID + "-outcome" }

// announceMeanwhile queues a card's outcome, once, as a delivery of its own, so that the card is still owed its edit.
func (o *Outbox) announceMeanwhile(tx *ledger.Tx, card *delivery) error {
	if known, err := store.DeliveryByID(tx, card.Channel, followUpID(card)); known != nil || err != nil {
		return err
	}
	followUp := *card
	followUp.ID = followUpID(card)
	moveTo(&followUp, toAnnounce)
	return o.save(tx, &followUp)
}

// finalized ends a card's delivery so that the chat is told the outcome once.
func (o *Outbox) finalized(tx *ledger.Tx, card *delivery, how pb.Finalization) error {
	followUp, err := store.DeliveryByID(tx, card.Channel, followUpID(card))
	if err != nil {
		return err
	}
	switch {
	case how == pb.Finalization_FINALIZATION_REPLACED:
		moveTo(card, replaced)
	case followUp != nil && followUp.State == announced:
		moveTo(card, announced)
	default:
		moveTo(card, toAnnounce)
	}
	if followUp != nil && followUp.State == toAnnounce {
		moveTo(followUp, dropped)
		return o.save(tx, card, followUp)
	}
	return o.save(tx, card)
}

// fail applies the retry policy to a failed attempt.
func fail(d *delivery, step pb.TaskStep, failure *pb.TaskFailure, now timestamp.Due) {
	limited := failure.GetRetryAfter() != nil
	if step == pb.TaskStep_TASK_STEP_POST && (limited || failure.GetPermanent()) {
		d.Unconfirmed = max(d.Unconfirmed-1, 0)
		if d.State == toAnnounce && d.Sent == 0 && d.Unconfirmed == 0 {
			moveTo(d, dropped) // it was settled meanwhile, and no card is there to be followed up
		}
	}
	switch policy := retries[d.State]; {
	case step != stepOf(d):
	case failure.GetPermanent():
		moveTo(d, failed)
	case limited: // the whole chat waits, and the delivery keeps its place and its attempts
		d.Attempts, d.Due = max(d.Attempts-1, 0), min(d.Due, now)
	case policy.attempts > 0 && d.Attempts >= policy.attempts:
		moveTo(d, failed)
	default:
		d.Due = now.Add(backOff(d, d.Attempts))
	}
}

func (o *Outbox) noteResult(d *delivery, req *pb.ReportTaskRequest, now timestamp.Millis) {
	step, result, problem := words.Of(req.GetStep()), "ok", ""
	switch failure := req.GetFailure(); {
	case failure.GetRetryAfter() != nil && !failure.GetPermanent():
		o.tasks.WithLabelValues(d.Channel, step, "rate-limited").Inc()
		return
	case failure != nil:
		result = "failed"
		problem = fmt.Sprintf("%s in chat %s: %s", step, d.Chat, cmp.Or(label(failure.GetMessage(), maxProblemText), "no reason given"))
		// The worker's own log has the platform's words, which might quote the request.
		o.Log.Warn("delivery failed", zap.String("id", d.ApprovalID), zap.String("channel", d.Channel), zap.String("chat", d.Chat),
			zap.String("step", step), zap.String("state", string(d.State)))
	}
	o.tasks.WithLabelValues(d.Channel, step, result).Inc()
	o.pool(d.Channel).note(now, problem)
}
