package sdk

import approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"

// Jobs returns the generated client for scheduled jobs.
func (c *Client) Jobs() approvaldv1.JobServiceClient {
	return approvaldv1.NewJobServiceClient(c.conn)
}

// Inbox returns the generated client for the text that waits for agents.
func (c *Client) Inbox() approvaldv1.InboxServiceClient {
	return approvaldv1.NewInboxServiceClient(c.conn)
}
