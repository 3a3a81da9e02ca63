package nodes

import (
	"cmp"
	"context"
	"slices"
	"time"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	statusRequest   = "status.request"
	maxWorkLifetime = 24 * time.Hour
	defaultDrain    = 4
	maxDrain        = 10
)

func scanWork(row ledger.Row) (*pb.WorkItem, error) {
	item := &pb.WorkItem{}
	var created, expires timestamp.Millis
	err := row.Scan(&item.Id, &item.Type, &item.Priority, &created, &expires)
	item.CreateTime, item.ExpireTime = created.Proto(), expires.Proto()
	return item, err
}

// changeWork hands change a node's live work in the order of draining, and returns the queue's revision afterwards.
func (s *Service) changeWork(caller *access.Caller, nodeID string, change func(*ledger.Tx, *record, []*pb.WorkItem) (changed bool, err error)) (revision int64, err error) {
	err = s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		r, err := readApproved(tx, nodeID)
		if err != nil {
			return err
		}
		expired, err := tx.Exec(`DELETE FROM node_work WHERE node_id = ? AND expires_at_ms <= ?`, r.id, tx.Clock)
		if err != nil {
			return err
		}
		items, err := ledger.All(tx, scanWork, `SELECT work_id, type, priority, created_at_ms, expires_at_ms FROM node_work
			WHERE node_id = ? ORDER BY priority = 'high' DESC, rowid`, r.id)
		if err != nil {
			return err
		}
		changed, err := change(tx, r, items)
		if revision = r.workRevision; err != nil || !changed && expired == 0 {
			return err
		}
		revision++
		r.workRevision = revision
		return r.save(tx)
	})
	return revision, err
}

// EnqueueWork implements NodeService.
func (s *Service) EnqueueWork(ctx context.Context, req *pb.EnqueueWorkRequest) (response *pb.EnqueueWorkResponse, err error) {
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
	response.Revision, err = s.changeWork(access.FromContext(ctx), req.NodeId, func(tx *ledger.Tx, r *record, items []*pb.WorkItem) (bool, error) {
		if same := slices.IndexFunc(items, func(item *pb.WorkItem) bool { return item.Type == req.Type }); same >= 0 {
			response.Item = items[same]
			return false, nil
		}
		expires := tx.Clock.Add(lifetime)
		response.Item = &pb.WorkItem{Id: keyring.NewID(), Type: req.Type, Priority: priority, CreateTime: tx.Now.Proto(), ExpireTime: tx.Wall(expires).Proto()}
		_, err := tx.Exec(`INSERT INTO node_work VALUES (?, ?, ?, ?, ?, ?)`, r.id, req.Type, response.Item.Id, priority, tx.Now, expires)
		return true, err
	})
	return response, err
}

// DrainWork implements NodeHostService.
func (s *Service) DrainWork(ctx context.Context, req *pb.DrainWorkRequest) (response *pb.DrainWorkResponse, err error) {
	limit := cmp.Or(int(req.MaxItems), defaultDrain)
	if limit < 1 || limit > maxDrain {
		return nil, fault.Invalid("max_items must be between 1 and %d", maxDrain)
	}
	caller := access.FromContext(ctx)
	response = &pb.DrainWorkResponse{}
	response.Revision, err = s.changeWork(caller, caller.DeviceID, func(tx *ledger.Tx, r *record, items []*pb.WorkItem) (bool, error) {
		stored := len(items)
		if !slices.ContainsFunc(items, func(item *pb.WorkItem) bool { return item.Type == statusRequest }) {
			items = append(items, &pb.WorkItem{Id: "baseline-status", Type: statusRequest, Priority: "default", CreateTime: tx.Now.Proto()})
		}
		response.Items, response.HasMore = items[:min(len(items), limit)], len(items) > limit
		for _, item := range response.Items {
			if _, err := tx.Exec(`DELETE FROM node_work WHERE node_id = ? AND work_id = ?`, r.id, item.Id); err != nil {
				return false, err
			}
		}
		return stored > 0, nil
	})
	return response, err
}
