package chatcard

import (
	"slices"
	"strconv"
	"strings"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// A button's data begins with one of these. Cards outlive upgrades, so each form has to stay readable.
const (
	decisionPrefix = "a1:"
	answerPrefix   = "q1:"
	choicePrefix   = "g1:"
	// CommandPrefix is followed by a command, with a plain slash.
	CommandPrefix = "c1:"
)

// IsReserved reports whether approvald would take data for that of one of its own buttons.
func IsReserved(data string) bool {
	return slices.ContainsFunc([]string{decisionPrefix, answerPrefix, choicePrefix, CommandPrefix},
		func(prefix string) bool { return strings.HasPrefix(data, prefix) })
}

// Stamp keeps an old card from answering a later approval that has reused its id.
func Stamp(approval *pb.Approval) string {
	return strconv.FormatInt(approval.GetCreateTime().AsTime().UnixMilli(), 36)
}

// About names the approval of a button.
type About struct {
	Kind  pb.Kind
	Stamp string
	// Target is the exact id, or the whole resolution ref.
	Target string
}

// Is reports whether a card of this very approval could have carried the button.
func (a About) Is(approval *pb.Approval) bool {
	return a.Kind == approval.GetKind() && a.Stamp == Stamp(approval)
}

// DecisionData is the data of a decision button: "a1:<kind>:<decision>:<stamp>:<id or ref>".
type DecisionData struct {
	About
	Decision pb.Decision
}

func (d DecisionData) head() string {
	return decisionPrefix + strconv.Itoa(int(d.Kind)) + ":" + strconv.Itoa(int(d.Decision)) + ":" + d.Stamp + ":"
}

// ReadDecision accepts only what a card could carry, which also covers the prefix and the numbers.
func ReadDecision(data string) (DecisionData, bool) {
	fields := strings.SplitN(data, ":", 5)
	if len(fields) != 5 || fields[4] == "" {
		return DecisionData{}, false
	}
	kind, _ := strconv.ParseInt(fields[1], 10, 32)
	decision, _ := strconv.ParseInt(fields[2], 10, 32)
	read := DecisionData{About{pb.Kind(kind), fields[3], fields[4]}, pb.Decision(decision)}
	return read, read.head()+read.Target == data
}

// SendPicked is the number of the button that sends the choices which have been pressed.
const SendPicked = 0

// AnswerData is the data of a question's button: "q1:<number of the choice>:<stamp>:<id or ref>".
type AnswerData struct {
	About
	Number int
}

func (a AnswerData) head() string { return answerPrefix + strconv.Itoa(a.Number) + ":" + a.Stamp + ":" }

// ReadAnswer is ReadDecision for a question's button.
func ReadAnswer(data string) (AnswerData, bool) {
	fields := strings.SplitN(data, ":", 4)
	if len(fields) != 4 || fields[3] == "" {
		return AnswerData{}, false
	}
	number, _ := strconv.Atoi(fields[1])
	read := AnswerData{About{pb.Kind_KIND_QUESTION, fields[2], fields[3]}, number}
	return read, number >= 0 && read.head()+read.Target == data
}

// What an Allow always button can stand for. The menu settles nothing: it has the others posted.
const (
	Menu    = "always"
	Session = "session"
	Project = "project"
	Exact   = "exact"
)

var choices = []string{Menu, Session, Project, Exact}

// ChoiceData is the choice of a grant. As a button's data it is "g1:<first letter>:<code>:<id or ref>".
// The menu's code is the approval's stamp.
type ChoiceData struct{ Choice, Code, Target string }

func (c ChoiceData) head() string { return choicePrefix + c.Choice[:1] + ":" + c.Code + ":" }

// ReadChoice is ReadDecision for the choice of a grant.
func ReadChoice(data string) (ChoiceData, bool) {
	fields := strings.SplitN(data, ":", 4)
	if len(fields) != 4 || fields[3] == "" {
		return ChoiceData{}, false
	}
	for _, choice := range choices {
		if read := (ChoiceData{choice, fields[2], fields[3]}); read.head()+read.Target == data {
			return read, true
		}
	}
	return ChoiceData{}, false
}

// ReadTypedChoice reads the word after "/approve ID": "always", "project", or "project-3fa91c".
func ReadTypedChoice(word string) (ChoiceData, bool) {
	name, code, _ := strings.Cut(word, "-")
	return ChoiceData{Choice: name, Code: code}, slices.Contains(choices, name)
}

// data ends a button's data with the card's exact id if that fits, and otherwise with the whole ref.
func (f Format) data(head string, card *pb.Card) string {
	if exact := head + card.GetApproval().GetId(); f.Fits(exact) {
		return exact
	}
	return head + card.GetResolutionRef()
}
