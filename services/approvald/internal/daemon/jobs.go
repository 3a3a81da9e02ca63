package daemon

import (
	"cmp"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/grpcapi"
	"github.com/approvald/approvald/services/approvald/internal/inbox"
	"github.com/approvald/approvald/services/approvald/internal/jobs"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/nodes"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// wireJobs comes last in wire, so that jobs stop before the approvals and the nodes that they use.
func (d *Daemon) wireJobs(nodeService *nodes.Service) (err error) {
	d.inbox = inbox.New(inbox.Options{Ledger: d.ledger, Journal: d.journal, Key: d.key, Names: d.directory, Stopping: d.running.Done()})
	d.jobs, err = jobs.Open(d.running, jobs.Options{
		Ledger: d.ledger, Journal: d.journal, Key: d.key, Names: d.directory, Approvals: d.approvals, Grants: d.grants, Nodes: nodeService,
		Inbox: d.inbox, Connections: d.connections, Held: d.revocations.Held, Config: d.config.Load, Log: d.Log, Metrics: d.registry,
	})
	if err != nil {
		return err
	}
	d.closers = append(d.closers, d.jobs.Stop)
	pb.RegisterJobServiceServer(d.grpc, grpcapi.Jobs{Service: d.jobs})
	pb.RegisterInboxServiceServer(d.grpc, grpcapi.Inbox{Service: d.inbox})
	pb.RegisterSkillServiceServer(d.grpc, grpcapi.Skills{Service: nodeService})
	return nil
}

// pruneJobRuns is given the cutoff of the other records, which are kept for longer.
func pruneJobRuns(tx *ledger.Tx, cutoff timestamp.Millis, limit int) (int64, error) {
	return store.PruneJobRuns(tx, cutoff.Add(retention-jobs.RunRetention), limit)
}

// distrustLostTime is for a ledger that has gone back in time. A durable request in it may since have been denied,
// its allow spent, and a job's slot run.
func distrustLostTime(tx *ledger.Tx) error {
	return cmp.Or(store.EndDurability(tx), store.UsePastSlots(tx))
}
