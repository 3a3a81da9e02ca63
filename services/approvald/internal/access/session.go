package access

import (
	"cmp"
	"strings"

	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// maxKeyBytes is the limit on a session key and on an agent id.
const maxKeyBytes = 512

// maxStoredKeyBytes keeps a key whose characters all need escaping within what PostgreSQL can index.
const maxStoredKeyBytes = 2048

// QualifySession returns a session key trimmed, lower-cased and, if it is bare, placed under an agent.
func QualifySession(key, agent string) string {
	key = strings.ToLower(strings.TrimSpace(key))
	if key == "" || key == "unknown" || strings.HasPrefix(key, "agent:") {
		return key
	}
	return "agent:" + strings.ToLower(cmp.Or(strings.TrimSpace(agent), "main")) + ":" + key
}

// SessionKey returns the sanitized form in which a caller's key is stored and compared.
// An agent token cannot name the sessions of another agent.
func (c *Caller) SessionKey(key, agent string) (string, error) {
	if len(key) > maxKeyBytes {
		return "", fault.Oversized("session_key", maxKeyBytes, "bytes")
	}
	if len(agent) > maxKeyBytes {
		return "", fault.Oversized("agent_id", maxKeyBytes, "bytes")
	}
	key = QualifySession(sanitize.Line(strings.TrimSpace(key)), cmp.Or(c.AgentID, sanitize.Line(strings.TrimSpace(agent))))
	if len(sanitize.Line(agent)) > maxStoredKeyBytes {
		return "", fault.Oversized("agent_id", maxStoredKeyBytes, "bytes once escaped")
	}
	if len(key) > maxStoredKeyBytes {
		return "", fault.Oversized("session_key", maxStoredKeyBytes, "bytes once escaped")
	}
	if c.AgentID != "" && strings.HasPrefix(key, "agent:") && !strings.HasPrefix(key, "agent:"+c.AgentID+":") {
		return "", fault.New(fault.Forbidden, "the session belongs to another agent than this token's, "+c.AgentID,
			"Give a bare session key, or use that agent's token.")
	}
	return key, nil
}
