package commandline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/shell"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// PlaceOf returns where an action happens, by its requester's word.
func PlaceOf(action *pb.Action) Place {
	w, dir := action.GetWorkspace(), cmp.Or(action.GetExec().GetCwd(), action.GetPlugin().GetCwd())
	return Place{Dir: dir, Root: cmp.Or(w.GetRoot(), dir), Home: w.GetHome(), GatePaths: w.GetGatePaths()}
}

// TextOf returns the shell text that an action runs, which is what the spans of its parts refer to.
func TextOf(exec *pb.ExecAction) string {
	if strings.TrimSpace(exec.GetCommand()) == "" {
		return shell.Join(exec.GetArgv())
	}
	return exec.GetCommand()
}

// JudgeAction is Judge for approvald: a part needs no cover only if the requester says so too, and never on a node.
// It ignores the action's declared variables and host, which a grant or rule has to match by itself.
func JudgeAction(action *pb.Action) Line {
	exec := action.GetExec()
	text := TextOf(exec)
	if len(exec.GetArgv()) > 0 && !shell.Describes(text, exec.GetArgv()) {
		return unclear(text)
	}
	type span struct{ start, end int }
	checks := map[span]*pb.PartCheck{}
	for _, check := range action.GetWorkspace().GetParts() {
		checks[span{int(check.GetStart()), int(check.GetEnd())}] = check
	}
	onNode := exec.GetNodeId() != "" || exec.GetHost() == "node"
	line := Judge(text, PlaceOf(action))
	for i := range line.Parts {
		part := &line.Parts[i]
		switch check := checks[span{part.Start, part.End}]; {
		case check.GetUncoverable():
			part.block(RequesterSays)
		case part.needsWord && (onNode || check == nil):
			part.block(Unclear)
		case onNode || !check.GetPlainRead():
			part.Effect = Acts
		}
	}
	return line
}

// block records the first obstacle.
func (p *Part) block(obstacle Obstacle) {
	if obstacle != "" {
		p.Obstacle, p.Effect, p.Suggested, p.MustSpell = cmp.Or(p.Obstacle, obstacle), Acts, nil, 0
	}
}

func unclear(text string) Line {
	return Line{Parts: []Part{{End: len(text), Risks: shell.Risks(text), Obstacle: Unclear}}}
}

// GuardAction applies the built-in rule to a command, or to the paths of a tool call.
func GuardAction(action *pb.Action) Breach {
	at := PlaceOf(action)
	if exec := action.GetExec(); exec != nil {
		return cmp.Or(at.GuardCommand(exec.GetCommand()), at.GuardCommand(shell.Join(exec.GetArgv())))
	}
	var breach Breach
	for _, file := range action.GetWorkspace().GetReads() {
		breach = cmp.Or(breach, at.GuardRead(file))
	}
	for _, file := range action.GetWorkspace().GetWrites() {
		breach = cmp.Or(breach, at.GuardRead(file))
	}
	editsSettings := slices.ContainsFunc(action.GetWorkspace().GetWrites(), func(file string) bool { return at.GuardWrite(file) == EditsHook })
	if editsSettings && !sparesHook(action.GetPlugin().GetDetail()) {
		return cmp.Or(breach, EditsHook)
	}
	return breach
}
