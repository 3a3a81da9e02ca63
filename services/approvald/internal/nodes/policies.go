package nodes

import (
	"cmp"
	"context"
	"encoding/hex"

	"github.com/go-json-experiment/json"
	"go.uber.org/zap"
	"google.golang.org/protobuf/types/known/structpb"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

const hostPolicy = "host policy"

// snapshotOf takes a snapshot in the form that nodes give it.
func snapshotOf(fields object) (*pb.PolicySnapshot, error) {
	dropSocketToken(fields["file"])
	var read struct {
		Hash     string    `json:"hash"`
		File     *document `json:"file"`
		Resolved rules     `json:"resolvedDefaults"`
		// A Windows node has this in place of a file.
		DefaultAction string `json:"defaultAction"`
	}
	text, err := json.Marshal(fields)
	if err != nil || json.Unmarshal(text, &read) != nil {
		return nil, errUnreadable
	}
	snapshot := &pb.PolicySnapshot{Hash: read.Hash, RunsUnasked: read.DefaultAction == "allow"}
	if read.File != nil {
		snapshot.RunsUnasked = read.File.runsUnasked(read.Resolved.over(unsetRules))
	}
	snapshot.Snapshot, err = structpb.NewStruct(fields)
	return snapshot, err
}

func (s *Service) relayPolicy(ctx context.Context, caller *access.Caller, inv invocation, params object) (*pb.PolicySnapshot, error) {
	var answer object
	if err := s.call(ctx, caller, inv, params, &answer); err != nil {
		return nil, err
	}
	return snapshotOf(answer)
}

// GetNodePolicy asks a node for its exec policy.
func (s *Service) GetNodePolicy(ctx context.Context, caller *access.Caller, req *pb.GetNodePolicyRequest) (*pb.GetNodePolicyResponse, error) {
	policy, err := s.relayPolicy(ctx, caller, invocation{nodeID: req.NodeId, command: commandGetPolicy}, object{})
	return &pb.GetNodePolicyResponse{Policy: policy}, err
}

// SetNodePolicy sends a node a new exec policy.
func (s *Service) SetNodePolicy(ctx context.Context, caller *access.Caller, req *pb.SetNodePolicyRequest) (*pb.SetNodePolicyResponse, error) {
	params := req.GetNative().AsMap()
	if req.GetNative() == nil {
		if err := checkDocument(req.GetFile()); err != nil {
			return nil, err
		}
		params["file"] = req.GetFile().AsMap()
	}
	if req.BaseHash != "" {
		params["baseHash"] = req.BaseHash
	}
	text, err := json.Marshal(params, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	// The change is made on the node, so its entry goes first: without one, nothing is sent.
	announce := func(_ context.Context, inv *invocation) error {
		return s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
			r, err := readApproved(tx, inv.nodeID)
			if err != nil {
				return err
			}
			return s.appendEntry(tx, r, journal.NodePolicySent, journal.Details{"digest": s.hashOf(text)})
		})
	}
	policy, err := s.relayPolicy(ctx, caller, invocation{nodeID: req.NodeId, command: commandSetPolicy, prepare: announce}, params)
	if err == nil {
		s.Log.Info("node policy set", zap.String("node", req.NodeId), zap.String("by", caller.Person(s.Names)))
	}
	return &pb.SetNodePolicyResponse{Policy: policy}, err
}

// GetHostPolicy returns the policy document of approvald's own host.
func (s *Service) GetHostPolicy(caller *access.Caller) (*pb.GetHostPolicyResponse, error) {
	var text []byte
	// The empty document is stored, so that the hash given out here is the one that a change must name.
	if err := s.Ledger.WriteFor(caller, func(tx *ledger.Tx) (err error) {
		if err := store.InitHostPolicy(tx, s.Key.Seal([]byte(`{"version":1}`), hostPolicy)); err != nil {
			return err
		}
		text, err = s.readHostPolicy(tx)
		return err
	}); err != nil {
		return nil, err
	}
	policy, err := s.hostSnapshot(text)
	return &pb.GetHostPolicyResponse{Policy: policy}, err
}

// SetHostPolicy replaces that document. Nothing here reads socket.token or may return it, so it is not kept.
func (s *Service) SetHostPolicy(caller *access.Caller, req *pb.SetHostPolicyRequest) (*pb.SetHostPolicyResponse, error) {
	if err := checkDocument(req.File); err != nil {
		return nil, err
	}
	file := req.File.AsMap()
	dropSocketToken(file)
	text, err := json.Marshal(file, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	if err := s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error {
		stored, err := s.readHostPolicy(tx)
		if err != nil {
			return err
		}
		if stored != nil && req.BaseHash != s.hashOf(stored) {
			return fault.New(fault.Conflict, "the base hash is missing, or the policy has changed since it was read", "Read it again, and send its hash with your change.")
		}
		if err := store.SaveHostPolicy(tx, s.Key.Seal(text, hostPolicy)); err != nil {
			return err
		}
		return s.Journal.Append(tx, journal.Entry{Type: journal.HostPolicySet, Subject: "host", Details: journal.Details{"digest": s.hashOf(text)}})
	}); err != nil {
		return nil, err
	}
	policy, err := s.hostSnapshot(text)
	return &pb.SetHostPolicyResponse{Policy: policy}, err
}

func (s *Service) hashOf(file []byte) string {
	digest := s.Key.Digest(hostPolicy, string(file))
	return hex.EncodeToString(digest[:])
}

// readHostPolicy returns nil if there is no document yet.
func (s *Service) readHostPolicy(q ledger.Querier) ([]byte, error) {
	sealed, err := store.HostPolicy(q)
	if sealed == nil {
		return nil, err
	}
	return s.Key.Open(sealed, hostPolicy)
}

func (s *Service) hostSnapshot(text []byte) (*pb.PolicySnapshot, error) {
	var (
		file object
		read document
	)
	if err := cmp.Or(json.Unmarshal(text, &file), json.Unmarshal(text, &read)); err != nil {
		return nil, err
	}
	resolved := read.Defaults.over(unsetRules)
	return snapshotOf(object{"path": "ledger:host_policy", "exists": true, "hash": s.hashOf(text), "file": file, "resolvedDefaults": object{
		"security": resolved.Security, "ask": resolved.Ask, "askFallback": resolved.AskFallback, "autoAllowSkills": *resolved.AutoAllowSkills,
	}})
}
