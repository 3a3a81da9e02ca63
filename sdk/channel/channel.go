// Package channel runs a worker that brings approvals to a chat platform.
//
// A worker implements [Channel] and calls [Main]. The package does the rest: settings, the connection to
// approvald, leases and standby, retries, logs, health and metrics. approvald words the cards, and understands
// the commands.
// Package channeltest holds the tests that every channel should pass.
package channel

import (
	"context"
	"encoding/json"
	"time"
)

// Channel is one bot account on one platform.
//
// Post and Finalize are called for several chats at once, but for each chat one at a time and in order.
// Each call has 30 seconds. A call that fails is repeated with back-off, so it needs no retry loop of its own;
// [Permanent], [RetryAfter] and [Misconfigured] mark the errors that call for something else.
type Channel interface {
	// Post sends a message: a card with buttons, an outcome, a reminder, or the reply to a command.
	Post(ctx context.Context, message Outgoing) (Receipt, error)
	// Finalize makes a sent card show its outcome, and takes its buttons away. The card given is the whole
	// new content. It may be called again for a card that already shows it, which is a success.
	Finalize(ctx context.Context, chat Chat, sent Receipt, card Card) (Finalization, error)
	// Listen hands what people do to the inbox until ctx ends. It runs only while this worker is the
	// account's active one. If it returns early it is called again, with back-off.
	Listen(ctx context.Context, inbox Inbox) error
}

// Updater is an optional part of a [Channel]. With it, cards show each vote as it comes.
type Updater interface {
	// Update makes a sent card show the card given, which is still pending and keeps its buttons. It is called as
	// Finalize is. If the new card does not fit where the old one was whole, leave the old one.
	Update(ctx context.Context, chat Chat, sent Receipt, card Card) error
}

// ConnectionReporter is an optional part of a [Channel]. Without it, a worker whose Listen has failed counts as
// healthy again once the next call has lasted five seconds, even if that call is only waiting for a timeout.
type ConnectionReporter interface {
	// Connected reports whether the Listen that is running has got through to the platform.
	Connected() bool
}

// Chat is a conversation.
type Chat struct {
	// ID is, for a private chat, the person's sender id. For a shared chat it is the id as operators write it
	// in the configuration file, in a form that the channel chooses and that /id shows.
	ID string
	// Shared is true for a group.
	Shared bool
}

// Outgoing is a message to send.
type Outgoing struct {
	// Key is the same on every attempt to send this message, for platforms that drop repeats.
	Key  string
	Chat Chat
	// Card is the content. A request has buttons, and so do the choice of a grant and the list of grants.
	Card Card
	// Follows is the card that an outcome or a reminder belongs to, or else zero.
	// Quoting it is optional, and the message must be sent even if that card is gone.
	Follows Receipt
	// Answers is the Event of the [Message] or [Press] that this replies to, or else nil.
	Answers any
}

// Receipt says where a sent message is. approvald stores it, so a worker needs no state of its own.
type Receipt struct {
	// Locator is whatever Finalize needs to find the message: JSON of at most 2,048 bytes, or empty.
	Locator json.RawMessage
	// MessageKey names the message among all of this account's, in at most 256 bytes. It must equal the key
	// that a press on the message, or a reply to it, is reported with. Empty if the platform reports neither.
	MessageKey string
	// Partial is [Card.IsPartial] of the card as it was sent. It keeps a typed Allow from getting round the missing button.
	Partial bool
}

// Finalization is what [Channel.Finalize] did.
type Finalization int

const (
	// Replaced means that the card shows the outcome and has no buttons. Nothing more is sent.
	Replaced Finalization = iota + 1
	// Retired means that the buttons are gone, or the card is. The outcome follows through Post.
	Retired
	// Unsupported means that the platform cannot change a message. The outcome follows through Post.
	Unsupported
)

// Inbox takes what people do in a chat. Its methods are safe for concurrent use. They return once approvald
// has dealt with the event, which takes some milliseconds, or up to 10 seconds if approvald is in trouble.
// They never wait for Post: replies are queued. Passing an event twice cannot answer twice.
type Inbox interface {
	// Press handles a button press. Show the answer to the person who pressed.
	Press(ctx context.Context, press Press) Answer
	// Message handles a text message: a command, an invite code, or a reply to a card.
	Message(ctx context.Context, message Message)
}

// Press is a press on a button. It is untrusted input, and all of it is checked.
type Press struct {
	Chat Chat
	// SenderID is the platform's stable id for the person, never a name that they can change.
	SenderID string
	// Data is the [Button.Data] that came back.
	Data string
	// Card is the message that was pressed, as Post would have reported it, or zero if the platform does not say.
	// It lets a card be finalized even if a worker died between sending and reporting it.
	Card Receipt
	// Note is what the person typed into a form that the button opened. It becomes the note of the button's decision.
	Note string
	// Answer is like Note, but answers the question whose Deny button Data is from. Nothing is denied then.
	Answer string
	// AnswerInChat also posts the answer to the chat, for platforms that cannot show it to the person who pressed.
	// Nothing is posted for a press that settles the approval, since the outcome follows anyway.
	AnswerInChat bool
	// Event comes back as [Outgoing.Answers].
	Event any
}

// Message is a text message to the bot.
type Message struct {
	Chat Chat
	// SenderID is as in [Press].
	SenderID string
	// Text is what was written, less any mention of this bot: "/id", not "/id@a_bot".
	// A command may begin with a slash or with [Worker.CommandPrefix].
	Text string
	// Time is when it was written, by the platform's account. Without it, /deny and a typed choice need an id or a quoted card.
	Time time.Time
	// RepliesTo is the [Receipt.MessageKey] of the bot's message that this one quotes, if any.
	// A reply to a card denies its approval, with the text as the note, unless the text agrees.
	// If the card is a question that has choices or takes text, the reply is its answer.
	RepliesTo string
	// RepliesToData is the [Button.Data] of any decision button on the quoted message, if the platform gives it.
	// It traces a reply to a card whose receipt was never reported.
	RepliesToData string
	// Event comes back as [Outgoing.Answers].
	Event any
}

// Answer is the truth about a press.
type Answer struct {
	Result Result
	// Text is for the person: plain text of at most 200 characters, in the worker's language.
	Text string
}

// Result is what a press came to.
type Result int

const (
	// Unconfirmed means that approvald could not be reached or did not confirm the answer.
	Unconfirmed Result = iota
	// Recorded means that this press settled the approval, or counted as a vote for one that is still pending.
	Recorded
	// AlreadySettled means that the approval had an outcome before, which Text gives.
	AlreadySettled
	// Forbidden means that the person is not a reviewer. Text gives the id that an admin would have to add.
	Forbidden
	// Invalid means that the button is forged, foreign or too old, or that its approval is not this person's to see.
	Invalid
	// Handled means that a command button was run or the choice of a grant was asked for, and the reply goes to the chat;
	// or that one of several choices was picked, which Text confirms.
	Handled
)

// String returns the result's name in logs and metrics.
func (r Result) String() string {
	return [...]string{"unconfirmed", "recorded", "already-settled", "forbidden", "invalid", "handled"}[r]
}
