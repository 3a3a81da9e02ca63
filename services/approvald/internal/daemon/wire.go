package daemon

import (
	"errors"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/cascade"
	"github.com/approvald/approvald/services/approvald/internal/connections"
	"github.com/approvald/approvald/services/approvald/internal/conversation"
	"github.com/approvald/approvald/services/approvald/internal/delivery"
	"github.com/approvald/approvald/services/approvald/internal/devices"
	"github.com/approvald/approvald/services/approvald/internal/grants"
	"github.com/approvald/approvald/services/approvald/internal/grpcapi"
	"github.com/approvald/approvald/services/approvald/internal/history"
	"github.com/approvald/approvald/services/approvald/internal/identity"
	"github.com/approvald/approvald/services/approvald/internal/lifecycle"
	"github.com/approvald/approvald/services/approvald/internal/limits"
	"github.com/approvald/approvald/services/approvald/internal/nodes"
	"github.com/approvald/approvald/services/approvald/internal/passkeys"
	"github.com/approvald/approvald/services/approvald/internal/push"
	"github.com/approvald/approvald/services/approvald/internal/rules"
	"github.com/approvald/approvald/services/approvald/internal/sessions"
	"github.com/approvald/approvald/services/approvald/internal/subscriptions"
	"github.com/approvald/approvald/services/approvald/internal/webhooks"
)

// wire connects the packages to each other and to gRPC. Nothing is served yet.
func (d *Daemon) wire(epoch int64) error {
	d.grants = grants.New(d.ledger, d.journal, d.key, d.directory)
	pushes, err := push.Open(d.running, push.Options{
		Ledger: d.ledger, Journal: d.journal, Key: d.key, Names: d.directory, Config: d.config.Load, Site: d.Site, Log: d.Log,
	})
	if err != nil {
		return err
	}
	d.pushes = pushes
	d.closers = append(d.closers, pushes.Close)
	d.deliveries, err = delivery.NewOutbox(delivery.Options{
		Ledger: d.ledger, Links: d.Site, Reviewers: d.directory, Config: d.config.Load, Log: d.Log, Metrics: d.registry,
	})
	if err != nil {
		return err
	}
	d.webhooks = webhooks.New(webhooks.Options{Ledger: d.ledger, Journal: d.journal, Links: d.Site, Log: d.Log, Metrics: d.registry})
	limiter := limits.New(d.config.Load)
	d.hub = subscriptions.New(d.directory, d.Site)
	d.passkeys = passkeys.New(identity.Options{Ledger: d.ledger, Journal: d.journal, Key: d.key}, d.directory, d.passkeySite())
	d.approvals, err = lifecycle.Open(d.running, lifecycle.Options{
		Ledger: d.ledger, Journal: d.journal, Epoch: epoch, Key: d.key, Grants: d.grants, Limits: limiter, Hub: d.hub,
		Passkeys: d.passkeys, PasskeySite: d.passkeySite(),
		Couriers: []lifecycle.Courier{pushes, d.deliveries}, Names: d.directory, NodeName: func(id string) string { return nodes.Name(d.ledger, id) },
		Config: d.config.Load, Links: d.Site, Log: d.Log, Metrics: d.registry,
	})
	if err != nil {
		d.hub.Close()
		return err
	}
	d.cascade = cascade.Cascade{Directory: d.directory, Grants: d.grants, Approvals: d.approvals, ForgetPush: pushes.Forget}
	identities := identity.Options{Ledger: d.ledger, Journal: d.journal, Key: d.key, Cascade: d.cascade}
	people := identity.NewPeople(d.directory, identities)
	if d.tokens, err = identity.OpenTokens(d.running, d.directory, identities); err != nil {
		return errors.Join(err, d.approvals.Stop())
	}
	d.connections = connections.New(d.running.Done())
	d.devices = devices.New(devices.Options{
		Ledger: d.ledger, Journal: d.journal, Key: d.key, Tokens: d.tokens, People: people, Cascade: d.cascade, Connections: d.connections,
		Site: d.Site, SilentPairing: !d.ManualPairing, Log: d.Log,
	})
	people.Track(d.tokens.Holder())
	people.Track(d.devices.Holder())
	if err := d.wireSignIn(identities, people); err != nil {
		return errors.Join(err, d.approvals.Stop())
	}
	people.Track(d.passkeys.Holder())
	nodeService := nodes.New(nodes.Options{
		Ledger: d.ledger, Journal: d.journal, Key: d.key, Names: d.directory, Approvals: d.approvals, Devices: d.devices,
		Connections: d.connections, Config: d.config.Load, Log: d.Log,
	})

	d.grpc, d.health = grpcapi.New(d.Log, d.registry, d.ledger.Leased, d.revocations.Held, d.connections, d.tokens)
	pb.RegisterGatewayServiceServer(d.grpc, grpcapi.Gateway{Devices: d.devices, Approvals: d.approvals, Nodes: nodeService})
	pb.RegisterDeviceServiceServer(d.grpc, grpcapi.Devices{Service: d.devices})
	pb.RegisterApprovalServiceServer(d.grpc, grpcapi.Approvals{Service: d.approvals, History: history.New(d.ledger, d.directory, d.Site)})
	pb.RegisterGrantServiceServer(d.grpc, grpcapi.Grants{Service: d.grants, Approvals: d.approvals})
	pb.RegisterRuleServiceServer(d.grpc, grpcapi.Rules{Lifecycle: d.approvals, Service: rules.Service{Ledger: d.ledger, Grants: d.grants, Config: d.config.Load}})
	pb.RegisterSessionServiceServer(d.grpc, grpcapi.Sessions{Service: sessions.New(d.ledger, d.journal, limiter)})
	pb.RegisterMaintenanceServiceServer(d.grpc, grpcapi.Maintenance{Daemon: d})
	pb.RegisterAdminServiceServer(d.grpc, grpcapi.Admin{Tokens: d.tokens, People: people})
	pb.RegisterPasskeyServiceServer(d.grpc, grpcapi.Passkeys{Service: d.passkeys, Approvals: d.approvals})
	pb.RegisterSignInServiceServer(d.grpc, grpcapi.SignIn{Service: d.signIns, Unconfirmed: d.revocations.Held})
	pb.RegisterAuditServiceServer(d.grpc, grpcapi.Audit{Journal: d.journal})
	pb.RegisterPushServiceServer(d.grpc, grpcapi.Push{Service: pushes})
	chats := delivery.NewChats(d.deliveries, d.approvals, people)
	pb.RegisterChannelServiceServer(d.grpc, grpcapi.Channels{Outbox: d.deliveries, Chats: chats})
	pb.RegisterConversationServiceServer(d.grpc, grpcapi.Conversations{Service: conversation.New(chats, d.approvals, d.Log)})
	pb.RegisterNodeServiceServer(d.grpc, grpcapi.Nodes{Service: nodeService})
	pb.RegisterNodeHostServiceServer(d.grpc, grpcapi.NodeHost{Service: nodeService})
	d.closers = append(d.closers, d.stopServing)
	return d.wireJobs(nodeService)
}
