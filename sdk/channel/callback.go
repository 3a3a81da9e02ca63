package channel

import (
	"strconv"
	"strings"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

const (
	approvalPrefix = "a1:"
	commandPrefix  = "c1:"
	// minCallbackBytes holds a callback with a whole resolution ref.
	minCallbackBytes = 60
)

// callback is the data of a decision button: "a1:<kind>:<decision>:<stamp>:<id or ref>".
// Cards outlive workers, so this form has to stay readable.
type callback struct {
	kind     approvaldv1.Kind
	decision approvaldv1.Decision
	// stamp keeps an old card from answering a later approval that has reused its id.
	stamp  string
	target string
}

func stampOf(approval *approvaldv1.Approval) string {
	return strconv.FormatInt(approval.GetCreateTime().AsTime().UnixMilli(), 36)
}

func (c callback) encode() string {
	return approvalPrefix + strings.Join([]string{strconv.Itoa(int(c.kind)), strconv.Itoa(int(c.decision)), c.stamp, c.target}, ":")
}

func decodeCallback(data string) (callback, bool) {
	fields := strings.SplitN(data, ":", 5)
	if len(fields) != 5 || fields[4] == "" {
		return callback{}, false
	}
	kind, _ := strconv.ParseInt(fields[1], 10, 32)
	decision, _ := strconv.ParseInt(fields[2], 10, 32)
	decoded := callback{kind: approvaldv1.Kind(kind), decision: approvaldv1.Decision(decision), stamp: fields[3], target: fields[4]}
	// Only what encode writes is accepted, which also covers the prefix and the numbers.
	return decoded, decoded.encode() == data
}

// belongsTo reports whether a card of this very approval could have carried the callback.
func (c callback) belongsTo(approval *approvaldv1.Approval) bool {
	return c.kind == approval.GetKind() && c.stamp == stampOf(approval)
}
