package daemon

import (
	"bufio"
	"bytes"
	"context"
	"reflect"
	"slices"

	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/backup"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/internal/version"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const backupChunkBytes = 256 << 10

// maintenance serves MaintenanceService, which is about the daemon as a whole.
type maintenance struct {
	pb.UnsafeMaintenanceServiceServer
	*Daemon
}

func (m maintenance) CreateBackup(_ *pb.CreateBackupRequest, stream pb.MaintenanceService_CreateBackupServer) error {
	taken := m.Now()
	snapshot, err := m.ledger.Snapshot(stream.Context())
	if err != nil {
		return err
	}
	defer snapshot.Close()
	m.Log.Info("sending a backup, with the key", zap.String("caller", sanitize.Line(access.FromContext(stream.Context()).Name)))
	chunks := bufio.NewWriterSize(backupSender{stream}, backupChunkBytes)
	if err := backup.Write(chunks, m.keySecret, snapshot, taken); err != nil {
		return err
	}
	return chunks.Flush()
}

type backupSender struct {
	stream pb.MaintenanceService_CreateBackupServer
}

func (s backupSender) Write(data []byte) (int, error) {
	// The context ends when the caller's token is revoked, which Send would not notice.
	if err := s.stream.Context().Err(); err != nil {
		return 0, err
	}
	return len(data), s.stream.Send(&pb.CreateBackupResponse{Data: bytes.Clone(data)})
}

func (m maintenance) GetStatus(ctx context.Context, _ *pb.GetStatusRequest) (_ *pb.GetStatusResponse, err error) {
	status := &pb.GetStatusResponse{Version: version.String(), ConfigPath: m.State.Config(), Inboxes: int32(m.hub.Inboxes())}
	status.RestoreUnconfirmed = m.revocations.Held()
	if m.Site.Origin != "" {
		status.PublicUrl = m.Site.Origin + m.Site.BasePath
	}
	if err := m.Healthy(); err != nil {
		if failure := ledger.AsFault(err); failure != nil {
			err = failure
		}
		status.LedgerError = err.Error()
	}
	inForce := m.config.Load()
	if written, err := m.rehearseReload(ctx); err != nil {
		status.ConfigError = err.Error()
	} else {
		status.ConfigChanged = !reflect.DeepEqual(written, inForce)
	}
	for _, route := range inForce.Routes {
		status.Routes = append(status.Routes, m.routeStatus(route))
	}
	known, err := knownTo(m.ledger.Reader(ctx), inForce)
	if err != nil {
		return nil, err
	}
	for _, warning := range inForce.Warnings(known) {
		status.ConfigWarnings = append(status.ConfigWarnings, &pb.ConfigWarning{Route: int32(warning.Route), Message: warning.Message, NextStep: warning.NextStep})
	}
	status.PushSubscriptions, err = ledger.One(m.ledger.Reader(ctx), ledger.Column[int32], `SELECT count(*) FROM push_subscriptions`)
	return status, err
}

func (m maintenance) routeStatus(route config.Route) *pb.RouteStatus {
	status := &pb.RouteStatus{
		CatchAll:  len(route.Match.Kinds)+len(route.Match.Agents)+len(route.Match.Risks) == 0,
		Reviewers: route.Reviewers, Channels: route.Channels,
	}
	for _, channel := range route.Channels {
		if slices.ContainsFunc(route.Reviewers, func(name string) bool { return len(m.reviewers.Accounts(name, channel)) > 0 }) {
			status.AnswerableChannels = append(status.AnswerableChannels, channel)
		}
	}
	return status
}
