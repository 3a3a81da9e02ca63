package qq

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// Error is a failure that QQ reported.
type Error struct {
	Status int `json:"-"`
	// QQ sets either code or both, and they may differ.
	Code      int    `json:"err_code"`
	OlderCode int    `json:"code"`
	Message   string `json:"message"`
	Trace     string `json:"trace_id"`

	// aboutToken is set if the token endpoint failed, so that the call itself was never made.
	aboutToken bool
}

func (e *Error) Error() string {
	text := fmt.Sprintf("QQ answered HTTP %d, code %d, %.200q, trace %q", e.Status, e.code(), e.Message, e.Trace)
	if advice, found := lookUp(remedies, e); found {
		return advice + " (" + text + ")"
	}
	return text
}

func (e *Error) code() int { return cmp.Or(e.Code, e.OlderCode) }

func lookUp[T any](table map[int]T, e *Error) (T, bool) {
	if value, found := table[e.Code]; found {
		return value, true
	}
	value, found := table[e.OlderCode]
	return value, found
}

// Problem sorts errors by what can be done about them.
type Problem int

// The problems that a send can meet.
const (
	NoProblem Problem = iota
	// Transient may pass by itself. The message may or may not have been sent.
	Transient
	BadToken
	// AddressRefused means that the bot's IP allow-list lacks this machine. QQ issues tokens all the same.
	AddressRefused
	// CheckFailed means that QQ could not check the bot's token or rights. It may be tried again only once.
	CheckFailed
	// Accepted means that QQ has taken the message but gives no id for it, as when it is held for review.
	Accepted
	// ReplyRefused means that the message or event can no longer be replied to.
	ReplyRefused
	// Duplicate means that this very reply has been sent already.
	Duplicate
	RateLimited
	// ProactiveRefused means that the chat takes only replies.
	ProactiveRefused
	// Unreachable means that the chat takes nothing from this bot.
	Unreachable
	LinkRefused
	MarkdownForbidden
	MarkdownInvalid
	KeyboardForbidden
	KeyboardInvalid
	TooLong
	// ContentRefused means that moderation stopped the message.
	ContentRefused
	// Rejected is any other refusal of the request as it stands.
	Rejected
)

var problems = map[int]Problem{
	11298: AddressRefused, 40023002: AddressRefused,
	11242: CheckFailed, 11252: CheckFailed,
	11243: BadToken, 11244: BadToken, 40011027: BadToken,
	304103: ReplyRefused, 40034005: ReplyRefused, 40034128: ReplyRefused, 40034024: ReplyRefused,
	40034025: ReplyRefused, 40034026: ReplyRefused, 40034027: ReplyRefused,
	40054005: Duplicate,
	40034100: RateLimited, 22009: RateLimited, 100001: RateLimited, 1100100: RateLimited, 100017: RateLimited, 40023001: RateLimited,
	40034105: ProactiveRefused, 40034102: ProactiveRefused, 40054013: ProactiveRefused, 40034122: ProactiveRefused,
	40054004: Unreachable, 40034101: Unreachable, 40054003: Unreachable, 40054002: Unreachable,
	40054010: LinkRefused, 304003: LinkRefused,
	304036: MarkdownForbidden, 40034127: MarkdownForbidden, 50056: MarkdownForbidden,
	40034011: MarkdownInvalid, 40034124: MarkdownInvalid, 50055: MarkdownInvalid,
	304037: KeyboardForbidden,
	305007: KeyboardInvalid, 40034029: KeyboardInvalid,
	40054007: TooLong, 40054018: TooLong,
	40034006: ContentRefused, 22006: ContentRefused,
	50055001: Transient, 50055002: Transient, 40054006: Transient,
	// "The bot is offline" ends when the gateway has connected.
	40054016: Transient,
}

const allowListAdvice = "this machine's public address is not on the bot's IP allow-list; add it in the bot's console at q.qq.com"

var remedies = map[int]string{
	11298:    allowListAdvice,
	40023002: allowListAdvice,
	40034102: "the bot is not permitted proactive messages; see its console at q.qq.com",
	40034105: "the chat does not permit proactive messages; in a group, an admin turns them on in the bot's settings",
	40054013: "the user has turned off this bot's proactive messages; they turn them on in the bot's profile",
	40034122: "the user has been idle for too long; they should write to the bot",
	40054004: "the user has not added this bot as a friend",
	40034101: "the bot is not in this group",
	40054003: "the bot is not in this group",
	40054002: "the bot is muted in this group",
	40054016: "the bot is offline",
}

// ProblemOf classifies an error from this package by its codes, never by its words.
func ProblemOf(err error) Problem {
	if err == nil {
		return NoProblem
	}
	e, ok := errors.AsType[*Error](err)
	if !ok {
		return Transient
	}
	if problem, known := lookUp(problems, e); known {
		return problem
	}
	switch {
	case e.Status == http.StatusUnauthorized:
		return BadToken
	case e.Status == http.StatusTooManyRequests:
		return RateLimited
	case e.aboutToken, e.Status >= http.StatusInternalServerError:
		return Transient
	case e.Status == http.StatusCreated, e.Status == http.StatusAccepted:
		return Accepted
	case e.code() == 0 && e.Status != http.StatusBadRequest:
		return Transient // a proxy's answer, which says nothing about the message
	}
	return Rejected
}

// FatalError is a failure that only the operator can mend.
type FatalError struct {
	Cause  Cause
	Detail string
}

func (e *FatalError) Error() string { return e.Detail }

// OutageError means that several connections in a row have failed.
type OutageError struct {
	// Pause is how long to wait before running the gateway again.
	Pause time.Duration
	Last  error
}

func (e *OutageError) Error() string { return "no connection to the QQ gateway: " + e.Last.Error() }

// Cause says what the operator has to mend.
type Cause int

// The causes of a FatalError.
const (
	BadCredentials Cause = iota + 1
	MissingIntent
	// BotDisabled means delisted or banned.
	BotDisabled
	ProtocolMismatch
)

func isFatal(err error) bool {
	_, fatal := errors.AsType[*FatalError](err)
	return fatal
}
