// Package sessions knows who owns each agent session, and so who gets to observe its approvals.
package sessions

import (
	"cmp"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

const (
	maxAudience = 64
	// MaxKeyBytes is the limit on a session key and on an agent id.
	MaxKeyBytes = 512
)

// Qualify returns a session key trimmed, lower-cased and, if it is bare, placed under an agent.
func Qualify(key, agent string) string {
	key = strings.ToLower(strings.TrimSpace(key))
	if key == "" || key == "unknown" || strings.HasPrefix(key, "agent:") {
		return key
	}
	return "agent:" + strings.ToLower(cmp.Or(strings.TrimSpace(agent), "main")) + ":" + key
}

// Normalize returns the sanitized form in which a caller's key is stored and compared.
// An agent token cannot name the sessions of another agent.
func Normalize(caller *access.Caller, key, agent string) (string, error) {
	if len(key) > MaxKeyBytes {
		return "", fault.Oversized("session_key", MaxKeyBytes, "bytes")
	}
	if len(agent) > MaxKeyBytes {
		return "", fault.Oversized("agent_id", MaxKeyBytes, "bytes")
	}
	key = Qualify(sanitize.Line(strings.TrimSpace(key)), cmp.Or(caller.AgentID, sanitize.Line(strings.TrimSpace(agent))))
	if caller.AgentID != "" && strings.HasPrefix(key, "agent:") && !strings.HasPrefix(key, "agent:"+caller.AgentID+":") {
		return "", fault.New(fault.Forbidden, "the session belongs to another agent than this token's, "+caller.AgentID,
			"Give a bare session key, or use that agent's token.")
	}
	return key, nil
}

type owners struct {
	controller, requester, parent, spawnedBy string
	reportedBy                               string
}

// byOperator stands for every reporter but an agent token: an admin or the approval runtime.
const byOperator = "operator"

func (o owners) next() []string {
	if o.controller != "" || o.requester != "" {
		return []string{o.controller, o.requester}
	}
	return []string{cmp.Or(o.parent, o.spawnedBy)}
}

// Report replaces what is known of a session's owners.
func Report(l *ledger.Ledger, caller *access.Caller, req *pb.ReportSessionRequest) (*pb.ReportSessionResponse, error) {
	keys := []string{req.SessionKey, req.Controller, req.Requester, req.Parent, req.SpawnedBy}
	for i := range keys {
		var err error
		if keys[i], err = Normalize(caller, keys[i], req.AgentId); err != nil {
			return nil, err
		}
	}
	if keys[0] == "" {
		return nil, fault.Invalid("session_key is required")
	}
	reporter := byOperator
	if caller.Role == access.Agent {
		reporter = caller.Requester().Key()
	}
	response := &pb.ReportSessionResponse{}
	return response, l.WriteFor(caller, func(tx *ledger.Tx) error {
		_, err := tx.Exec(`REPLACE INTO session_owners (session_key, controller, requester, parent, spawned_by, updated_at_ms, reported_by)
			VALUES (?, ?, ?, ?, ?, ?, ?)`,
			keys[0], keys[1], keys[2], keys[3], keys[4], tx.Now, reporter)
		if err == nil {
			response.Audience, err = Audience(tx, keys[0])
		}
		return err
	})
}

// Audience returns a normalized key and its ancestors, breadth first.
func Audience(q ledger.Querier, source string) ([]string, error) {
	return walk(q, source, func(owners) bool { return true })
}

// Ancestors returns the sessions above a normalized key whose grants it inherits. Only the word of the requester
// itself or of an operator counts, so that no other token of the same agent can move a session under a grant.
func Ancestors(q ledger.Querier, source string, requester access.Requester) ([]string, error) {
	tree, err := walk(q, source, func(o owners) bool { return o.reportedBy == byOperator || o.reportedBy == requester.Key() })
	if len(tree) == 0 {
		return nil, err
	}
	return tree[1:], err
}

func walk(q ledger.Querier, source string, believed func(owners) bool) ([]string, error) {
	if source == "" {
		return nil, nil
	}
	audience := []string{source}
	for i := 0; i < len(audience) && len(audience) < maxAudience; i++ {
		found, err := ledger.One(q, func(row ledger.Row) (o owners, err error) {
			err = row.Scan(&o.controller, &o.requester, &o.parent, &o.spawnedBy, &o.reportedBy)
			return o, err
		}, `SELECT controller, requester, parent, spawned_by, reported_by FROM session_owners WHERE session_key = ?`, audience[i])
		if err != nil {
			return nil, err
		}
		if !believed(found) {
			continue
		}
		for _, key := range found.next() {
			if key != "" && len(audience) < maxAudience && !slices.Contains(audience, key) {
				audience = append(audience, key)
			}
		}
	}
	return audience, nil
}

// Prune forgets up to limit sessions that have not been reported since cutoff, and returns how many.
func Prune(tx *ledger.Tx, cutoff ledger.Millis, limit int) (int64, error) {
	return tx.Exec(`DELETE FROM session_owners WHERE session_key IN (SELECT session_key FROM session_owners WHERE updated_at_ms < ? LIMIT ?)`, cutoff, limit)
}
