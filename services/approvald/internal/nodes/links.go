package nodes

import (
	"maps"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/connections"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

const (
	maxLabelLength = 128
	// maxDeclared bounds a surface's caps, and its permissions.
	maxDeclared = 128
)

// link is one connection of a node. Surfaces, tools, skills and statistics are replaced, never changed.
type link struct {
	conn     *connections.Conn
	platform *platform
	declared *pb.Surface

	// approved mirrors the ledger, and is nil until a surface is approved.
	approved *pb.Surface
	tools    []*pb.NodeTool
	skills   []skill
	stats    *pb.HostStats
	open     map[string]*attempt
}

func (l *link) nodeID() string { return l.conn.Caller.DeviceID }

// shown prepares a node's own words for lists and cards.
func shown(text string, limit int) string {
	if characters := []rune(text); len(characters) > limit {
		text = string(characters[:limit]) + "…"
	}
	return sanitize.Line(text)
}

// Opened implements connections.Watcher: it compares what a node declares with what is approved.
func (s *Service) Opened(conn *connections.Conn) error {
	if conn.Caller.Role != access.Node {
		return nil
	}
	client := conn.Declared.GetClient()
	l := &link{conn: conn, platform: platformOf(client.GetPlatform(), client.GetDeviceFamily()), open: map[string]*attempt{}}
	l.declared = s.declaredBy(l)
	return s.Ledger.WriteFor(conn.Caller, func(tx *ledger.Tx) error {
		r, err := readRecord(tx, l.nodeID())
		if err != nil {
			return err
		}
		if r == nil {
			return fault.ErrRevoked
		}
		r.Version, r.LastSeen = shown(client.GetVersion(), maxLabelLength), tx.Now
		// First, so that nobody hears of the request before the node is listed as connected.
		tx.OnCommit(func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			l.approved, s.links[r.ID] = r.Approved, append(s.links[r.ID], l)
		})
		if err := s.review(tx, r, l); err != nil {
			return err
		}
		tx.OnCommit(func() { s.publishChange(r.ID) })
		return store.TouchNode(tx, r.ID, &r.Version)
	})
}

// review opens, keeps, replaces or drops the node's request for the surface of a new link.
func (s *Service) review(tx *ledger.Tx, r *record, l *link) error {
	if r.Approved == nil && l.conn.PairedBy == pb.PairingMethod_PAIRING_METHOD_SETUP_CODE {
		s.approve(tx, r, l.declared)
		details := surfaceDetails("", l.declared)
		details["by"] = "setup code"
		if err := s.save(tx, r, journal.NodeApproved, details); err != nil {
			return err
		}
	}
	wanted := r.Approved == nil || !proto.Equal(intersect(l.declared, r.Approved), l.declared)
	if old := r.Request; old != nil && (!wanted || !proto.Equal(old.Surface, l.declared)) {
		s.resolve(tx, r, pb.SurfaceDecision_SURFACE_DECISION_REJECTED)
		if err := s.save(tx, r, journal.NodeWithdrawn, surfaceDetails(old.Id, old.Surface)); err != nil {
			return err
		}
	}
	if !wanted || r.Request != nil {
		return nil
	}
	request := &pb.SurfaceRequest{
		Id: keyring.NewID(), NodeId: r.ID, Description: r.Description, Version: r.Version, RemoteIp: l.conn.RemoteIP,
		Surface: l.declared, RequiredScopes: scopesToApprove(l.declared.Commands), CreateTime: tx.Now.Proto(),
	}
	r.Request = request
	tx.OnCommit(func() { s.publish(r.ID, &pb.NodeEvent{Event: &pb.NodeEvent_Requested{Requested: request}}) })
	return s.save(tx, r, journal.NodeRequested, surfaceDetails(request.Id, request.Surface))
}

// Closed implements connections.Watcher: it fails whatever the node has yet to answer.
func (s *Service) Closed(conn *connections.Conn) {
	if conn.Caller.Role != access.Node {
		return
	}
	id := conn.Caller.DeviceID
	var hadSkills bool
	s.mu.Lock()
	s.links[id] = slices.DeleteFunc(s.links[id], func(l *link) bool {
		if l.conn != conn {
			return false
		}
		hadSkills = len(l.skills) > 0
		for attemptID := range l.open {
			l.finish(attemptID, disconnected)
		}
		return true
	})
	if len(s.links[id]) == 0 {
		delete(s.links, id)
	}
	s.mu.Unlock()
	// A time that cannot be stored leaves an earlier one, and the failure shows in the next write that matters.
	_ = s.touch(id)
	s.publishChange(id)
	if hadSkills {
		s.announceSkills()
	}
}

func (s *Service) touch(nodeID string) error {
	return s.Ledger.Write(func(tx *ledger.Tx) error { return store.TouchNode(tx, nodeID, nil) })
}

// newest returns the link that gets a node's commands, or nil. The caller holds s.mu.
func (s *Service) newest(nodeID string) *link {
	for _, l := range slices.Backward(s.links[nodeID]) {
		if !l.conn.Caller.Revoked() {
			return l
		}
	}
	return nil
}

// withOwnLink runs use, under s.mu, on the link over which a node is calling.
func (s *Service) withOwnLink(caller *access.Caller, use func(*link) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range s.links[caller.DeviceID] {
		if l.conn.Caller.ConnectionID == caller.ConnectionID {
			return use(l)
		}
	}
	return fault.New(fault.Unauthenticated, "the connection has ended", "Connect again.")
}

// declaredBy returns a link's surface without the commands that it may not declare.
func (s *Service) declaredBy(l *link) *pb.Surface {
	declared := l.conn.Declared
	surface := &pb.Surface{Commands: s.allowed(l.platform, slices.Compact(slices.Sorted(slices.Values(declared.GetCommands())))), Permissions: map[string]bool{}}
	for _, name := range declared.GetCaps()[:min(len(declared.GetCaps()), maxDeclared)] {
		surface.Caps = append(surface.Caps, shown(name, maxLabelLength))
	}
	slices.Sort(surface.Caps)
	surface.Caps = slices.Compact(surface.Caps)
	names := slices.Sorted(maps.Keys(declared.GetPermissions()))
	for _, name := range names[:min(len(names), maxDeclared)] {
		surface.Permissions[shown(name, maxLabelLength)] = declared.GetPermissions()[name]
	}
	return surface
}

func (s *Service) allowed(p *platform, commands []string) []string {
	lists := s.Config().Nodes
	return slices.DeleteFunc(slices.Clone(commands), func(command string) bool { return !p.allows(lists, command) })
}

// effective returns what a link can be sent now. The caller holds s.mu.
func (s *Service) effective(l *link) *pb.Surface {
	surface := intersect(l.declared, l.approved)
	surface.Commands = s.allowed(l.platform, surface.Commands)
	return surface
}

// intersect returns as much of declared as approved, which may be nil, covers.
func intersect(declared, approved *pb.Surface) *pb.Surface {
	within := func(names, limit []string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(limit, name) })
	}
	common := &pb.Surface{
		Caps: within(declared.Caps, approved.GetCaps()), Commands: within(declared.Commands, approved.GetCommands()), Permissions: map[string]bool{},
	}
	for name, granted := range declared.Permissions {
		common.Permissions[name] = granted && approved.GetPermissions()[name]
	}
	return common
}
