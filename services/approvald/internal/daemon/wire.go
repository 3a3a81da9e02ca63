package daemon

import (
	"errors"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/connections"
	"github.com/approvald/approvald/services/approvald/internal/delivery"
	"github.com/approvald/approvald/services/approvald/internal/devices"
	"github.com/approvald/approvald/services/approvald/internal/grpcapi"
	"github.com/approvald/approvald/services/approvald/internal/history"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/lifecycle"
	"github.com/approvald/approvald/services/approvald/internal/limits"
	"github.com/approvald/approvald/services/approvald/internal/nodes"
	"github.com/approvald/approvald/services/approvald/internal/push"
	"github.com/approvald/approvald/services/approvald/internal/sessions"
	"github.com/approvald/approvald/services/approvald/internal/subscriptions"
)

// wire connects the packages to each other and to gRPC. Nothing is served yet.
func (d *Daemon) wire(epoch int64) error {
	pushes, err := push.Open(d.running, push.Options{Ledger: d.ledger, Key: d.key, Names: d.reviewers, Config: d.config.Load, Site: d.Site, Log: d.Log})
	if err != nil {
		return err
	}
	d.closers = append(d.closers, pushes.Close)
	d.deliveries, err = delivery.New(delivery.Options{
		Ledger: d.ledger, Links: d.Site, Reviewers: d.reviewers, Config: d.config.Load, Log: d.Log, Metrics: d.registry,
	})
	if err != nil {
		return err
	}
	limiter := limits.New(d.config.Load)
	d.hub = subscriptions.New(d.reviewers, d.Site)
	d.approvals, err = lifecycle.Open(d.running, lifecycle.Options{
		Ledger: d.ledger, Journal: d.journal, Epoch: epoch, Key: d.key, Grants: d.grants, Limits: limiter, Hub: d.hub,
		Couriers: []lifecycle.Courier{pushes, d.deliveries}, Names: d.reviewers, NodeName: func(id string) string { return nodes.Name(d.ledger, id) },
		Config: d.config.Load, Links: d.Site, Log: d.Log, Metrics: d.registry,
	})
	if err != nil {
		d.hub.Close()
		return err
	}
	d.deliveries.Approvals = d.approvals
	d.reviewers.OnChange = func(identity access.Identity) {
		d.hub.Resync(func(device string) bool { return identity == access.Identity{ID: device} })
	}

	d.connections = connections.New(d.running.Done())
	d.devices = devices.New(devices.Options{
		Ledger: d.ledger, Key: d.key, Tokens: d.tokens, Reviewers: d.reviewers, Connections: d.connections,
		Site: d.Site, SilentPairing: !d.ManualPairing, Log: d.Log,
	})
	d.reviewers.OnRemove = d.devices.Unpair
	d.devices.OnVoid = func(tx *ledger.Tx, deviceID string) error {
		return errors.Join(pushes.Forget(tx, deviceID), d.grants.EndAll(tx, access.Requester{DeviceID: deviceID}))
	}
	d.wireRevocations()

	d.grpc, d.health = grpcapi.New(d.Log, d.registry, d.revocations.Held, d.connections, d.tokens)
	pb.RegisterGatewayServiceServer(d.grpc, grpcapi.Gateway{Devices: d.devices, Approvals: d.approvals})
	pb.RegisterDeviceServiceServer(d.grpc, d.devices)
	pb.RegisterApprovalServiceServer(d.grpc, grpcapi.Approvals{Service: d.approvals, History: history.New(d.ledger, d.reviewers, d.Site)})
	pb.RegisterGrantServiceServer(d.grpc, grpcapi.Grants{Service: d.grants, Approvals: d.approvals})
	pb.RegisterSessionServiceServer(d.grpc, grpcapi.Sessions{Service: sessions.New(d.ledger, d.journal, limiter)})
	pb.RegisterMaintenanceServiceServer(d.grpc, maintenance{Daemon: d})
	pb.RegisterAdminServiceServer(d.grpc, grpcapi.Admin{Tokens: d.tokens, Reviewers: d.reviewers})
	pb.RegisterAuditServiceServer(d.grpc, grpcapi.Audit{Journal: d.journal})
	pb.RegisterPushServiceServer(d.grpc, grpcapi.Push{Service: pushes})
	pb.RegisterChannelServiceServer(d.grpc, d.deliveries)
	nodeService := nodes.New(nodes.Options{
		Ledger: d.ledger, Key: d.key, Approvals: d.approvals, Devices: d.devices, Connections: d.connections, Config: d.config.Load, Log: d.Log,
	})
	pb.RegisterNodeServiceServer(d.grpc, nodeService)
	pb.RegisterNodeHostServiceServer(d.grpc, nodeService)
	d.closers = append(d.closers, d.stopServing)
	return nil
}
