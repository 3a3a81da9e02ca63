package delivery

import (
	"cmp"
	"context"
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
	// attempts is 0 for a step that is tried for as long as its approval is pending.
	attempts int
}

var retries = map[state]retryPolicy{
	toPost:     {longest: 30 * time.Second},
	toRemind:   {longest: 30 * time.Second},
	toFinalize: {longest: 5 * time.Minute, attempts: 300},
	toAnnounce: {longest: 5 * time.Minute, attempts: 300},
}

// backOff is the wait after that many failed attempts at the present step.
func (d *delivery) backOff(failures int) time.Duration {
	longest := retries[d.state].longest
	pauses := backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, MaxInterval: longest}
	// The count is kept in the ledger, so the sequence is replayed up to it.
	wait := pauses.NextBackOff()
	for n := 1; n < failures && wait < longest; n++ {
		wait = pauses.NextBackOff()
	}
	return wait
}

// ReportTask records how a task went. None of it touches the approval.
func (s *Service) ReportTask(ctx context.Context, req *pb.ReportTaskRequest) (*pb.ReportTaskResponse, error) {
	if err := checkReport(req); err != nil {
		return nil, err
	}
	caller := access.FromContext(ctx)
	pool := s.pool(caller.Channel)
	err := s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		d, err := byID(tx, caller.Channel, req.GetDeliveryId())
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
			tx.OnCommit(func() { s.noteResult(d, req, tx.Clock) })
			return s.succeeded(tx, d, req)
		}
		// A failure counts once, and only from the worker whose attempt is the current one.
		if !pool.holds(req.GetWorkerId(), d, req.GetStep()) {
			return nil
		}
		tx.OnCommit(func() { s.noteResult(d, req, tx.Clock) })
		return s.failed(tx, d, req)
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

func (s *Service) succeeded(tx *ledger.Tx, d *delivery, req *pb.ReportTaskRequest) error {
	switch step := req.GetStep(); {
	case step == pb.TaskStep_TASK_STEP_POST:
		return s.recordCard(tx, d, req.GetSent())
	case step != d.state.step():
		return nil // a repeat
	case step == pb.TaskStep_TASK_STEP_REMIND:
		d.moveTo(reminded)
	case step == pb.TaskStep_TASK_STEP_ANNOUNCE:
		d.moveTo(announced)
	default:
		return s.finalized(tx, d, req.GetFinalization())
	}
	return s.save(tx, d)
}

// recordCard notes that a card is in a chat, whatever has become of its delivery meanwhile. It reads the approval
// in the same transaction, so either it sees the outcome or the settling transaction sees the card.
func (s *Service) recordCard(tx *ledger.Tx, d *delivery, receipt *pb.Receipt) error {
	others, err := inChat(tx, d.approvalID, d.channel, d.chat)
	if err != nil {
		return err
	}
	recorded := slices.ContainsFunc(others, func(other *delivery) bool {
		if key := receipt.GetMessageKey(); key != "" {
			return other.messageKey == key
		}
		return other.sent > 0 && other.locator == receipt.GetLocator() && (other.locator != "" || other.id == d.id)
	})
	switch {
	case recorded && d.sent > 0:
		return nil
	case recorded: // a press got here before the report
		d.moveTo(dropped)
		return s.save(tx, d)
	case d.sent > 0: // two workers both sent it, and both copies have to be finalized
		d = newDelivery(tx.Clock, d.approvalID, d.channel, d.chatProto())
	}
	pending, err := isPending(tx, d.approvalID)
	if err != nil {
		return err
	}
	d.sent, d.locator, d.messageKey, d.partial = tx.Clock, receipt.GetLocator(), receipt.GetMessageKey(), receipt.GetPartial()
	d.moveTo(shown)
	if !pending {
		d.moveTo(toFinalize)
	}
	return s.save(tx, d)
}

