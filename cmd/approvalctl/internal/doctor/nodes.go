package doctor

import (
	"context"
	"fmt"
	"slices"
	"sync"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

func (c check) nodes(ctx context.Context, client *sdk.Client) {
	service := approvaldv1.NewNodeServiceClient(client.Conn())
	resp, err := service.ListNodes(ctx, &approvaldv1.ListNodesRequest{})
	if err != nil {
		c.failed(err)
	}
	// All are asked at once, so that silent ones cost one timeout between them.
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	nodes := resp.GetNodes()
	policies, failures := make([]*approvaldv1.GetNodePolicyResponse, len(nodes)), make([]error, len(nodes))
	var asking sync.WaitGroup
	for i, node := range nodes {
		if runsCommands(node) {
			asking.Go(func() {
				policies[i], failures[i] = service.GetNodePolicy(ctx, &approvaldv1.GetNodePolicyRequest{NodeId: node.GetId()})
			})
		}
	}
	asking.Wait()
	for i, node := range nodes {
		// A node chooses its own name, so the command to copy has its id.
		switch policy := fmt.Sprintf("approvalctl nodes policy %.12s", node.GetId()); {
		case failures[i] != nil:
			c.report(warning, "Once it is connected, look with `"+policy+"`.", "The policy of the node %s is unknown: %s", node.GetName(), sdk.Message(failures[i]))
		case policies[i].GetPolicy().GetRunsUnasked():
			c.report(warning, "Run `"+policy+" --ask always`, and check the rules for single agents that it shows.",
				"The node %s runs any command unasked, by its own policy.", node.GetName())
		}
	}
	c.otherwise("No node runs commands unasked.")
}

func runsCommands(node *approvaldv1.Node) bool {
	return slices.Contains(node.GetSurface().GetCommands(), "system.run")
}
