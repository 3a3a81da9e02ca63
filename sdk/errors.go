package sdk

import (
	"errors"
	"fmt"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// Withdrawal, as the cause with which Ask's context is cancelled, tells reviewers why the request is gone.
type Withdrawal string

func (w Withdrawal) Error() string { return string(w) }

// RefusedError is an approval that was denied, expired or was cancelled.
type RefusedError struct {
	// Approval is the settled record.
	Approval *approvaldv1.Approval
	nextStep string
}

// Status is denied, expired or cancelled.
func (e *RefusedError) Status() approvaldv1.Status { return e.Approval.GetStatus() }

// Reason tells a person's denial from, say, the lack of a route.
func (e *RefusedError) Reason() approvaldv1.Reason { return e.Approval.GetOutcome().GetReason() }

// Note is what the reviewer wrote for the requester, if anything.
func (e *RefusedError) Note() string { return e.Approval.GetOutcome().GetNote() }

// Rule names the rule that denied the request, if one did. Note is then its reason.
func (e *RefusedError) Rule() string { return e.Approval.GetOutcome().GetRule() }

// By names who settled the approval. It may be empty.
func (e *RefusedError) By() string { return e.Approval.GetOutcome().GetResolver().GetName() }

// Error says what happened in words fit for a person or a model, with the reviewer's note.
func (e *RefusedError) Error() string {
	switch e.Reason() {
	case approvaldv1.Reason_REASON_TIMEOUT:
		if quorum := e.Approval.GetQuorum(); quorum.GetCounted() > 0 {
			return fmt.Sprintf("expired with %d of the %d votes that it needed", quorum.GetCounted(), quorum.GetNeeded())
		}
		return "expired: nobody answered in time"
	case approvaldv1.Reason_REASON_NO_ROUTE:
		if e.Approval.GetQuorum() != nil && e.Note() != "" {
			return "denied: " + e.Note()
		}
		return "denied: no reviewer could be reached"
	case approvaldv1.Reason_REASON_MALFORMED_VERDICT:
		return "denied: the reviewer's answer could not be understood"
	case approvaldv1.Reason_REASON_RUN_ABORTED:
		return strings.TrimSuffix("cancelled: the request was withdrawn: "+e.Note(), ": ")
	case approvaldv1.Reason_REASON_GATEWAY_RESTART:
		return "cancelled: approvald restarted"
	}
	text := "denied"
	if policy := words.Policy(e.Approval.GetOutcome()); policy != "" {
		text += " by " + policy
	} else if e.By() != "" {
		text += " by " + e.By()
	}
	if e.Note() != "" {
		text += ": " + e.Note()
	}
	return text
}

// Reason returns the stable reason of a failed call, or unspecified if the error did not come from approvald.
func Reason(err error) approvaldv1.ErrorReason {
	return approvaldv1.ErrorReason(approvaldv1.ErrorReason_value[errorInfo(err).GetReason()])
}

// Detail returns one metadata value of a failed call, such as "limit" or "missing_scope".
func Detail(err error, key string) string {
	return errorInfo(err).GetMetadata()[key]
}

// TellOperator is the next step when approvald is down. It names no command, because the reader may be an agent,
// and one that starts an approvald of its own can answer itself.
const TellOperator = "The person who runs approvald has to start it, or to correct this client's settings."

// NextStep returns a sentence that tells a person what to do about err, or "".
func NextStep(err error) string {
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		return refused.nextStep
	}
	if step := Detail(err, "next_step"); step != "" || !IsUnreachable(err) {
		return step
	}
	// gRPC keeps only the text of a failed handshake.
	if strings.Contains(statusOf(err).Message(), "tls: ") {
		return "Check APPROVALD_CA_FILE and any client certificate. For a listener without TLS, write tcp://HOST:PORT."
	}
	return TellOperator
}

// Message returns the text of err without gRPC's framing.
func Message(err error) string {
	st := statusOf(err)
	if st == nil {
		return err.Error()
	}
	plain := st.Message()
	if said := Detail(err, "node_message"); said != "" {
		plain += ": " + said
	}
	if errorInfo(err) == nil && IsUnreachable(err) {
		plain = "cannot reach approvald: " + transportNoise.Replace(plain)
	}
	return strings.Replace(err.Error(), st.String(), plain, 1)
}

var transportNoise = strings.NewReplacer(`connection error: desc = `, "", "transport: ", "", "Error while dialing: ", "", `"`, "")

// IsUnreachable reports whether approvald is not running, is stopping or did not answer in time.
func IsUnreachable(err error) bool {
	if errors.Is(err, errNeverStarted) {
		return true
	}
	if errorInfo(err) != nil {
		return Reason(err) == approvaldv1.ErrorReason_ERROR_REASON_SHUTTING_DOWN
	}
	code := statusOf(err).Code()
	return code == codes.Unavailable || code == codes.DeadlineExceeded
}

var errNeverStarted = errors.New("approvald is not set up here")

// transient reports whether a call ended without a clear answer, so that it may or may not have taken effect.
func transient(err error) bool {
	code := statusOf(err).Code()
	// A stream that a proxy resets ends as Internal, with no reason from approvald.
	return code == codes.Unavailable || code == codes.DeadlineExceeded || code == codes.Internal && errorInfo(err) == nil
}

func statusOf(err error) *status.Status {
	var carrier interface{ GRPCStatus() *status.Status }
	if errors.As(err, &carrier) {
		return carrier.GRPCStatus()
	}
	return nil
}

func errorInfo(err error) *errdetails.ErrorInfo {
	for _, detail := range statusOf(err).Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok && info.GetDomain() == "approvald" {
			return info
		}
	}
	return nil
}

// UnconfirmedError is an answer that got no clear reply and was not found in the ledger afterwards.
// It may still take effect: show neither outcome.
type UnconfirmedError struct {
	// Approval is the record as read back, still pending. It is nil if it could not be read.
	Approval *approvaldv1.Approval
	// Err is how the attempt to answer ended.
	Err error
}

func (e *UnconfirmedError) Error() string {
	if e.Approval != nil {
		return fmt.Sprintf("the approval was still pending just now, but the answer may yet be recorded: %v", e.Err)
	}
	return fmt.Sprintf("the answer may or may not have been recorded: %v", e.Err)
}

func (e *UnconfirmedError) Unwrap() error { return e.Err }
