package gateway

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/approvald/approvald/services/edge/internal/wire"
)

const (
	payloadEvent   = "systemEvent"
	payloadTurn    = "agentTurn"
	payloadCommand = "command"

	targetMain     = "main"
	targetIsolated = "isolated"
	wakeNow        = "now"
	wakeLater      = "next-heartbeat"
)

// cronSpec is a job's definition in the protocol's terms: the parameters of cron.add, and the start of a CronJob.
type cronSpec struct {
	Name           string        `json:"name,omitzero"`
	Description    string        `json:"description,omitzero"`
	DeclarationKey wire.Text     `json:"declarationKey,omitzero" rule:"max=200"`
	AgentID        string        `json:"agentId,omitzero"`
	SessionKey     string        `json:"sessionKey,omitzero"`
	Enabled        *bool         `json:"enabled,omitzero"`
	DeleteAfterRun *bool         `json:"deleteAfterRun,omitzero"`
	Schedule       *cronSchedule `json:"schedule" rule:"required"`
	Payload        *cronPayload  `json:"payload" rule:"required"`
	cronOptions
	// These two would have the gateway run code of its own. They are read only to be refused by name.
	Trigger jsontext.Value `json:"trigger,omitzero"`
	Pacing  jsontext.Value `json:"pacing,omitzero"`
}

// cronOptions mean something only to OpenClaw. approvald keeps them among a job's options.
type cronOptions struct {
	DisplayName wire.Text `json:"displayName,omitzero" rule:"max=200"`
	Owner       *struct {
		AgentID    wire.Text `json:"agentId,omitzero"`
		SessionKey wire.Text `json:"sessionKey,omitzero"`
		AccountID  wire.Text `json:"accountId,omitzero"`
	} `json:"owner,omitzero"`
	SessionTarget wire.Text     `json:"sessionTarget,omitzero"`
	WakeMode      wire.Text     `json:"wakeMode,omitzero" rule:"in=now|next-heartbeat"`
	Delivery      *cronDelivery `json:"delivery,omitzero"`
	// FailureAlert is false, or a failureAlert.
	FailureAlert jsontext.Value `json:"failureAlert,omitzero"`
}

type cronDestination struct {
	Mode      wire.Text `json:"mode,omitzero" rule:"in=announce|webhook"`
	Channel   wire.Text `json:"channel,omitzero"`
	To        wire.Text `json:"to,omitzero"`
	AccountID wire.Text `json:"accountId,omitzero"`
}

type cronDelivery struct {
	Mode       wire.Text        `json:"mode" rule:"required in=none|announce|webhook"`
	Channel    wire.Text        `json:"channel,omitzero"`
	To         wire.Text        `json:"to,omitzero"`
	AccountID  wire.Text        `json:"accountId,omitzero"`
	ThreadID   jsontext.Value   `json:"threadId,omitzero"`
	BestEffort *bool            `json:"bestEffort,omitzero"`
	Failure    *cronDestination `json:"failureDestination,omitzero"`
	Completion *struct {
		Mode wire.Text `json:"mode" rule:"required in=webhook"`
		To   wire.Text `json:"to" rule:"required"`
	} `json:"completionDestination,omitzero"`
}

type failureAlert struct {
	cronDestination
	After          wire.Positive `json:"after"`
	CooldownMs     uint64        `json:"cooldownMs"`
	IncludeSkipped bool          `json:"includeSkipped"`
}

type cronSchedule struct {
	Kind      wire.Text     `json:"kind" rule:"required in=at|every|cron"`
	At        wire.Text     `json:"at,omitzero"`
	EveryMs   wire.Positive `json:"everyMs,omitzero"`
	AnchorMs  *int64        `json:"anchorMs,omitzero"`
	Expr      wire.Text     `json:"expr,omitzero"`
	Zone      string        `json:"tz,omitzero"`
	StaggerMs *int64        `json:"staggerMs,omitzero"`
}

