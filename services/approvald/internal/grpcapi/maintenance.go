package grpcapi

import (
	"bufio"
	"bytes"
	"context"
	"io"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
)

var _ = permit(table{
	pb.MaintenanceService_CreateBackup_FullMethodName:   admins,
	pb.MaintenanceService_ConfirmRestore_FullMethodName: admins,
	pb.MaintenanceService_CheckReady_FullMethodName:     {roles: []access.Role{access.Edge}},
	pb.MaintenanceService_GetStatus_FullMethodName:      admins,
})

const backupChunkBytes = 256 << 10

// Maintainer is the daemon as a whole.
type Maintainer interface {
	Backup(ctx context.Context, caller *access.Caller, to io.Writer) error
	ConfirmRestore(ctx context.Context, caller *access.Caller, req *pb.ConfirmRestoreRequest) (*pb.ConfirmRestoreResponse, error)
	Ready() error
	Status(ctx context.Context) (*pb.GetStatusResponse, error)
}

// Maintenance serves MaintenanceService.
type Maintenance struct {
	pb.UnsafeMaintenanceServiceServer
	Daemon Maintainer
}

func (m Maintenance) ConfirmRestore(ctx context.Context, req *pb.ConfirmRestoreRequest) (*pb.ConfirmRestoreResponse, error) {
	return m.Daemon.ConfirmRestore(ctx, callerOf(ctx), req)
}

func (m Maintenance) CheckReady(context.Context, *pb.CheckReadyRequest) (*pb.CheckReadyResponse, error) {
	return &pb.CheckReadyResponse{}, m.Daemon.Ready()
}

func (m Maintenance) GetStatus(ctx context.Context, _ *pb.GetStatusRequest) (*pb.GetStatusResponse, error) {
	return m.Daemon.Status(ctx)
}

func (m Maintenance) CreateBackup(_ *pb.CreateBackupRequest, stream pb.MaintenanceService_CreateBackupServer) error {
	chunks := bufio.NewWriterSize(backupSender{stream}, backupChunkBytes)
	if err := m.Daemon.Backup(stream.Context(), callerOf(stream.Context()), chunks); err != nil {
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
