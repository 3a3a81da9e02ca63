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
}

func (e *Error) Error() string {
	text := fmt.Sprintf("QQ answered HTTP %d, code %d, %.200q, trace %q", e.Status, e.code(), e.Message, e.Trace)
	if advice, found := lookUp(unreachable, e); found {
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
	11243: BadToken, 11244: BadToken, 40011027: BadToken,
	304103: ReplyRefused, 40034005: ReplyRefused, 40034128: ReplyRefused, 40034024: ReplyRefused,
	40034025: ReplyRefused, 40034026: ReplyRefused, 40034027: ReplyRefused,
	40054005: Duplicate,
	40034100: RateLimited, 22009: RateLimited, 100001: RateLimited,
	40034105: ProactiveRefused, 40054013: ProactiveRefused, 40034122: ProactiveRefused,
	40054004: Unreachable, 40034101: Unreachable, 40054003: Unreachable, 40054002: Unreachable,
	40054010: LinkRefused, 304003: LinkRefused,
	304036: MarkdownForbidden, 40034127: MarkdownForbidden, 50056: MarkdownForbidden,
	40034011: MarkdownInvalid, 40034124: MarkdownInvalid,
	304037: KeyboardForbidden,
	305007: KeyboardInvalid, 40034029: KeyboardInvalid,
	40054007: TooLong, 40054018: TooLong,
	40034006: ContentRefused, 22006: ContentRefused,
	50055001: Transient, 50055002: Transient, 40054006: Transient,
	// "The bot is offline" ends when the gateway has connected.
	40054016: Transient,
}

var unreachable = map[int]string{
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
	case e.Status >= http.StatusInternalServerError:
		return Transient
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
