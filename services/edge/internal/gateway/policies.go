package gateway

import (
	"google.golang.org/protobuf/types/known/structpb"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/edge/internal/wire"
)

var policyMethods = map[string]method{
	"exec.approvals.get":      {role: roleOperator, scope: scopeAdmin, repeatable: true, handle: withParams(getHostPolicy)},
	"exec.approvals.set":      {role: roleOperator, scope: scopeAdmin, handle: withParams(setHostPolicy)},
	"exec.approvals.node.get": {role: roleOperator, scope: scopeAdmin, repeatable: true, handle: withParams(getNodePolicy)},
	"exec.approvals.node.set": {role: roleOperator, scope: scopeAdmin, handle: withParams(setNodePolicy)},
}

func policyResult(response interface {
	GetPolicy() *approvaldv1.PolicySnapshot
}, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return response.GetPolicy().GetSnapshot().AsMap(), nil
}

func getHostPolicy(c *call, _ *struct{}) (any, error) {
	return policyResult(c.nodes.GetHostPolicy(c.ctx, &approvaldv1.GetHostPolicyRequest{}))
}

func setHostPolicy(c *call, p *struct {
	File     wire.Object `json:"file" rule:"required"`
	BaseHash wire.Text   `json:"baseHash"`
}) (any, error) {
	file, err := structpb.NewStruct(p.File)
	if err != nil {
		return nil, c.invalidParams(err)
	}
	return policyResult(c.nodes.SetHostPolicy(c.ctx, &approvaldv1.SetHostPolicyRequest{File: file, BaseHash: string(p.BaseHash)}))
}

func getNodePolicy(c *call, p *nodeParams) (any, error) {
	return policyResult(c.nodes.GetNodePolicy(c.ctx, &approvaldv1.GetNodePolicyRequest{NodeId: p.id()}))
}

func setNodePolicy(c *call, p *struct {
	nodeParams
	File     wire.Object `json:"file"`
	Native   wire.Object `json:"native"`
	BaseHash wire.Text   `json:"baseHash"`
}) (any, error) {
	if (p.File == nil) == (p.Native == nil) {
		return nil, wire.Invalid("invalid %s params: give either file or native", c.request.Method)
	}
	request := &approvaldv1.SetNodePolicyRequest{NodeId: p.id(), BaseHash: string(p.BaseHash)}
	document, err := structpb.NewStruct(p.File)
	request.Document = &approvaldv1.SetNodePolicyRequest_File{File: document}
	if p.Native != nil {
		document, err = structpb.NewStruct(p.Native)
		request.Document = &approvaldv1.SetNodePolicyRequest_Native{Native: document}
	}
	if err != nil {
		return nil, c.invalidParams(err)
	}
	return policyResult(c.nodes.SetNodePolicy(c.ctx, request))
}
