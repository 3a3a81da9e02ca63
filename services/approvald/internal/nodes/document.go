package nodes

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/approvald/approvald/services/approvald/internal/fault"
)

const maxDocumentBytes = 1 << 20

// document is an exec policy, as OpenClaw defines it.
type document struct {
	Version int `json:"version"`
	Socket  struct {
		Path  string `json:"path"`
		Token string `json:"token"`
	} `json:"socket"`
	Defaults rules                 `json:"defaults"`
	Agents   map[string]agentRules `json:"agents"`
}

type rules struct {
	Security        string `json:"security"`
	Ask             string `json:"ask"`
	AskFallback     string `json:"askFallback"`
	AutoAllowSkills *bool  `json:"autoAllowSkills"`
}

type agentRules struct {
	rules
	Allowlist []struct {
		ID               string  `json:"id"`
		Pattern          string  `json:"pattern"`
		Source           string  `json:"source"`
		CommandText      string  `json:"commandText"`
		ArgPattern       string  `json:"argPattern"`
		LastUsedAt       float64 `json:"lastUsedAt"`
		LastUsedCommand  string  `json:"lastUsedCommand"`
		LastResolvedPath string  `json:"lastResolvedPath"`
	} `json:"allowlist"`
	MCPTools []struct {
		Server     string  `json:"server"`
		Tool       string  `json:"tool"`
		Source     string  `json:"source"`
		AddedAt    float64 `json:"addedAt"`
		LastUsedAt float64 `json:"lastUsedAt"`
	} `json:"mcpTools"`
}

// unsetRules is what holds where a document is silent.
var unsetRules = rules{Security: "full", Ask: "off", AskFallback: "deny", AutoAllowSkills: new(false)}

func (r rules) over(base rules) rules {
	return rules{
		cmp.Or(r.Security, base.Security), cmp.Or(r.Ask, base.Ask), cmp.Or(r.AskFallback, base.AskFallback),
		cmp.Or(r.AutoAllowSkills, base.AutoAllowSkills),
	}
}

// checkRules refuses a mistyped, empty or null value, which a node would replace with its most permissive one.
func checkRules(given *structpb.Value) error {
	levels := []string{"deny", "allowlist", "full"}
	for name, choices := range map[string][]string{"security": levels, "askFallback": levels, "ask": {"off", "on-miss", "always"}} {
		if value := given.GetStructValue().GetFields()[name]; value != nil && !slices.Contains(choices, value.GetStringValue()) {
			return fault.Invalid("%s must be one of: %s", name, strings.Join(choices, ", "))
		}
	}
	return nil
}

// runsUnasked reports whether some agent can run any command without an approval.
func (d *document) runsUnasked(base rules) bool {
	open := func(r rules) bool { return r.Security == "full" && r.Ask != "always" }
	defaults := d.Agents["*"].over(d.Defaults.over(base))
	for _, agent := range d.Agents {
		if open(agent.over(defaults)) {
			return true
		}
	}
	return open(defaults)
}

// checkDocument refuses what is not a policy document.
func checkDocument(file *structpb.Struct) error {
	text, err := json.Marshal(file.AsMap())
	if err != nil {
		return err
	}
	if len(text) > maxDocumentBytes {
		return fault.Oversized("file", maxDocumentBytes, "bytes")
	}
	var d document
	if wrong, ok := errors.AsType[*json.SemanticError](json.Unmarshal(text, &d, json.RejectUnknownMembers(true))); ok {
		return fault.Invalid("the policy's field %s is unknown or of the wrong type", shown(strings.ReplaceAll(strings.TrimPrefix(string(wrong.JSONPointer), "/"), "/", "."), maxLabelLength))
	}
	if d.Version != 1 {
		return fault.Invalid("the policy needs \"version\": 1")
	}
	err = checkRules(file.Fields["defaults"])
	for name, agent := range d.Agents {
		err = cmp.Or(err, checkRules(file.Fields["agents"].GetStructValue().GetFields()[name]))
		for _, entry := range agent.Allowlist {
			if strings.TrimSpace(entry.Pattern) == "" {
				return fault.Invalid("each allowlist entry needs a pattern")
			}
		}
	}
	return err
}

// dropSocketToken removes the secret from a document as JSON decodes it.
func dropSocketToken(file any) {
	if fields, ok := file.(object); ok {
		socket, _ := fields["socket"].(object)
		delete(socket, "token")
	}
}
