package nodes

import (
	"encoding/base64"
	"maps"

	"github.com/go-json-experiment/json"

	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// sealedField holds, encrypted, the parts of a plan that its requester must hand back but may not read.
const sealedField = "approvaldSealed"

// privateFields tell the node's allowlist, and the digest of any file that a command names.
var privateFields = []string{"policySnapshot", "mutableFileOperand"}

var errBrokenSeal = fault.New(fault.InvalidRequest, "the plan was changed, or prepared on another node", "Prepare the command again, and ask with the plan as it is.")

// sealPlan hides a plan's private fields, because an agent gets a plan without anybody's approval.
func (s *Service) sealPlan(nodeID string, plan object) error {
	private := object{}
	for _, name := range privateFields {
		if value, has := plan[name]; has {
			private[name] = value
			delete(plan, name)
		}
	}
	// The same plan must come out the same, or a repeated request would count as another.
	text, err := json.Marshal(private, json.Deterministic(true))
	plan[sealedField] = base64.StdEncoding.EncodeToString(s.Key.SealRepeatably(text, "plan", nodeID))
	return err
}

// unsealPlan undoes sealPlan, and leaves any other plan as it is.
func (s *Service) unsealPlan(nodeID string, plan object) error {
	encoded, isSealed := plan[sealedField].(string)
	if !isSealed {
		return nil
	}
	sealed, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return errBrokenSeal
	}
	text, err := s.Key.Open(sealed, "plan", nodeID)
	if err != nil {
		return errBrokenSeal
	}
	var private object
	err = json.Unmarshal(text, &private)
	delete(plan, sealedField)
	maps.Copy(plan, private)
	return err
}
