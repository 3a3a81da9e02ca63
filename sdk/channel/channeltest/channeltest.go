// Package channeltest holds the tests that every channel should pass. They run the real worker program against
// a real approvald and a fake of the platform, which the channel brings.
//
// They run the approvald that [Subject.Approvald] names, or else the one in the directory APPROVALD_TEST_BIN,
// or else the one on PATH.
package channeltest

import (
	"os/exec"
	"testing"

	"github.com/approvald/approvald/sdk/channel"
)

// Subject is a channel to test.
type Subject struct {
	// Name is the worker's [channel.Worker.Platform].
	Name string
	// Approvald is the path of the approvald program. The package's comment says where it is looked for otherwise.
	Approvald string
	// New starts a fake platform on which every one of People, and SharedChat, can be written to.
	// Each test has its own, and the tests run in parallel.
	New func(t *testing.T) Platform
	// People are three sender ids: two reviewers and a stranger.
	People [3]string
	// SharedChat is a group's id, as the configuration file would have it. Empty skips the tests that need one.
	SharedChat string
	// Edits says that Finalize replaces cards. Otherwise every card has to get a follow-up.
	Edits bool
	// Updates says that pending cards are edited to show their votes.
	Updates bool
	// Replies says that a reply to a card reaches the inbox as one.
	Replies bool
	// GrantChoices is the worker's [channel.Worker.GrantChoices].
	GrantChoices bool
	// CommandPrefix is the worker's [channel.Worker.CommandPrefix]. The tests type commands with it, except in replies.
	CommandPrefix string
	// Skip gives, by test name, the reason why a test does not apply.
	Skip map[string]string
}

// Platform is a fake chat platform, seen from the side of the people who use it.
type Platform interface {
	// Worker returns a new command that runs the worker against this platform. The tests append approvald's
	// settings to its Env, and ask for English. They may run two at once, as an active worker and a standby.
	Worker() *exec.Cmd
	// Messages returns the bot's messages in a chat as they look now, oldest first.
	Messages(chat channel.Chat) []Message
	// Press presses a button with that data on a message, even if the message has no such button (any more).
	// Like Say, it waits until a worker listens if the platform would lose the event otherwise,
	// but it need not wait for the event to be handled.
	Press(senderID string, chat channel.Chat, on Message, data string)
	// Say sends the bot a text, as a reply to one of its messages if quoting is not nil.
	// In a shared chat it addresses the bot in whatever way the platform needs.
	Say(senderID string, chat channel.Chat, text string, quoting *Message)
	// Alerts returns the answers to presses that only that person saw. It is empty if the platform has no such thing.
	Alerts(senderID string) []string
	// Stall makes the bot's next message to a chat appear there, but withholds the platform's response to the
	// worker until release is called. release may be called more than once.
	Stall(chat channel.Chat) (release func())
}

// Message is one of the bot's messages.
type Message struct {
	// ID is the fake's own name for the message.
	ID string
	// Text is what a person reads, without markup, followed by the content of any attached file.
	Text string
	// Buttons holds the data of the buttons that call back, in order. Links are left out.
	Buttons []string
}

// Run runs every test of the contract as a subtest of t.
func Run(t *testing.T, subject Subject) {
	program, err := findApprovald(subject.Approvald)
	if err != nil {
		t.Fatal(err)
	}
	for name := range subject.Skip {
		if contract[name] == nil {
			t.Errorf("Skip names %q, which is no test of the contract", name)
		}
	}
	for name, test := range contract {
		t.Run(name, func(t *testing.T) {
			if reason, skipped := subject.Skip[name]; skipped {
				t.Skip(reason)
			}
			t.Parallel()
			test(newWorld(t, subject, program))
		})
	}
}

var contract = map[string]func(*world){
	"APressSettlesAndEveryCardShowsWhoWon":       aPressSettlesAndEveryCardShowsWhoWon,
	"ALatePressIsToldTheWinner":                  aLatePressIsToldTheWinner,
	"TheLongestIDWorks":                          theLongestIDWorks,
	"AStrangerIsToldTheirIDAndChangesNothing":    aStrangerIsToldTheirIDAndChangesNothing,
	"AForgedButtonChangesNothing":                aForgedButtonChangesNothing,
	"ARouteHidesRequestsFromOtherReviewers":      aRouteHidesRequestsFromOtherReviewers,
	"ANoteThatTheAgentCannotTakeIsSaidToBeLost":  aNoteThatTheAgentCannotTakeIsSaidToBeLost,
	"AWithdrawnCardSaysWhy":                      aWithdrawnCardSaysWhy,
	"ATypedCommandAnswersAndATypoDoesNot":        aTypedCommandAnswersAndATypoDoesNot,
	"AReplyDeniesWithANoteAfterARestart":         aReplyDeniesWithANoteAfterARestart,
	"AnInviteCodeEnrolsItsSender":                anInviteCodeEnrolsItsSender,
	"AllowIsOfferedOnlyWithTheWholeRequest":      allowIsOfferedOnlyWithTheWholeRequest,
	"HelpSpellsCommandsAsTheyAreTyped":           helpSpellsCommandsAsTheyAreTyped,
	"AnExpiredCardSaysSo":                        anExpiredCardSaysSo,
	"AnAnswerDuringSendingStillFinalizes":        anAnswerDuringSendingStillFinalizes,
	"AStalledChatHoldsUpNoOther":                 aStalledChatHoldsUpNoOther,
	"AWorkerKilledAfterSendingLosesNothing":      aWorkerKilledAfterSendingLosesNothing,
	"ACrashBetweenDecisionAndEditLosesNothing":   aCrashBetweenDecisionAndEditLosesNothing,
	"APressWhileApprovaldIsDownClaimsNoSuccess":  aPressWhileApprovaldIsDownClaimsNoSuccess,
	"AVoteIsNoAllowAndTheLastOneNamesBothVoters": aVoteIsNoAllowAndTheLastOneNamesBothVoters,
	"AStandbyTakesOver":                          aStandbyTakesOver,

	"AChoiceAnswersAndAStaleOrForgedOneDoesNot": aChoiceAnswersAndAStaleOrForgedOneDoesNot,
	"SeveralChoicesArePickedAndThenSent":        severalChoicesArePickedAndThenSent,
	"ATypedAnswerCountsOnlyIfItIsOnOffer":       aTypedAnswerCountsOnlyIfItIsOnOffer,
	"AReplyToAQuestionIsItsAnswer":              aReplyToAQuestionIsItsAnswer,
	"AQuestionIsAnsweredOnlyWithAllOfItShown":   aQuestionIsAnsweredOnlyWithAllOfItShown,
	"ANoticeHasNoButtons":                       aNoticeHasNoButtons,

	"EachChoiceGrantsWhatItsWordsSay":                   eachChoiceGrantsWhatItsWordsSay,
	"AForgedOrStaleChoiceGrantsNothing":                 aForgedOrStaleChoiceGrantsNothing,
	"ATypedChoiceNeedsItsWordsAndAllowAlwaysStaysExact": aTypedChoiceNeedsItsWordsAndAllowAlwaysStaysExact,
	"GrantsAreListedAndRevokedOnlyByTheirReviewers":     grantsAreListedAndRevokedOnlyByTheirReviewers,
	"AGroupIsShownNoGrants":                             aGroupIsShownNoGrants,
	"ACallThatTouchesTheGateIsReported":                 aCallThatTouchesTheGateIsReported,
}