func (s *Service) failed(tx *ledger.Tx, d *delivery, req *pb.ReportTaskRequest) error {
	was := d.state
	d.fail(req.GetStep(), req.GetFailure(), tx.Clock)
	if was == toPost && s.pool(d.channel).wasAskedAgain(d) {
		d.state, d.due = toPost, tx.Clock
	}
	if was == toFinalize && (d.state == failed || d.attempts >= editsBeforeOutcome) {
		if err := s.announceMeanwhile(tx, d); err != nil {
			return err
		}
	}
	return s.save(tx, d)
}

// followUpID names the delivery that tells a card's outcome while the card itself cannot be edited.
func (d *delivery) followUpID() string { return d.id + "-outcome" }

// announceMeanwhile queues a card's outcome, once, as a delivery of its own, so that the card is still owed its edit.
func (s *Service) announceMeanwhile(tx *ledger.Tx, card *delivery) error {
	if known, err := byID(tx, card.channel, card.followUpID()); known != nil || err != nil {
		return err
	}
	followUp := *card
	followUp.id = card.followUpID()
	followUp.moveTo(toAnnounce)
	return s.save(tx, &followUp)
}

// finalized ends a card's delivery so that the chat is told the outcome once.
func (s *Service) finalized(tx *ledger.Tx, card *delivery, how pb.Finalization) error {
	followUp, err := byID(tx, card.channel, card.followUpID())
	if err != nil {
		return err
	}
	switch {
	case how == pb.Finalization_FINALIZATION_REPLACED:
		card.moveTo(replaced)
	case followUp != nil && followUp.state == announced:
		card.moveTo(announced)
	default:
		card.moveTo(toAnnounce)
	}
	if followUp != nil && followUp.state == toAnnounce {
		followUp.moveTo(dropped)
		return s.save(tx, card, followUp)
	}
	return s.save(tx, card)
}

// fail applies the retry policy to a failed attempt.
func (d *delivery) fail(step pb.TaskStep, failure *pb.TaskFailure, now timestamp.Due) {
	limited := failure.GetRetryAfter() != nil
	if step == pb.TaskStep_TASK_STEP_POST && (limited || failure.GetPermanent()) {
		d.unconfirmed = max(d.unconfirmed-1, 0)
		if d.state == toAnnounce && d.sent == 0 && d.unconfirmed == 0 {
			d.moveTo(dropped) // it was settled meanwhile, and no card is there to be followed up
		}
	}
	switch policy := retries[d.state]; {
	case step != d.state.step():
	case failure.GetPermanent():
		d.moveTo(failed)
	case limited: // the whole chat waits, and the delivery keeps its place and its attempts
		d.attempts, d.due = max(d.attempts-1, 0), min(d.due, now)
	case policy.attempts > 0 && d.attempts >= policy.attempts:
		d.moveTo(failed)
	default:
		d.due = now.Add(d.backOff(d.attempts))
	}
}

func (s *Service) noteResult(d *delivery, req *pb.ReportTaskRequest, now timestamp.Due) {
	step, result, problem := words.Of(req.GetStep()), "ok", ""
	switch failure := req.GetFailure(); {
	case failure.GetRetryAfter() != nil && !failure.GetPermanent():
		s.tasks.WithLabelValues(d.channel, step, "rate-limited").Inc()
		return
	case failure != nil:
		result = "failed"
		problem = fmt.Sprintf("%s in chat %s: %s", step, d.chat, cmp.Or(label(failure.GetMessage(), maxProblemText), "no reason given"))
		// The worker's own log has the platform's words, which might quote the request.
		s.Log.Warn("delivery failed", zap.String("id", d.approvalID), zap.String("channel", d.channel), zap.String("chat", d.chat),
			zap.String("step", step), zap.String("state", string(d.state)))
	}
	s.tasks.WithLabelValues(d.channel, step, result).Inc()
	s.pool(d.channel).note(now, problem)
}
