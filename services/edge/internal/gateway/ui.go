package gateway

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/approvald/approvald/services/edge/internal/wire"
)

const uiEvent = "ui.command"

var uiMethods = map[string]method{
	"ui.command":    {role: roleOperator, scope: scopeWrite, handle: withParams(commandUI)},
	"commands.list": {role: roleOperator, scope: scopeRead, repeatable: true, handle: withParams(listCommands)},
}

type uiKind struct {
	Kind wire.Text `json:"kind" rule:"required in=split|close-pane|focus|navigate|sidebar|panel"`
}

type uiPane struct {
	uiKind
	SessionKey wire.Text `json:"sessionKey" rule:"required"`
}

// shape returns what a command of this kind must decode into.
func (k uiKind) shape() any {
	switch k.Kind {
	case "split":
		return &struct {
			uiPane
			Direction wire.Text `json:"direction" rule:"required in=right|down"`
		}{}
	case "sidebar":
		return &struct {
			uiKind
			Visible *bool `json:"visible" rule:"required"`
		}{}
	case "panel":
		return &struct {
			uiKind
			Panel             wire.Text `json:"panel" rule:"required in=terminal|browser"`
			Open              *bool     `json:"open" rule:"required"`
			Dock              wire.Text `json:"dock" rule:"in=bottom|right"`
			TerminalSessionID wire.Text `json:"terminalSessionId"`
		}{}
	}
	return &uiPane{}
}

func commandUI(c *call, p *struct {
	Command    jsontext.Value `json:"command" rule:"required"`
	SessionKey wire.Text      `json:"sessionKey,omitzero"`
	AgentID    wire.Text      `json:"agentId,omitzero"`
}) (any, error) {
	var kind uiKind
	err := wire.PeekParams(p.Command, &kind)
	if err == nil {
		err = wire.DecodeParams(p.Command, kind.shape())
	}
	if err != nil {
		return nil, c.invalidParams(fmt.Errorf("command: %w", err))
	}
	if c.params.GetClient().GetId() != "openclaw-control-ui" || !slices.Contains(c.params.GetCaps(), "ui-commands") {
		return nil, unavailable("only a Control UI with the cap ui-commands can send itself a command", false)
	}
	c.broadcast(uiEvent, p)
	return wire.Object{"ok": true}, nil
}

type chatArgument struct {
	Name        string        `json:"name"`
	Description string        `json:"description"`
	Type        string        `json:"type"`
	Required    bool          `json:"required,omitzero"`
	Choices     []wire.Object `json:"choices,omitempty"`
}

// chatCommands are those that every channel worker understands.
var chatCommands = []struct {
	name, description string
	arguments         []chatArgument
}{
	{"approve", "Answer a request.", []chatArgument{
		{Name: "id", Description: "The approval's id, or its start.", Type: "string", Required: true},
		{Name: "decision", Description: "The answer.", Type: "string", Required: true, Choices: []wire.Object{
			{"value": "allow-once", "label": "Allow once"}, {"value": "allow-always", "label": "Allow always"}, {"value": "deny", "label": "Deny"},
		}},
		{Name: "note", Description: "Words for the requester.", Type: "string"},
	}},
	{"pending", "Show what is waiting for you.", nil},
	{"invite", "Become a reviewer.", []chatArgument{{Name: "code", Description: "An invite code from an admin.", Type: "string", Required: true}}},
	{"id", "Show your id and the chat's.", nil},
	{"help", "Show the commands.", nil},
}

func listCommands(_ *call, p *struct {
	SessionKey  wire.Text `json:"sessionKey"`
	AgentID     wire.Text `json:"agentId"`
	Provider    wire.Text `json:"provider"`
	Scope       wire.Text `json:"scope" rule:"in=text|native|both"`
	IncludeArgs *bool     `json:"includeArgs"`
}) (any, error) {
	var commands []wire.Object
	for _, command := range chatCommands {
		entry := wire.Object{
			"name": command.name, "textAliases": []string{"/" + command.name}, "description": command.description,
			"source": "native", "scope": "both", "acceptsArgs": command.arguments != nil,
		}
		if command.arguments != nil && (p.IncludeArgs == nil || *p.IncludeArgs) {
			entry["args"] = command.arguments
		}
		commands = append(commands, entry)
	}
	return wire.Object{"commands": commands}, nil
}