type cronPayload struct {
	payloadOptions
	Text    string            `json:"text,omitzero"`
	Message string            `json:"message,omitzero"`
	Argv    []wire.Text       `json:"argv,omitzero"`
	Cwd     string            `json:"cwd,omitzero"`
	Env     map[string]string `json:"env,omitzero"`
	Input   string            `json:"input,omitzero"`
}

// payloadOptions are kept like cronOptions.
type payloadOptions struct {
	Kind                       wire.Text     `json:"kind" rule:"required in=systemEvent|agentTurn|command"`
	TimeoutSeconds             *float64      `json:"timeoutSeconds,omitzero"`
	NoOutputTimeoutSeconds     *float64      `json:"noOutputTimeoutSeconds,omitzero"`
	OutputMaxBytes             wire.Positive `json:"outputMaxBytes,omitzero"`
	Model                      string        `json:"model,omitzero"`
	Fallbacks                  []string      `json:"fallbacks,omitzero"`
	Thinking                   string        `json:"thinking,omitzero"`
	AllowUnsafeExternalContent *bool         `json:"allowUnsafeExternalContent,omitzero"`
	LightContext               *bool         `json:"lightContext,omitzero"`
	ToolsAllow                 []string      `json:"toolsAllow,omitzero"`
	ToolsAllowIsDefault        *bool         `json:"toolsAllowIsDefault,omitzero"`
}

// fieldsOfKind lists what a schedule or a payload of each kind may have, beside its kind.
var fieldsOfKind = map[wire.Text]string{
	"at": "at", "every": "everyMs anchorMs", "cron": "expr tz staggerMs",
	payloadEvent:   "text toolsAllow toolsAllowIsDefault",
	payloadTurn:    "message model fallbacks thinking timeoutSeconds allowUnsafeExternalContent lightContext toolsAllow toolsAllowIsDefault",
	payloadCommand: "argv cwd env input timeoutSeconds noOutputTimeoutSeconds outputMaxBytes toolsAllow toolsAllowIsDefault",
}

// recode gives a value another type, by way of JSON.
func recode(from, to any) error {
	text, err := wire.Encode(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}

func checkKind(kind wire.Text, value any) error {
	var fields wire.Object
	err := recode(value, &fields)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if name != "kind" && !slices.Contains(strings.Fields(fieldsOfKind[kind]), name) {
			return fmt.Errorf("%s does not go with the kind %s", name, kind)
		}
	}
	return err
}

// check makes the checks that no rule tag can.
func (s *cronSpec) check() error {
	negative := func(seconds *float64) bool { return seconds != nil && *seconds < 0 }
	target := string(s.SessionTarget)
	switch d := s.Delivery; {
	case !isAbsent(s.Trigger) || !isAbsent(s.Pacing):
		return errors.New("trigger and pacing are not supported, since approvald runs no script and no model")
	case !slices.Contains([]string{targetMain, targetIsolated, "current"}, target) && !strings.HasPrefix(target, "session:"):
		return errors.New("sessionTarget must be main, isolated, current or session:KEY")
	case (s.Payload.Kind == payloadEvent) != (target == targetMain):
		return errors.New("sessionTarget must be main for a systemEvent, and only for that")
	case negative(s.Payload.TimeoutSeconds) || negative(s.Payload.NoOutputTimeoutSeconds):
		return errors.New("a timeout must not be negative")
	case d != nil && (d.Mode == "webhook" && d.To == "" || d.Mode != "announce" && d.Completion != nil):
		return errors.New("delivery needs `to` for a webhook, and the mode announce for a completionDestination")
	case d != nil && d.ThreadID != nil && d.ThreadID.Kind() != '"' && d.ThreadID.Kind() != '0':
		return errors.New("delivery.threadId must be a string or a number")
	case s.FailureAlert != nil && s.FailureAlert.Kind() != 'f' && (s.FailureAlert.Kind() != '{' || wire.DecodeParams(s.FailureAlert, &failureAlert{}) != nil):
		return errors.New("failureAlert must be false, or an object of its known fields")
	}
	return errors.Join(checkKind(s.Schedule.Kind, s.Schedule), checkKind(s.Payload.Kind, s.Payload))
}
