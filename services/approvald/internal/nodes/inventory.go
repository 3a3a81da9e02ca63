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
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// shortID is how much of an id is enough to name a node.
const shortID = 8

var errNoNode = fault.New(fault.NotFound, "no such node", "`approvalctl nodes` lists them. Only an approved one can run commands.")

// ListNodes returns those that the caller may see, by name.
func (s *Service) ListNodes(ctx context.Context, caller *access.Caller, req *pb.ListNodesRequest) (*pb.ListNodesResponse, error) {
	records, err := store.Nodes(s.Ledger.Reader(ctx))
	response := &pb.ListNodesResponse{}
	for _, r := range records {
		if manages(caller, r.ID) || !req.Manageable && caller.Has(access.ScopeRead) {
			response.Nodes = append(response.Nodes, s.view(r, caller))
		}
	}
	slices.SortFunc(response.Nodes, func(a, b *pb.Node) int {
		return cmp.Or(cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)), cmp.Compare(a.Id, b.Id))
	})
	return response, err
}

// GetNode finds a node by its id or name.
func (s *Service) GetNode(ctx context.Context, caller *access.Caller, req *pb.GetNodeRequest) (*pb.GetNodeResponse, error) {
	records, err := store.Nodes(s.Ledger.Reader(ctx))
	if err != nil {
		return nil, err
	}
	wanted := strings.TrimSpace(req.NodeId)
	records = slices.DeleteFunc(records, func(r *record) bool {
		return !req.MatchName && r.ID != wanted || caller.Role == access.Agent && r.Approved == nil
	})
	r, err := pick(records, wanted)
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
		func(r *record) bool { return r.ID == wanted },
		func(r *record) bool { return strings.EqualFold(givenName(r), wanted) },
		func(r *record) bool { return len(wanted) >= shortID && strings.HasPrefix(r.ID, wanted) },
		func(r *record) bool { return strings.EqualFold(shownName(r), wanted) },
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
	return shownName(r)
}

func (s *Service) view(r *record, caller *access.Caller) *pb.Node {
	node := &pb.Node{
		Id: r.ID, Name: shownName(r), Description: r.Description, Version: r.Version, RemoteIp: r.RemoteIP, State: stateOf(r),
		Surface: cmp.Or(proto.CloneOf(r.Approved), &pb.Surface{}), Approved: r.Approved,
		CreateTime: r.Created.Proto(), ApproveTime: r.ApprovedAt.Proto(), LastSeenTime: r.LastSeen.Proto(),
	}
	node.Surface.Commands = s.allowed(platformOf(r.Description.Platform, r.Description.DeviceFamily), node.Surface.Commands)
	if manages(caller, r.ID) {
		node.Pending = r.Request
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.newest(r.ID); l != nil {
		node.Connected, node.ConnectTime, node.RemoteIp = true, l.conn.OpenedAt.Proto(), l.conn.RemoteIP
		node.Surface, node.Tools, node.HostStats = s.effective(l), s.usableTools(l, l.tools), l.stats
		node.PathEnv = shown(l.conn.Declared.GetPathEnv(), maxPathLength)
	}
	return node
}

const maxPathLength = 4096
