package sdk

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"maps"
	"slices"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// Update is one step of a subscription. Exactly one field is set.
type Update struct {
	// Replay begins each connection with what is pending.
	Replay *approvaldv1.Replay
	// Event is an approval that has become pending, has been settled or, if the request asked for updates, has changed.
	Event *approvaldv1.ApprovalEvent
	// Notice needs no answer. It comes only if the request asked for notices.
	Notice *approvaldv1.Notice
	// Outage says why the connection is down. What you hold is stale until the next Replay.
	Outage error
}

// Subscribe follows approvals, and subscribes again after an outage or after falling behind.
// The sequence ends when ctx does, or with an error that retrying cannot mend, such as a revoked token.
func (c *Client) Subscribe(ctx context.Context, req *approvaldv1.SubscribeApprovalsRequest) iter.Seq2[Update, error] {
	return func(yield func(Update, error) bool) {
		inOutage := false
		for {
			err := c.follow(ctx, req, func(update Update) bool {
				inOutage = false
				return yield(update, nil)
			})
			switch {
			case err == nil || ctx.Err() != nil:
				return
			case Reason(err) == approvaldv1.ErrorReason_ERROR_REASON_RESYNC:
			case !transient(err) && !errors.Is(err, io.EOF):
				yield(Update{}, err)
				return
			case !inOutage:
				inOutage = true
				if !yield(Update{Outage: err}, nil) {
					return
				}
			}
			if !pause(ctx, retryPause) {
				return
			}
		}
	}
}

// follow reads one stream. It returns nil only if deliver has had enough.
func (c *Client) follow(ctx context.Context, req *approvaldv1.SubscribeApprovalsRequest, deliver func(Update) bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.Approvals().SubscribeApprovals(ctx, req)
	if err != nil {
		return err
	}
	for {
		msg, err := stream.Recv()
		if err != nil {
			return err
		}
		if msg.GetMessage() != nil && !deliver(Update{Replay: msg.GetReplay(), Event: msg.GetEvent(), Notice: msg.GetNotice()}) {
			return nil
		}
	}
}

// Inbox is the set of pending approvals that a subscription adds up to.
// The zero value is empty. It is not safe for concurrent use.
type Inbox struct {
	pending map[string]*approvaldv1.Approval
}

// Apply takes in one update. A whole replay replaces the set; a truncated one adds to it.
func (in *Inbox) Apply(update Update) {
	if in.pending == nil || update.Replay != nil && !update.Replay.GetTruncated() {
		in.pending = map[string]*approvaldv1.Approval{}
	}
	for _, event := range update.Replay.GetPending() {
		in.put(event.GetApproval())
	}
	if update.Event != nil {
		in.put(update.Event.GetApproval())
	}
}

func (in *Inbox) put(approval *approvaldv1.Approval) {
	switch id := approval.GetId(); {
	case approval.GetStatus() != approvaldv1.Status_STATUS_PENDING:
		delete(in.pending, id)
	case approval.GetRevision() >= in.pending[id].GetRevision():
		in.pending[id] = approval
	}
}

// Pending returns the approvals that wait for an answer, oldest first.
func (in *Inbox) Pending() []*approvaldv1.Approval {
	return slices.SortedFunc(maps.Values(in.pending), func(a, b *approvaldv1.Approval) int {
		return cmp.Or(a.GetCreateTime().AsTime().Compare(b.GetCreateTime().AsTime()), cmp.Compare(a.GetId(), b.GetId()))
	})
}
