package daemon

import (
	"errors"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approvals"
	"github.com/approvald/approvald/services/approvald/internal/connections"
	"github.com/approvald/approvald/services/approvald/internal/deliveries"
	"github.com/approvald/approvald/services/approvald/internal/devices"
	"github.com/approvald/approvald/services/approvald/internal/grants"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/nodes"
	"github.com/approvald/approvald/services/approvald/internal/push"
	"github.com/approvald/approvald/services/approvald/internal/server"
)

// wire connects the packages to each other and to gRPC. Nothing is served yet.
func (d *Daemon) wire(epoch int64) error {
	d.grants = grants.NewStore(d.ledger, d.key, d.reviewers)
	d.approvals = approvals.New(approvals.Options{
		Ledger: d.ledger, Epoch: epoch, Key: d.key, Grants: d.grants, Names: d.reviewers,
		Config: d.config.Load, Site: d.Site, Log: d.Log, Metrics: d.registry,
	})
	d.reviewers.OnChange = func(identity access.Identity) {
		d.approvals.Resync(func(device string) bool { return identity == access.Identity{ID: device} })
	}

	d.connections = connections.New(d.running.Done())
	d.devices = devices.New(devices.Options{
		Ledger: d.ledger, Key: d.key, Tokens: d.tokens, Reviewers: d.reviewers, Connections: d.connections,
		Site: d.Site, SilentPairing: !d.ManualPairing, Log: d.Log,
	})
	d.reviewers.OnRemove = d.devices.Unpair
	d.wireRevocations()

	d.grpc, d.health = server.New(d.Log, d.registry, d.holdCalls, d.connections, d.tokens)
	pb.RegisterGatewayServiceServer(d.grpc, server.Gateway{Devices: d.devices, Approvals: d.approvals})
	pb.RegisterDeviceServiceServer(d.grpc, d.devices)
	pb.RegisterApprovalServiceServer(d.grpc, server.Approvals{Service: d.approvals})
	pb.RegisterGrantServiceServer(d.grpc, server.Grants{Store: d.grants, Approvals: d.approvals})
	pb.RegisterSessionServiceServer(d.grpc, server.Sessions{Approvals: d.approvals})
	pb.RegisterMaintenanceServiceServer(d.grpc, maintenance{Daemon: d})
	pb.RegisterAdminServiceServer(d.grpc, server.Admin{Tokens: d.tokens, Reviewers: d.reviewers})
	d.wireNodes()
	if err := d.wirePush(); err != nil {
		return err
	}
	return d.wireChannels()
}

func (d *Daemon) wireNodes() {
	service := nodes.New(nodes.Options{
		Ledger: d.ledger, Key: d.key, Approvals: d.approvals, Devices: d.devices, Connections: d.connections, Config: d.config.Load, Log: d.Log,
	})
	d.approvals.NodeName = service.Name
	pb.RegisterNodeServiceServer(d.grpc, service)
	pb.RegisterNodeHostServiceServer(d.grpc, service)
}

func (d *Daemon) wirePush() error {
	service, err := push.Open(d.running, push.Options{
		Ledger: d.ledger, Key: d.key, Approvals: d.approvals, Config: d.config.Load, Site: d.Site, Log: d.Log,
	})
	if err != nil {
		return err
	}
	d.closers = append(d.closers, service.Close)
	d.devices.OnVoid = func(tx *ledger.Tx, deviceID string) error {
		return errors.Join(service.Forget(tx, deviceID), grants.EndAll(tx, access.Requester{DeviceID: deviceID}))
	}
	d.approvals.AddCourier(service)
	pb.RegisterPushServiceServer(d.grpc, server.Push{Service: service})
	return nil
}

func (d *Daemon) wireChannels() (err error) {
	d.deliveries, err = deliveries.New(deliveries.Options{
		Ledger: d.ledger, Approvals: d.approvals, Reviewers: d.reviewers, Config: d.config.Load, Log: d.Log, Metrics: d.registry,
	})
	d.approvals.AddCourier(d.deliveries)
	pb.RegisterChannelServiceServer(d.grpc, d.deliveries)
	return err
}
