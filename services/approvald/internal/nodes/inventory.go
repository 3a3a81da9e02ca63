package nodes

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// shortID is how much of an id is enough to name a node.
const shortID = 8

var errNoNode = fault.New(fault.NotFound, "no such node", "`approvalctl nodes` lists them. Only an approved one can run commands.")

// ListNodes implements NodeService.
func (s *Service) ListNodes(ctx context.Context, req *pb.ListNodesRequest) (*pb.ListNodesResponse, error) {
	caller := access.FromContext(ctx)
	records, err := ledger.All(s.Ledger.Reader(ctx), scanRecord, selectRecords)
	response := &pb.ListNodesResponse{}
	for _, r := range records {
		if manages(caller, r.id) || !req.Manageable && caller.Has(access.ScopeRead) {
			response.Nodes = append(response.Nodes, s.view(r, caller))
		}
	}
	slices.SortFunc(response.Nodes, func(a, b *pb.Node) int {
		return cmp.Or(cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)), cmp.Compare(a.Id, b.Id))
	})
	return response, err
}

// GetNode implements NodeService.
func (s *Service) GetNode(ctx context.Context, req *pb.GetNodeRequest) (*pb.GetNodeResponse, error) {
	caller := access.FromContext(ctx)
	records, err := ledger.All(s.Ledger.Reader(ctx), scanRecord, selectRecords+`AND (? OR device_id = ?)`, req.MatchName, strings.TrimSpace(req.NodeId))
	if err != nil {
		return nil, err
	}
	r, err := pick(slices.DeleteFunc(records, func(r *record) bool { return caller.Role == access.Agent && r.approved == nil }), strings.TrimSpace(req.NodeId))
	if err != nil {
		return nil, err
	}
	node := s.view(r, caller)
	if caller.Role == access.Agent {
		node = &pb.Node{Id: node.Id, Name: node.Name, State: node.State, Connected: node.Connected}
	}
	return &pb.GetNodeResponse{Node: node}, nil
}

// pick tries what a node cannot choose before what it can, so that none takes another's place by its own word.
func pick(records []*record, wanted string) (*record, error) {
	for _, matches := range []func(*record) bool{
		func(r *record) bool { return r.id == wanted },
		func(r *record) bool { return strings.EqualFold(r.givenName(), wanted) },
		func(r *record) bool { return len(wanted) >= shortID && strings.HasPrefix(r.id, wanted) },
		func(r *record) bool { return strings.EqualFold(r.shownName(), wanted) },
	} {
		switch first := slices.IndexFunc(records, matches); {
		case first < 0 || wanted == "":
		case slices.ContainsFunc(records[first+1:], matches):
			return nil, fault.New(fault.AmbiguousID, "several nodes go by that name", "Use the id from `approvalctl nodes`, or rename one.")
		default:
			return records[first], nil
		}
	}
	return nil, errNoNode
}

// Name returns a node's name for reviewers, or "" if it has none or is unknown.
func Name(l *ledger.Ledger, nodeID string) string {
	r, err := readRecord(l.Reader(context.Background()), nodeID)
	if err != nil || r == nil {
		return ""
	}
	return r.shownName()
}

func (s *Service) view(r *record, caller *access.Caller) *pb.Node {
	node := &pb.Node{
		Id: r.id, Name: r.shownName(), Description: r.description, Version: r.version, RemoteIp: r.remoteIP, State: r.state(),
		Surface: cmp.Or(proto.CloneOf(r.approved), &pb.Surface{}), Approved: r.approved,
		CreateTime: r.created.Proto(), ApproveTime: r.approvedAt.Proto(), LastSeenTime: r.lastSeen.Proto(),
	}
	node.Surface.Commands = s.allowed(platformOf(r.description.Platform, r.description.DeviceFamily), node.Surface.Commands)
	if manages(caller, r.id) {
		node.Pending = r.request
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.newest(r.id); l != nil {
		node.Connected, node.ConnectTime, node.RemoteIp = true, l.conn.OpenedAt.Proto(), l.conn.RemoteIP
		node.Surface, node.Tools, node.HostStats = s.effective(l), s.usableTools(l, l.tools), l.stats
		node.PathEnv = shown(l.conn.Declared.GetPathEnv(), maxPathLength)
	}
	return node
}

const maxPathLength = 4096
