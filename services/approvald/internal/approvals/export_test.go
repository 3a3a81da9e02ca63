package approvals

import (
	"time"

	"github.com/approvald/approvald/services/approvald/internal/ledger"
)

// Statement is SQL with its arguments.
type Statement struct {
	SQL       string
	Arguments []any
}

// CycleStatements returns what the service executes to store the approval behind stored again under a new id, and to allow it.
func CycleStatements(stored *Record, presentationJSON, id string) []Statement {
	r := *stored
	r.ID, r.Ref = id, ResolutionRef(r.Kind, id)
	now := ledger.At(time.Now())
	return []Statement{
		{insertApproval, insertArguments(&r, encoded{presentationJSON, packSpans(r.Presentation.GetExec().GetSpans())})},
		{settleApproval, settleArguments(&r, now)},
		{insertViewer, []any{r.Viewers()[0], int64(now), id}},
	}
}
