package gateway

import (
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

const (
	kindExec        = approvaldv1.Kind_KIND_EXEC
	kindPlugin      = approvaldv1.Kind_KIND_PLUGIN
	kindSystemAgent = approvaldv1.Kind_KIND_SYSTEM_AGENT
	kindQuestion    = approvaldv1.Kind_KIND_QUESTION

	allowOnce   = approvaldv1.Decision_DECISION_ALLOW_ONCE
	allowAlways = approvaldv1.Decision_DECISION_ALLOW_ALWAYS
	deny        = approvaldv1.Decision_DECISION_DENY
)

// reasonName says "user" for a grant or a rule, because the protocol's list of reasons is closed.
func reasonName(reason approvaldv1.Reason) string {
	if reason == approvaldv1.Reason_REASON_GRANT || reason == approvaldv1.Reason_REASON_RULE {
		reason = approvaldv1.Reason_REASON_USER
	}
	return words.Of(reason)
}

// resolverName says "runtime" for a bearer token, likewise.
func resolverName(kind approvaldv1.ResolverKind) string {
	if kind == approvaldv1.ResolverKind_RESOLVER_KIND_TOKEN {
		kind = approvaldv1.ResolverKind_RESOLVER_KIND_RUNTIME
	}
	return words.Of(kind)
}

// millis returns Unix milliseconds, and 0 for a time that is not set.
func millis(t *timestamppb.Timestamp) int64 {
	return t.AsTime().UnixMilli()
}

func convertAll[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
