package delivery

import (
	"github.com/google/uuid"

	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// state is how far a delivery has come. The first six are steps that wait for a worker, and are named like them.
type state = store.DeliveryState

const (
	toPost     state = "post"
	toRemind   state = "remind"
	toFinalize state = "finalize"
	toAnnounce state = "announce"
	toNotify   state = "notify"
	toUpdate   state = "update"

	// shown is a card in a chat whose approval is pending.
	shown     state = "shown"
	replaced  state = "replaced"
	announced state = "announced"
	reminded  state = "reminded"
	// dropped was never sent, and no longer needs to be.
	dropped state = "dropped"
	failed  state = "failed"
)

// delivery is one card, reminder or notice in one chat.
type delivery = store.Delivery

// stepOf is unspecified for a state that waits for no worker.
func stepOf(d *delivery) pb.TaskStep { return words.Parse[pb.TaskStep](string(d.State)) }

func newDelivery(now timestamp.Reading, approvalID, channel string, chat *pb.Chat) *delivery {
	return &delivery{
		ID: uuid.NewString(), ApprovalID: approvalID, Channel: channel, Chat: chat.GetId(), Shared: chat.GetShared(),
		State: toPost, Due: now.Clock, Queued: now.Clock, Created: now.Now,
	}
}

// moveTo enters a state. A step is due as of when the delivery was queued, which puts
// the end of an old card ahead of any number of new ones.
func moveTo(d *delivery, next state) {
	d.State, d.Attempts, d.Due = next, 0, 0
	if stepOf(d) != pb.TaskStep_TASK_STEP_UNSPECIFIED {
		d.Due = d.Queued
	}
}

func chatOf(d *delivery) *pb.Chat { return &pb.Chat{Id: d.Chat, Shared: d.Shared} }

func receiptOf(d *delivery) *pb.Receipt {
	if d.Sent == 0 {
		return nil
	}
	return &pb.Receipt{Locator: d.Locator, MessageKey: d.MessageKey, Partial: d.Partial}
}

// save writes deliveries, and has their channels look for work once that is on disk.
func (o *Outbox) save(tx *ledger.Tx, deliveries ...*delivery) error {
	for _, d := range deliveries {
		if err := store.SaveDelivery(tx, d); err != nil {
			return err
		}
		tx.OnCommit(o.pool(d.Channel).wake)
	}
	return nil
}
