package sdk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// DefaultTimeout is how long reviewers have unless a Request says otherwise.
const DefaultTimeout = 10 * time.Minute

const (
	// firstContact is how long Ask tries a service that has not answered it yet, which is enough for a restart.
	firstContact = 10 * time.Second
	// longPoll bounds one wait, so that a service that has gone silent is noticed.
	longPoll = 10 * time.Second
	// withdrawTimeout bounds the farewell to a request whose caller has given up.
	withdrawTimeout = 3 * time.Second
)

// Request is a question for Ask. Only Action is required.
type Request struct {
	// Action is exactly what will be done after an allow.
	Action *approvaldv1.Action
	// Attach reads the files that reviewers are shown and the allow is bound to. See Files.
	Attach Attachments
	// ID defaults to NewID(). Of all the calls with one id, one at most succeeds, also across restarts.
	ID string
	// Timeout is how long reviewers have, across restarts. It defaults to DefaultTimeout, which on a route that
	// escalates counts from the last step.
	Timeout time.Duration
	// Initiator is the reviewer's name of the person on whose behalf this is asked. Where the route needs
	// independent people, their allow does not count.
	Initiator string
	// OnceOnly puts the question to a person every time: no grant answers it, and allow-always is not offered.
	OnceOnly bool
	// Delivery changes who is notified and what counts as a route.
	Delivery *approvaldv1.DeliveryOptions
	// Trace says where in an agent's work the request arose.
	Trace *approvaldv1.Trace
	// Scope describes the action's reach to reviewers.
	Scope *structpb.Struct
	// IgnoresAllowNote tells reviewers that a note which comes with an allow will not be read.
	IgnoresAllowNote bool
	// WithdrawIfAbandoned has approvald withdraw the request if this process is killed, or is cut off for five seconds.
	WithdrawIfAbandoned bool
	// Durable keeps the request's id, link, deadline and unspent allow when approvald restarts. Its route can say so too.
	// A run on a node cannot be durable.
	Durable bool

	// OnPending is called when the question starts to wait for a person, and again whenever it is
	// waiting again after an outage, then perhaps under a new id. Like OnOutage it runs on Ask's goroutine.
	OnPending func(*approvaldv1.Approval)
	// OnProgress is called when the approval changes and stays pending: with a vote, or an escalation.
	OnProgress func(*approvaldv1.Approval)
	// OnOutage is called when approvald does not answer, and Ask begins to try again.
	OnOutage func(error)
}

// Ask puts the request to a person, waits for the answer and spends the allow. Act if, and only if, the error is nil.
//
// A denial, an expiry or a cancellation is a *RefusedError. If approvald restarts before the allow is spent,
// Ask asks again within the original deadline, or goes on with the same request if that is durable.
// If ctx ends, Ask withdraws the request and returns the context's cause.
func (c *Client) Ask(ctx context.Context, req Request) (*approvaldv1.Approval, error) {
	return c.ask(ctx, req, func(ctx context.Context, q *question, _ *approvaldv1.Approval) (*approvaldv1.Approval, error) {
		return q.consume(ctx)
	})
}

// spender uses an allow.
type spender func(ctx context.Context, q *question, allowed *approvaldv1.Approval) (*approvaldv1.Approval, error)

func (c *Client) newQuestion(req Request) (_ *question, err error) {
	q := &question{Request: req, api: c.Approvals(), deadline: time.Now().Add(cmp.Or(req.Timeout, DefaultTimeout))}
	q.ID = cmp.Or(q.ID, NewID())
	q.current = q.ID
	q.asked, err = q.attached(false)
	return q, err
}

func (c *Client) ask(ctx context.Context, req Request, spend spender) (*approvaldv1.Approval, error) {
	q, err := c.newQuestion(req)
	if err != nil {
		return nil, err
	}
	q.spend = spend
	for {
		approval, err := q.attempt(ctx)
		switch {
		case err == nil:
			return approval, nil
		case ctx.Err() != nil:
			q.withdraw(ctx)
			return nil, context.Cause(ctx)
		case lostToRestart(err) && time.Now().Before(q.deadline):
			q.again = true
		default:
			return nil, err
		}
	}
}

// question is one call of Ask, which may span several approvals.
type question struct {
	Request
	api      approvaldv1.ApprovalServiceClient
	spend    spender
	asked    *approvaldv1.Action // Action with its files as they were at first
	deadline time.Time
	current  string // the id of the approval that stands for ID now
	revision uint32 // of that approval, when it was last seen
	again    bool   // a restart ended an earlier approval
	inOutage bool
}

func lostToRestart(err error) bool {
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		return refused.Reason() == approvaldv1.Reason_REASON_GATEWAY_RESTART
	}
	// An approval goes missing when a backup from before it is restored.
	return Reason(err) == approvaldv1.ErrorReason_ERROR_REASON_EPOCH_ENDED || errors.Is(err, errMissing)
}

var errMissing = errors.New("approvald no longer has the request")

func markMissing(err error) error {
	if Reason(err) == approvaldv1.ErrorReason_ERROR_REASON_NOT_FOUND {
		return fmt.Errorf("%w: %w", errMissing, err)
	}
	return err
}

