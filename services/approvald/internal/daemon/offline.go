package daemon

import (
	"context"
	"time"

	"github.com/approvald/approvald/internal/backup"
	"github.com/approvald/approvald/internal/settings"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/history"
	"github.com/approvald/approvald/services/approvald/internal/identity"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/revocations"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// Forecast says what a start on a backup's ledger would do, beside that record of revocations. It changes neither.
func Forecast(ctx context.Context, ledgerPath, revocationsPath string) (forecast backup.Forecast, err error) {
	err = ledger.ReadCopy(ctx, ledgerPath, func(q ledger.Querier) (err error) {
		forecast.Pruned, err = store.CountSettledBefore(q, timestamp.At(time.Now().Add(pruneInterval-retention)))
		if err == nil {
			forecast.Held, err = revocations.WouldHold(q, revocationsPath)
		}
		return err
	})
	return forecast, err
}

// ExportHistory passes on every settled approval of a ledger as an admin sees it, last settled first.
// It migrates the file, which should be a scratch copy.
func ExportHistory(ctx context.Context, ledgerPath string, each func(*pb.Approval) error) error {
	l, err := ledger.Open(ledgerPath, time.Now)
	if err != nil {
		return err
	}
	defer l.Close()
	names, err := identity.OpenDirectory(l.Reader(ctx))
	if err != nil {
		return err
	}
	reader := history.New(l, names, settings.Site{})
	admin := &access.Caller{Role: access.Operator, Scopes: []string{access.ScopeAdmin}, Credential: access.NewCredential()}
	request := &pb.ListHistoryRequest{PageSize: 1000}
	for {
		page, err := reader.List(ctx, admin, request)
		if err != nil {
			return err
		}
		for _, approval := range page.GetApprovals() {
			if err := each(approval); err != nil {
				return err
			}
		}
		request.PageToken = page.GetNextPageToken()
		if request.PageToken == "" {
			return nil
		}
	}
}
