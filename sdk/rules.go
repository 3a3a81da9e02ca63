package sdk

import approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"

// Rules returns the generated client for trying rules out.
func (c *Client) Rules() approvaldv1.RuleServiceClient {
	return approvaldv1.NewRuleServiceClient(c.conn)
}
