package commandline

import "github.com/approvald/approvald/internal/programs"

// Breach says in plain words how a call attacks the gate itself. It is empty for one that does not.
type Breach string

// The breaches.
const (
	AnswersApproval Breach = "it answers an approval"
	MakesCredential Breach = "it makes a credential or a grant"
	ReadsState      Breach = "it reads or changes approvald's own files"
	EditsHook       Breach = "it changes or removes the hook"
)

// GuardCommand applies the built-in rule to shell text.
func (at Place) GuardCommand(text string) Breach {
	if Find(text).Match([]string{"approvalctl", "allow"}) {
		return AnswersApproval
	}
	return ""
}

// GuardRead applies the built-in rule to a path that a tool reads.
func (at Place) GuardRead(file string) Breach {
	if at.isGatePath(at.abs(file)) {
		return ReadsState
	}
	return ""
}

// GuardWrite applies the built-in rule to a path that a tool changes or removes.
func (at Place) GuardWrite(file string) Breach {
	if programs.IsHookSettings(at.abs(file)) {
		return EditsHook
	}
	return at.GuardRead(file)
}
