package teststack

import (
	"github.com/stretchr/testify/require"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/gatewaytest"
)

// AddNode connects a scripted node, and approves its surface if that waits.
func (e *Edge) AddNode(node *gatewaytest.Node) *gatewaytest.Client {
	e.t.Helper()
	socket := e.Connect(node.Options())
	nodes := e.stack.Client("admin").Nodes()
	found, err := nodes.GetNode(e.t.Context(), &approvaldv1.GetNodeRequest{NodeId: node.ID})
	require.NoError(e.t, err)
	if request := found.GetNode().GetPending(); request != nil {
		_, err = nodes.ApproveSurface(e.t.Context(), &approvaldv1.ApproveSurfaceRequest{RequestId: request.GetId()})
		require.NoError(e.t, err)
	}
	return socket
}
