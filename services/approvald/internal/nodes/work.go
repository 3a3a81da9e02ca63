package nodes

import (
	"cmp"
	"slices"
	"time"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	statusRequest   = "status.request"
	maxWorkLifetime = 24 * time.Hour
	defaultDrain    = 4
	maxDrain        = 10
)

func workItem(w *store.Work, now timestamp.Reading) *pb.WorkItem {
	return &pb.WorkItem{Id: w.ID, Type: w.Type, Priority: w.Priority, CreateTime: w.Created.Proto(), ExpireTime: now.Wall(w.Expires).Proto()}
}

// workChange is given a node's live work in the order of draining.
type workChange func(tx *ledger.Tx, r *record, items []*pb.WorkItem) (changed bool, err error)

// changeWork returns the queue's revision after a change.
func (s *Service) changeWork(caller *access.Caller, nodeID string, change workChange) (revision int64, err error) {
	err = s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		r, err := readApproved(tx, nodeID)
		if err != nil {
			return err
		}
		expired, err := store.DeleteExpiredWork(tx, r.ID)
		if err != nil {
			return err
		}
		live, err := store.NodeWork(tx, r.ID)
		if err != nil {
			return err
		}
		var items []*pb.WorkItem
		for _, work := range live {
			items = append(items, workItem(work, tx.Reading))
		}
		revision = r.WorkRevision
		changed, err := change(tx, r, items)
		if err != nil || !changed && !expired {
			return err
		}
		revision++
		return store.SaveWorkRevision(tx, r.ID, revision)
	})
	return revision, err
}

// EnqueueWork queues work for a node, unless some of that type waits already.
func (s *Service) EnqueueWork(caller *access.Caller, req *pb.EnqueueWorkRequest) (response *pb.EnqueueWorkResponse, err error) {
	priority, lifetime := cmp.Or(req.Priority, "normal"), cmp.Or(req.Lifetime.AsDuration(), maxWorkLifetime)
	switch {
	case req.Type != statusRequest && req.Type != "location.request":
		return nil, fault.Invalid("type must be status.request or location.request")
	case priority != "normal" && priority != "high":
		return nil, fault.Invalid("priority must be normal or high")
	case lifetime < time.Second || lifetime > maxWorkLifetime:
		return nil, fault.Invalid("the lifetime must be between a second and 24 hours")
	}
	response = &pb.EnqueueWorkResponse{}
	response.Revision, err = s.changeWork(caller, req.NodeId, func(tx *ledger.Tx, r *record, items []*pb.WorkItem) (bool, error) {
		if same := slices.IndexFunc(items, func(item *pb.WorkItem) bool { return item.Type == req.Type }); same >= 0 {
			response.Item = items[same]
			return false, nil
		}
		work := &store.Work{NodeID: r.ID, ID: keyring.NewID(), Type: req.Type, Priority: priority, Created: tx.Now, Expires: tx.Clock.Add(lifetime)}
		response.Item = workItem(work, tx.Reading)
		if err := store.InsertWork(tx, work); err != nil {
			return false, err
		}
		return true, s.appendEntry(tx, r, journal.NodeWorkQueued, journal.Details{"work": work.ID, "type": work.Type, "priority": priority})
	})
	return response, err
}

// DrainWork hands a node its work, once.
func (s *Service) DrainWork(caller *access.Caller, req *pb.DrainWorkRequest) (response *pb.DrainWorkResponse, err error) {
	limit := cmp.Or(int(req.MaxItems), defaultDrain)
	if limit < 1 || limit > maxDrain {
		return nil, fault.Invalid("max_items must be between 1 and %d", maxDrain)
	}
	response = &pb.DrainWorkResponse{}
	response.Revision, err = s.changeWork(caller, caller.DeviceID, func(tx *ledger.Tx, r *record, items []*pb.WorkItem) (bool, error) {
		stored := len(items)
		if !slices.ContainsFunc(items, func(item *pb.WorkItem) bool { return item.Type == statusRequest }) {
			items = append(items, &pb.WorkItem{Id: "baseline-status", Type: statusRequest, Priority: "default", CreateTime: tx.Now.Proto()})
		}
		response.Items, response.HasMore = items[:min(len(items), limit)], len(items) > limit
		for _, item := range response.Items {
			if err := store.DeleteWork(tx, r.ID, item.Id); err != nil {
				return false, err
			}
		}
		return stored > 0, nil
	})
	return response, err
}
