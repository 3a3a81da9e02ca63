package sdk

import approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"

// Passkeys returns the raw client for people's passkeys.
func (c *Client) Passkeys() approvaldv1.PasskeyServiceClient {
	return approvaldv1.NewPasskeyServiceClient(c.conn)
}
