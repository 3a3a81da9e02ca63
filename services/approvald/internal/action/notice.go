package action

import (
	"cmp"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
)

const (
	maxClaimLength = 120
	maxTaskLength  = 1000
	// maxClaimRead is far more than is shown, so that a secret is masked before any cut runs through it.
	maxClaimRead = 16 << 10
)

// presentContext cuts where other fields refuse, since nothing is decided by a claim.
func presentContext(raw *pb.RequesterContext) *pb.RequesterContext {
	if raw == nil {
		return nil
	}
	read := func(text string) string { return Piece(strings.TrimSpace(text), maxClaimRead) }
	label := func(text string) string {
		return strings.Clone(chattext.Cut(sanitize.Line(read(text)), maxClaimLength))
	}
	shown := &pb.RequesterContext{
		Program: label(raw.Program), Project: label(raw.Project), Branch: label(raw.Branch), SessionLabel: label(raw.SessionLabel),
		Task: strings.Clone(chattext.Cut(sanitize.Prose(read(raw.Task)), maxTaskLength)),
	}
	if proto.Size(shown) == 0 {
		return nil
	}
	return shown
}

// Notice is a checked and sanitized NotifyRequest.
type Notice struct {
	// Shown lacks its id and time.
	Shown *pb.Notice
	// Call is a question of the same requester, whose route the notice takes.
	Call    *config.Call
	Session string
}

// PrepareNotice checks and sanitizes a notice.
func PrepareNotice(names access.Names, caller *access.Caller, req *pb.NotifyRequest) (*Notice, error) {
	var l limits
	l.required("text", req.Text, maxNoteLength)
	l.bytes("cwd", req.Cwd, maxPathBytes)
	if l.err != nil {
		return nil, l.err
	}
	a, err := Read(caller, &pb.Action{
		Kind: &pb.Action_Question{Question: &pb.QuestionAction{}}, AgentId: req.AgentId, SessionKey: req.SessionKey, Workspace: &pb.Workspace{Root: req.Cwd},
	})
	if err != nil {
		return nil, err
	}
	shown := &pb.Notice{
		Text: sanitize.Prose(strings.TrimSpace(req.Text)), RequesterName: caller.Person(names),
		AgentId: cmp.Or(caller.AgentID, sanitize.Line(a.agent)), Context: presentContext(req.Context),
	}
	return &Notice{Shown: shown, Call: &config.Call{Kind: a.kind, Agent: shown.AgentId, Action: a.ForRules()}, Session: a.storedSession}, nil
}
