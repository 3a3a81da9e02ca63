package daemon

import (
	"context"

	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
)

// announceRestore says what a start on an older ledger has done, and what is left to do.
func (d *Daemon) announceRestore() error {
	if repeated := d.revocations.Repeated; repeated > 0 {
		d.Log.Warn("the ledger is older than the record of revocations, from a restore or a lost journal; what was revoked since stays revoked",
			zap.Int("revocations", repeated))
	}
	if !d.revocations.Held() {
		return nil
	}
	waiting, err := d.revocations.Unconfirmed(d.running)
	if err != nil {
		return err
	}
	if len(waiting) == 0 {
		return d.ledger.Write(d.revocations.Confirm)
	}
	d.Log.Warn("nothing here tells what was revoked since this ledger was saved, so only the admin is served; run `approvalctl restore --confirm`",
		zap.Int("waiting", len(waiting)))
	return nil
}

// ConfirmRestore lists what a held ledger has brought with it, and puts that in force.
func (d *Daemon) ConfirmRestore(ctx context.Context, caller *access.Caller, req *pb.ConfirmRestoreRequest) (_ *pb.ConfirmRestoreResponse, err error) {
	response := &pb.ConfirmRestoreResponse{Held: d.revocations.Held()}
	response.Access, err = d.revocations.Unconfirmed(ctx)
	if err != nil || req.GetListOnly() || !response.Held {
		return response, err
	}
	if err := d.ledger.WriteFor(caller, d.revocations.Confirm); err != nil {
		return nil, err
	}
	d.Log.Info("restored credentials and grants confirmed", zap.Int("count", len(response.Access)), zap.String("caller", sanitize.Line(caller.Name)))
	return response, nil
}
