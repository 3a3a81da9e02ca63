package daemon

import (
	"context"
	"io"
	"reflect"
	"slices"

	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/backup"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/internal/version"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/policy"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// Backup writes the ledger and its key.
func (d *Daemon) Backup(ctx context.Context, caller *access.Caller, to io.Writer) error {
	taken := d.Now()
	snapshot, err := d.ledger.Snapshot(ctx)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	// The entry follows the snapshot, so that restoring even the latest backup is seen to go back in time.
	err = d.ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		tx.UseReserve()
		return d.journal.Append(tx, journal.Entry{Type: journal.ServiceBackedUp, Subject: journal.Service, Summary: "the ledger, with its key"})
	})
	if err != nil {
		return err
	}
	d.Log.Info("sending a backup, with the key", zap.String("caller", sanitize.Line(caller.Name)))
	return backup.Write(to, d.keySecret, snapshot, taken)
}

// Status says how approvald is doing, for `approvalctl doctor`.
func (d *Daemon) Status(ctx context.Context) (_ *pb.GetStatusResponse, err error) {
	status := &pb.GetStatusResponse{Version: version.String(), ConfigPath: d.Shared.ConfigPath(d.State), Inboxes: int32(d.hub.Inboxes())}
	status.RestoreUnconfirmed = d.revocations.Held()
	if d.Site.Origin != "" {
		status.PublicUrl = d.Site.Origin + d.Site.BasePath
	}
	if err := d.Healthy(); err != nil {
		if failure := ledger.AsFault(err); failure != nil {
			err = failure
		}
		status.LedgerError = err.Error()
	}
	inForce := d.config.Load()
	if written, err := d.dryRunReload(ctx); err != nil {
		status.ConfigError = err.Error()
	} else {
		status.ConfigChanged = !reflect.DeepEqual(written, inForce)
	}
	for _, route := range inForce.Routes {
		status.Routes = append(status.Routes, d.routeStatus(route))
	}
	known, err := store.KnownNames(d.ledger.Reader(ctx), inForce)
	if err != nil {
		return nil, err
	}
	holders, err := d.passkeyHolders(d.ledger.Reader(ctx))
	if err != nil {
		return nil, err
	}
	for _, warning := range append(inForce.Warnings(known), inForce.StepUpWarnings(d.passkeySite(), holders)...) {
		status.ConfigWarnings = append(status.ConfigWarnings, &pb.ConfigWarning{
			Route: int32(warning.Route), Message: warning.Message, NextStep: warning.NextStep, Blocking: warning.Blocking,
		})
	}
	status.Database, err = d.databaseStatus(ctx)
	if err != nil {
		return nil, err
	}
	status.Webhooks, err = d.webhooks.Status(ctx)
	if err != nil {
		return nil, err
	}
	status.PushSubscriptions, err = store.CountBrowsersWithPush(d.ledger.Reader(ctx))
	return status, err
}

func (d *Daemon) routeStatus(route config.Route) *pb.RouteStatus {
	reviewers, channels := route.Eventually()
	status := &pb.RouteStatus{
		CatchAll:  len(route.Match.Kinds)+len(route.Match.Agents)+len(route.Match.Risks) == 0,
		Reviewers: reviewers, Channels: slices.Compact(slices.Sorted(slices.Values(channels))),
	}
	people := slices.Collect(access.Consent{Reviewers: policy.ViewerKeys(reviewers)}.Listed(d.directory.Members))
	for _, channel := range status.Channels {
		if slices.ContainsFunc(people, func(name string) bool { return len(d.directory.Accounts(name, channel)) > 0 }) {
			status.AnswerableChannels = append(status.AnswerableChannels, channel)
		}
	}
	return status
}
