package sdk

import (
	"context"
	"iter"

	"google.golang.org/protobuf/proto"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// Audit returns the generated client for the journal.
func (c *Client) Audit() approvaldv1.AuditServiceClient {
	return approvaldv1.NewAuditServiceClient(c.conn)
}

// ListJournal yields the matching entries of every page, newest first. An error ends the sequence.
func (c *Client) ListJournal(ctx context.Context, req *approvaldv1.ListJournalRequest) iter.Seq2[*approvaldv1.JournalEntry, error] {
	return pages(ctx, req.GetPageToken(), func(ctx context.Context, token string) ([]*approvaldv1.JournalEntry, string, error) {
		page := &approvaldv1.ListJournalRequest{}
		proto.Merge(page, req)
		page.PageToken = token
		resp, err := c.Audit().ListJournal(ctx, page)
		return resp.GetEntries(), resp.GetNextPageToken(), err
	})
}
