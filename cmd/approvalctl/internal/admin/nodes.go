package admin

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// Nodes returns the commands that manage the machines which run approved commands.
func Nodes() *cobra.Command {
	list := &cobra.Command{Use: "list", Short: "List the nodes, and the surfaces that wait for approval", Args: cli.Args(), RunE: cli.WithAdmin(listNodes)}
	decide := func(name, short string, run func(*cobra.Command, *sdk.Client, []string) error) *cobra.Command {
		return &cobra.Command{
			Use: name + " REQUEST", Short: short, Args: cli.Args("REQUEST"), RunE: cli.WithAdmin(run),
			ValidArgsFunction: cli.CompleteFirst(nodeCandidates(func(node *approvaldv1.Node) string { return node.GetPending().GetId() })),
		}
	}
	cmd := group("nodes", "Manage the machines that run approved commands",
		list,
		decide("approve", "Let a node offer the commands that it asked to", approveSurface),
		decide("reject", "Turn down what a node asked to offer", rejectSurface),
		nodeCommand("rename", "Give a node the name that `run --node` finds it by", renameNode, "NAME"),
		nodeCommand("remove", "Disconnect a node and forget it", removeNode),
		nodePolicy(),
	)
	cmd.Args, cmd.RunE = cobra.NoArgs, list.RunE
	cli.AddJSONFlag(cmd)
	return cmd
}

// nodeCommand makes a command whose first argument is a node's name or id.
func nodeCommand(name, short string, run func(*cobra.Command, *sdk.Client, *approvaldv1.Node, []string) error, more ...string) *cobra.Command {
	names := append([]string{"NODE"}, more...)
	return &cobra.Command{
		Use: name + " " + strings.Join(names, " "), Short: short, Args: cli.Args(names...),
		ValidArgsFunction: cli.CompleteFirst(nodeCandidates(shortNodeID)),
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, args []string) error {
			found, err := client.Nodes().GetNode(cmd.Context(), &approvaldv1.GetNodeRequest{NodeId: args[0], MatchName: true})
			if err != nil {
				return err
			}
			return run(cmd, client, found.GetNode(), args[1:])
		}),
	}
}

func nodeCandidates(value func(*approvaldv1.Node) string) func(context.Context, *sdk.Client) []cli.Candidate {
	return func(ctx context.Context, client *sdk.Client) (found []cli.Candidate) {
		resp, _ := client.Nodes().ListNodes(ctx, &approvaldv1.ListNodesRequest{})
		for _, node := range resp.GetNodes() {
			if value(node) != "" {
				found = append(found, cli.Candidate{Value: value(node), About: node.GetName()})
			}
		}
		return found
	}
}

func shortNodeID(node *approvaldv1.Node) string { return fmt.Sprintf("%.12s", node.GetId()) }

func nodeName(node *approvaldv1.Node) string { return cmp.Or(node.GetName(), shortNodeID(node)) }

func commandList(surface *approvaldv1.Surface) string {
	return cmp.Or(strings.Join(surface.GetCommands(), " "), "(no commands)")
}

func listNodes(cmd *cobra.Command, client *sdk.Client, _ []string) error {
	resp, err := client.Nodes().ListNodes(cmd.Context(), &approvaldv1.ListNodesRequest{})
	if err != nil {
		return err
	}
	err = cli.List(cmd, "nodes", cli.All(resp.GetNodes()), "There are no nodes. See docs/nodes.md for how to add one.",
		[]string{"ID", "NAME", "PLATFORM", "CONNECTED", "STATE", "COMMANDS"}, nodeRow)
	if err != nil || cli.WantsJSON(cmd) {
		return err
	}
	out := cli.Stdout(cmd)
	for _, node := range resp.GetNodes() {
		if request := node.GetPending(); request != nil {
			out.Line()
			out.Line(cli.Bold(nodeName(node)), cli.Plain(" ("+shortNodeID(node)+", "+cmp.Or(request.GetRemoteIp(), "this machine")+") asks to offer:"))
			out.Line(cli.Plain("  " + commandList(request.GetSurface())))
			out.Line(cli.Plain("  "), cli.Suggest("nodes", "approve", request.GetId()))
		}
	}
	return nil
}

func nodeRow(node *approvaldv1.Node) []cli.Span {
	connected, state := cli.Dim("no"), cli.Yellow(words.Of(node.GetState()))
	if node.GetConnected() {
		connected = cli.Green("yes")
	}
	if node.GetState() == approvaldv1.NodeState_NODE_STATE_APPROVED {
		state = cli.Plain(words.Of(node.GetState()))
	}
	return []cli.Span{
		cli.Cyan(shortNodeID(node)), cli.Plain(cmp.Or(node.GetName(), "-")), cli.Plain(node.GetDescription().GetPlatform()),
		connected, state, cli.Plain(commandList(node.GetSurface())),
	}
}

// reportNode prints a call's response as JSON, or else a sentence about it.
func reportNode(cmd *cobra.Command, resp proto.Message, err error, format string, args ...any) error {
	switch {
	case err != nil:
		return err
	case cli.WantsJSON(cmd):
		return cli.Stdout(cmd).JSON(resp)
	}
	cli.Stdout(cmd).Linef(format, args...)
	return nil
}

// approveSurface takes only a request's id, never a node's name: an id stands for the very commands that were listed.
func approveSurface(cmd *cobra.Command, client *sdk.Client, args []string) error {
	resp, err := client.Nodes().ApproveSurface(cmd.Context(), &approvaldv1.ApproveSurfaceRequest{RequestId: args[0]})
	return reportNode(cmd, resp, err, "%s may now offer: %s", nodeName(resp.GetNode()), commandList(resp.GetNode().GetApproved()))
}

func rejectSurface(cmd *cobra.Command, client *sdk.Client, args []string) error {
	resp, err := client.Nodes().RejectSurface(cmd.Context(), &approvaldv1.RejectSurfaceRequest{RequestId: args[0]})
	return reportNode(cmd, resp, err, "Rejected. The node asks again when it next connects, unless you remove it.")
}

func renameNode(cmd *cobra.Command, client *sdk.Client, node *approvaldv1.Node, args []string) error {
	resp, err := client.Nodes().RenameNode(cmd.Context(), &approvaldv1.RenameNodeRequest{NodeId: node.GetId(), Name: args[0]})
	return reportNode(cmd, resp, err, "%s is now called %s.", nodeName(node), resp.GetNode().GetName())
}

func removeNode(cmd *cobra.Command, client *sdk.Client, node *approvaldv1.Node, _ []string) error {
	resp, err := client.Nodes().RemoveNode(cmd.Context(), &approvaldv1.RemoveNodeRequest{NodeId: node.GetId()})
	return reportNode(cmd, resp, err, "%s is removed.", nodeName(node))
}