// attempt takes one approval from request to use.
func (q *question) attempt(ctx context.Context) (*approvaldv1.Approval, error) {
	opened, err := q.open(ctx)
	if err != nil {
		return nil, err
	}
	approval := opened.GetApproval()
	q.current = approval.GetId()
	if q.Timeout == 0 {
		q.Timeout = approval.GetExpireTime().AsTime().Sub(approval.GetCreateTime().AsTime())
		q.deadline = q.deadline.Add(max(q.Timeout-DefaultTimeout, 0))
	}
	if approval.GetStatus() == approvaldv1.Status_STATUS_PENDING {
		q.announce(approval)
		if approval, err = q.wait(ctx); err != nil {
			if ctx.Err() == nil && !transient(err) && !lostToRestart(err) {
				q.withdraw(ctx)
			}
			return nil, err
		}
	}
	if approval.GetStatus() != approvaldv1.Status_STATUS_ALLOWED {
		return nil, &RefusedError{Approval: approval, nextStep: opened.GetNextStep()}
	}
	return q.spend(ctx, q, approval)
}

// open always sends the first id. approvald leads from there to the one approval that stands for it.
func (q *question) open(ctx context.Context) (*approvaldv1.RequestApprovalResponse, error) {
	giveUp := time.Now().Add(min(firstContact, cmp.Or(q.Timeout, DefaultTimeout)))
	if q.again {
		giveUp = q.deadline
	}
	for pauses := newLimitBackOff(); ; {
		resp, err := retry(ctx, giveUp, q.send)
		// A restart sends everyone back at once, which is no fault of this caller.
		crowded := (q.again || q.inOutage) && Reason(err) == approvaldv1.ErrorReason_ERROR_REASON_LIMIT_REACHED
		wait := pauses.NextBackOff()
		if !crowded || time.Until(q.deadline) < wait || !pause(ctx, wait) {
			return resp, err
		}
		giveUp = q.deadline
	}
}

func (q *question) send(ctx context.Context) (*approvaldv1.RequestApprovalResponse, error) {
	req := &approvaldv1.RequestApprovalRequest{
		Id: q.ID, AskAgain: true, Action: q.asked, Initiator: q.Initiator, UseGrants: !q.OnceOnly,
		Delivery: q.Delivery, Trace: q.Trace, Scope: q.Scope,
		IgnoresAllowNote: q.IgnoresAllowNote, WithdrawIfAbandoned: q.WithdrawIfAbandoned, Durable: q.Durable,
	}
	if q.OnceOnly {
		req.Decisions = []approvaldv1.Decision{approvaldv1.Decision_DECISION_ALLOW_ONCE}
	}
	if q.Timeout != 0 {
		req.Timeout = durationpb.New(q.Timeout)
		if q.again || q.inOutage {
			req.Timeout = durationpb.New(max(time.Until(q.deadline), time.Millisecond))
		}
	}
	if q.again {
		// approvald waives the route for a successor, but after a restore this is no longer one.
		req.Delivery = &approvaldv1.DeliveryOptions{WaiveRoute: true}
		proto.Merge(req.Delivery, q.Delivery)
	}
	resp, err := q.api.RequestApproval(ctx, req)
	if transient(err) {
		q.noteOutage(err)
	}
	return resp, err
}

// wait returns the settled approval. Only approvald's clock expires it; the local deadline merely ends an outage.
func (q *question) wait(ctx context.Context) (*approvaldv1.Approval, error) {
	for {
		approval, err := retry(ctx, q.deadline, q.poll)
		if err != nil || approval.GetStatus() != approvaldv1.Status_STATUS_PENDING {
			return approval, err
		}
		changed := approval.GetRevision() != q.revision
		if q.inOutage {
			q.announce(approval)
		}
		q.revision = approval.GetRevision()
		if changed && q.OnProgress != nil {
			q.OnProgress(approval)
		}
	}
}

func (q *question) poll(ctx context.Context) (*approvaldv1.Approval, error) {
	timeout := longPoll
	if q.inOutage {
		timeout = time.Millisecond
	}
	req := &approvaldv1.WaitApprovalRequest{Id: q.current, Timeout: durationpb.New(timeout)}
	if q.OnProgress != nil {
		req.AfterRevision = new(q.revision)
	}
	resp, err := q.api.WaitApproval(ctx, req)
	if transient(err) {
		q.noteOutage(err)
	}
	return resp.GetApproval(), markMissing(err)
}

// consume spends the allow. If a reply is lost, the repeat finds it spent and fails: a rival may have been the one.
func (q *question) consume(ctx context.Context) (*approvaldv1.Approval, error) {
	return retry(ctx, q.deadline, func(ctx context.Context) (*approvaldv1.Approval, error) {
		action, err := q.attached(true)
		if err != nil {
			return nil, err
		}
		resp, err := q.api.ConsumeApproval(ctx, &approvaldv1.ConsumeApprovalRequest{Id: q.current, Action: action})
		if transient(err) {
			q.noteOutage(err)
		}
		return resp.GetApproval(), markMissing(err)
	})
}

// withdraw takes the question, or its successor, off reviewers' screens. If that fails, the deadline does it.
func (q *question) withdraw(ctx context.Context) {
	why, _ := errors.AsType[Withdrawal](context.Cause(ctx))
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), withdrawTimeout)
	defer cancel()
	_, _ = q.api.CancelApproval(ctx, &approvaldv1.CancelApprovalRequest{Id: q.ID, Note: string(why)})
}

func (q *question) announce(approval *approvaldv1.Approval) {
	q.inOutage, q.revision = false, approval.GetRevision()
	if q.OnPending != nil {
		q.OnPending(approval)
	}
}

func (q *question) noteOutage(err error) {
	if !q.inOutage && q.OnOutage != nil {
		q.OnOutage(err)
	}
	q.inOutage = true
}
