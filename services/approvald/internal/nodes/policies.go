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
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const hostPolicy = "host policy"

// snapshotOf takes a snapshot in the gateway protocol's form.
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
		return nil, unreadable.failure()
	}
	snapshot := &pb.PolicySnapshot{Hash: read.Hash, RunsUnasked: read.DefaultAction == "allow"}
	if read.File != nil {
		snapshot.RunsUnasked = read.File.runsUnasked(read.Resolved.over(unsetRules))
	}
	snapshot.Snapshot, err = structpb.NewStruct(fields)
	return snapshot, err
}

func (s *Service) relayPolicy(ctx context.Context, nodeID, command string, params object) (*pb.PolicySnapshot, error) {
	var answer object
	if err := s.call(ctx, invocation{nodeID: nodeID, command: command}, params, &answer); err != nil {
		return nil, err
	}
	return snapshotOf(answer)
}

// GetNodePolicy implements NodeService.
func (s *Service) GetNodePolicy(ctx context.Context, req *pb.GetNodePolicyRequest) (*pb.GetNodePolicyResponse, error) {
	policy, err := s.relayPolicy(ctx, req.NodeId, commandGetPolicy, object{})
	return &pb.GetNodePolicyResponse{Policy: policy}, err
}

// SetNodePolicy implements NodeService.
func (s *Service) SetNodePolicy(ctx context.Context, req *pb.SetNodePolicyRequest) (*pb.SetNodePolicyResponse, error) {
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
	policy, err := s.relayPolicy(ctx, req.NodeId, commandSetPolicy, params)
	if err == nil {
		s.Log.Info("node policy set", zap.String("node", req.NodeId), zap.String("by", access.FromContext(ctx).Person(s.Approvals.Names)))
	}
	return &pb.SetNodePolicyResponse{Policy: policy}, err
}

// GetHostPolicy implements NodeService.
func (s *Service) GetHostPolicy(ctx context.Context, _ *pb.GetHostPolicyRequest) (*pb.GetHostPolicyResponse, error) {
	policy, err := s.changeHostPolicy(ctx, func(stored []byte) ([]byte, error) {
		if stored == nil {
			return []byte(`{"version":1}`), nil
		}
		return nil, nil
	})
	return &pb.GetHostPolicyResponse{Policy: policy}, err
}

// SetHostPolicy implements NodeService. Nothing here reads socket.token or may return it, so it is not kept.
func (s *Service) SetHostPolicy(ctx context.Context, req *pb.SetHostPolicyRequest) (*pb.SetHostPolicyResponse, error) {
	if err := checkDocument(req.File); err != nil {
		return nil, err
	}
	file := req.File.AsMap()
	dropSocketToken(file)
	policy, err := s.changeHostPolicy(ctx, func(stored []byte) ([]byte, error) {
		if stored != nil && req.BaseHash != s.hashOf(stored) {
			return nil, fault.New(fault.Conflict, "the base hash is missing, or the policy has changed since it was read", "Read it again, and send its hash with your change.")
		}
		return json.Marshal(file, json.Deterministic(true))
	})
	return &pb.SetHostPolicyResponse{Policy: policy}, err
}

func (s *Service) hashOf(file []byte) string {
	digest := s.Key.Digest(hostPolicy, string(file))
	return hex.EncodeToString(digest[:])
}

// changeHostPolicy stores what replace returns, unless that is nil. stored is nil if there is no document yet.
func (s *Service) changeHostPolicy(ctx context.Context, replace func(stored []byte) ([]byte, error)) (*pb.PolicySnapshot, error) {
	var text []byte
	err := s.Ledger.WriteFor(access.FromContext(ctx), func(tx *ledger.Tx) error {
		sealed, err := ledger.One(tx, ledger.Column[[]byte], `SELECT sealed_file FROM host_policy`)
		if err == nil && sealed != nil {
			text, err = s.Key.Open(sealed, hostPolicy)
		}
		if err != nil {
			return err
		}
		next, err := replace(text)
		if err != nil || next == nil {
			return err
		}
		text = next
		_, err = tx.Exec(`INSERT OR REPLACE INTO host_policy VALUES (1, ?)`, s.Key.Seal(text, hostPolicy))
		return err
	})
	if err != nil {
		return nil, err
	}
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
