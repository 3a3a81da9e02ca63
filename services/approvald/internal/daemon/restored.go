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

func (m maintenance) ConfirmRestore(ctx context.Context, req *pb.ConfirmRestoreRequest) (_ *pb.ConfirmRestoreResponse, err error) {
	response := &pb.ConfirmRestoreResponse{Held: m.revocations.Held()}
	if response.Access, err = m.revocations.Unconfirmed(ctx); err != nil || req.GetListOnly() || !response.Held {
		return response, err
	}
	caller := access.FromContext(ctx)
	if err := m.ledger.WriteFor(caller, m.revocations.Confirm); err != nil {
		return nil, err
	}
	m.Log.Info("restored credentials and grants confirmed", zap.Int("count", len(response.Access)), zap.String("caller", sanitize.Line(caller.Name)))
	return response, nil
}
