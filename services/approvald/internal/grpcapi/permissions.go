package grpcapi

import (
	"fmt"
	"maps"
	"slices"

	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// rule says who may call an RPC. Which records a caller may then touch is for the access package to say.
type rule struct {
	// public needs no token.
	public bool
	// connected admits every authenticated caller but edge.
	connected bool
	// scope admits the operators who hold it.
	scope string
	// orScope admits those who hold it instead.
	orScope string
	// runtime admits the approval runtime.
	runtime bool
	// roles admits every caller of these roles.
	roles []access.Role
	// ownRequests admits agent tokens to a reviewers' method, which shows them only what they asked for.
	ownRequests bool
	// needsConfirmed refuses even the admin and edge while a restored ledger waits for confirmation.
	needsConfirmed bool
}

func (r rule) onlyWhenConfirmed() rule {
	r.needsConfirmed = true
	return r
}

func (r rule) orOwnRequests() rule {
	r.ownRequests = true
	return r
}

// table holds rules by full method name.
type table map[string]rule

// permit adds a service's rows to permissions. Each file calls it beside its handlers.
func permit(rows table) table {
	maps.Copy(permissions, rows)
	return rows
}

var (
	public      = rule{public: true}
	admins      = rule{scope: access.ScopeAdmin}
	pairers     = rule{scope: access.ScopePairing}
	operators   = rule{scope: access.ScopeApprovals}
	requesters  = rule{scope: access.ScopeApprovals, roles: []access.Role{access.Agent}}
	writers     = rule{scope: access.ScopeWrite}
	runners     = rule{scope: access.ScopeWrite, roles: []access.Role{access.Agent}}
	nodeViewers = rule{scope: access.ScopeRead, orScope: access.ScopePairing}
	nodeHosts   = rule{roles: []access.Role{access.Node}}
	workers     = rule{roles: []access.Role{access.Channel}}
	answerers   = rule{scope: access.ScopeApprovals, roles: []access.Role{access.Channel}}
	auditors    = rule{scope: access.ScopeAdmin, roles: []access.Role{access.Auditor}}
)

// permissions has a row for every RPC. One without a row is denied.
var permissions = table{
	healthpb.Health_Check_FullMethodName:                             public,
	healthpb.Health_List_FullMethodName:                              public,
	healthpb.Health_Watch_FullMethodName:                             public,
	"/grpc.reflection.v1.ServerReflection/ServerReflectionInfo":      public,
	"/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo": public,
}

// check returns nil if the rule admits the caller, and otherwise says what it lacks.
func (r rule) check(caller *access.Caller) error {
	switch {
	case slices.Contains(r.roles, caller.Role), r.scope != "" && caller.Has(r.scope), r.runtime && caller.Runtime,
		r.orScope != "" && caller.Has(r.orScope), r.connected && caller.Role != access.Edge, r.ownRequests && caller.Role == access.Agent:
		return nil
	case r.scope != "" && caller.Role == access.Operator:
		return fault.New(fault.Forbidden, "missing scope: "+r.scope, r.remedy()).With("missing_scope", r.scope)
	}
	return fault.New(fault.Forbidden, fmt.Sprintf("the role %s may not call this method", caller.Role), r.remedy()).With("role", caller.Role.String())
}

// remedy names a command that itself needs no approval.
func (r rule) remedy() string {
	switch {
	case slices.Contains(r.roles, access.Agent):
		return "On approvald's machine, run `approvalctl token create NAME --role agent` and use that token."
	case r.scope == access.ScopeApprovals:
		return "On approvald's machine, use the admin token, or run `approvalctl invite NAME` and sign in with the code."
	case r.scope != "":
		return "On approvald's machine, use the admin token, or run `approvalctl invite NAME --admin` and sign in with the code."
	}
	return "Use the credential that this method is meant for."
}
