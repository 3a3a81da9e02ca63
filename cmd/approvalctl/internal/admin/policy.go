package admin

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

const maxPolicyFileBytes = 2 << 20

type policyChange struct{ file, ask, security string }

func nodePolicy() *cobra.Command {
	change := &policyChange{}
	cmd := nodeCommand("policy", "Show or set the exec policy that a node keeps", change.run)
	cmd.Example = `  approvalctl nodes policy builder --ask always
  approvalctl nodes policy builder > policy.json
  approvalctl nodes policy builder --file policy.json`
	cmd.Flags().StringVar(&change.ask, "ask", "", "`when` the node wants an approval by default: off, on-miss or always")
	cmd.Flags().StringVar(&change.security, "security", "", "`what` the node runs by default: deny, allowlist or full")
	cmd.Flags().StringVar(&change.file, "file", "", "replace the whole policy with this JSON `file`, or - for standard input")
	return cmd
}

func (c *policyChange) run(cmd *cobra.Command, client *sdk.Client, node *approvaldv1.Node, _ []string) error {
	read, err := client.Nodes().GetNodePolicy(cmd.Context(), &approvaldv1.GetNodePolicyRequest{NodeId: node.GetId()})
	if err != nil {
		return err
	}
	policy := read.GetPolicy()
	if *c != (policyChange{}) {
		req, err := c.request(cmd, policy)
		if err != nil {
			return err
		}
		req.NodeId = node.GetId()
		written, err := client.Nodes().SetNodePolicy(cmd.Context(), req)
		if err != nil {
			return err
		}
		policy = written.GetPolicy()
	}
	if cli.WantsJSON(cmd) {
		return cli.Stdout(cmd).JSON(&approvaldv1.GetNodePolicyResponse{Policy: policy})
	}
	if policy.GetRunsUnasked() {
		cli.Stderr(cmd).Line(cli.Yellow("This policy lets "+nodeName(node)+" run any command unasked. "),
			cli.Plain(`Set "ask" to "always", by default and for each agent: `), cli.Suggest("nodes", "policy", shortNodeID(node), "--ask", "always"))
	}
	document, _ := documentOf(policy)
	return cli.Stdout(cmd).JSON(document)
}

// documentOf returns the part of a snapshot that can be set. A Windows node has rules in place of a file.
func documentOf(policy *approvaldv1.PolicySnapshot) (document *structpb.Struct, native bool) {
	fields := policy.GetSnapshot().GetFields()
	if file := fields["file"].GetStructValue(); file != nil {
		return file, false
	}
	document = &structpb.Struct{Fields: map[string]*structpb.Value{}}
	for _, name := range []string{"rules", "defaultAction"} {
		if fields[name] != nil {
			document.Fields[name] = fields[name]
		}
	}
	return document, true
}

func (c *policyChange) request(cmd *cobra.Command, current *approvaldv1.PolicySnapshot) (_ *approvaldv1.SetNodePolicyRequest, err error) {
	document, native := documentOf(current)
	if c.file != "" {
		if document, err = readPolicy(cmd, c.file); err != nil {
			return nil, cli.Usagef("--file %s: %w", c.file, err)
		}
	}
	req := &approvaldv1.SetNodePolicyRequest{BaseHash: current.GetHash()}
	if native {
		if c.ask != "" || c.security != "" {
			return nil, cli.Usagef("this node's policy is a list of rules; change it with --file")
		}
		req.Document = &approvaldv1.SetNodePolicyRequest_Native{Native: document}
		return req, nil
	}
	file, defaults := document.AsMap(), document.GetFields()["defaults"].GetStructValue().AsMap()
	for name, value := range map[string]string{"ask": c.ask, "security": c.security} {
		if value != "" {
			defaults[name], file["defaults"] = value, defaults
		}
	}
	document, err = structpb.NewStruct(file)
	req.Document = &approvaldv1.SetNodePolicyRequest_File{File: document}
	return req, err
}

func readPolicy(cmd *cobra.Command, path string) (*structpb.Struct, error) {
	source := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(transform.Nop)), maxPolicyFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxPolicyFileBytes {
		return nil, errors.New("it is over 2 MiB")
	}
	document := &structpb.Struct{}
	if err := protojson.Unmarshal(text, document); err != nil {
		return nil, fmt.Errorf("it is not one JSON object: %w", err)
	}
	return document, nil
}
