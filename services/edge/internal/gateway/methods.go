package gateway

import (
	"maps"
	"slices"
	"time"

	"github.com/approvald/approvald/services/edge/internal/wire"
)

const (
	roleOperator = "operator"
	roleNode     = "node"

	scopeRead      = "operator.read"
	scopeWrite     = "operator.write"
	scopeAdmin     = "operator.admin"
	scopeApprovals = "operator.approvals"
	scopePairing   = "operator.pairing"
)

// method is one row of the method table. Edge checks role and scope to give the errors that clients expect;
// approvald checks them again.
type method struct {
	// role is the only role that may call it. Empty admits both.
	role  string
	scope string
	// handle returns the payload of the response, or a deferred, an awaiting or a followed.
	handle handler
	// repeatable marks a call that is safe to send again after an outage.
	repeatable bool
	// ordered runs handle before the next frame is read. It must not block, and returns a deferred to do so.
	ordered bool
	// multiplexed marks a handle that never blocks, so that a small frame needs no goroutine.
	multiplexed bool
	// unlisted keeps it out of hello-ok.
	unlisted bool
}

type handler func(*call) (any, error)

var methods = joinMethods(
	map[string]method{"health": {handle: health, repeatable: true}},
	approvalMethods,
	legacyMethods,
	grantMethods,
	sessionMethods,
	deviceMethods,
	nodeMethods,
	nodeHostMethods,
	policyMethods,
	toolMethods,
	cronMethods,
	skillMethods,
	uiMethods,
	bridgeMethods,
)

var eventNames = slices.Concat(
	[]string{"connect.challenge", "tick", "shutdown", sessionEvent, bridgeEvent, uiEvent, cronEvent, skillsEvent},
	legacyEventNames,
	deviceEventNames,
	nodeEventNames,
)

var listedMethods = slices.DeleteFunc(slices.Sorted(maps.Keys(methods)), func(name string) bool {
	return methods[name].unlisted
})

func joinMethods(tables ...map[string]method) map[string]method {
	joined := map[string]method{}
	for _, table := range tables {
		maps.Copy(joined, table)
	}
	return joined
}

// withParams makes a handler that first decodes the call's parameters; see wire.DecodeParams.
func withParams[P any](handle func(*call, *P) (any, error)) handler {
	return func(c *call) (any, error) {
		params := new(P)
		if err := wire.DecodeParams(c.request.Params, params); err != nil {
			return nil, c.invalidParams(err)
		}
		return handle(c, params)
	}
}

func health(*call) (any, error) {
	return wire.Object{"ok": true, "ts": time.Now().UnixMilli()}, nil
}
