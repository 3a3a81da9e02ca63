package gatewaytest

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Invocation is a command that a Node was sent.
type Invocation struct {
	ID, Command string
	Params      Value
	// Event is the whole payload of node.invoke.request.
	Event Value
}

// Answer is what a Node says to an Invocation: Success, Failure, or nil for nothing.
type Answer = Params

// Success answers with a payload.
func Success(payload any) Answer {
	text, err := json.Marshal(payload)
	if err != nil {
		panic(err)
	}
	return Answer{"ok": true, "payloadJSON": string(text)}
}

// Failure answers with an error code.
func Failure(code string) Answer {
	return Answer{"ok": false, "error": Params{"code": code, "message": "scripted failure"}}
}

// Plan returns what a node host makes of argv in system.run.prepare.
func Plan(argv ...string) Params {
	return Params{
		"argv": argv, "commandText": strings.Join(argv, " "), "cwd": nil, "agentId": nil, "sessionKey": nil,
		"policySnapshot": Params{"security": "allowlist", "ask": "always", "askFallback": "deny", "autoAllowSkills": false, "allowlistRules": []any{}},
	}
}

// Echo is the Script of a node host that executes nothing: it plans any command, and a run prints its arguments.
// Other commands get their parameters back.
func Echo(in Invocation) Answer {
	argv := in.Params.Each("command", "")
	switch in.Command {
	case "system.run.prepare":
		plan := Plan(argv...)
		for _, name := range []string{"cwd", "agentId", "sessionKey"} {
			plan[name] = in.Params.Get(name)
		}
		return Success(Params{"plan": plan})
	case "system.run":
		return Success(Params{"exitCode": 0, "success": true, "timedOut": false, "stdout": strings.Join(argv, " ") + "\n", "stderr": "", "error": nil})
	}
	return Success(in.Params)
}

// Node is a scripted node, which remembers what it was sent over all its connections.
type Node struct {
	*Device
	// Name, Commands and Client shape the next connection. Client defaults to a node host on Linux.
	Name     string
	Commands []string
	Client   map[string]string
	// Script answers each Invocation, on a goroutine of its own.
	Script func(Invocation) Answer

	mu          sync.Mutex
	invocations []Invocation
	events      []Event
}

// NewNode returns a node that follows Echo, and offers the commands of a shell unless it is given others.
func NewNode(name string, commands ...string) *Node {
	if len(commands) == 0 {
		commands = []string{"system.run", "system.run.prepare", "system.which"}
	}
	return &Node{Device: NewDevice(), Name: name, Commands: commands, Script: Echo}
}

// Options returns a handshake for the node, still without Auth.
func (n *Node) Options() Options {
	client := map[string]string{"id": "node-host", "mode": "node", "platform": "linux", "deviceFamily": "Linux", "displayName": n.Name}
	maps.Copy(client, n.Client)
	return Options{Device: n.Device, Role: "node", Caps: []string{"system"}, Client: client, Extra: Params{"commands": n.Commands}, OnEvent: n.receive}
}

func (n *Node) receive(conn *Conn, event Event) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if event.Name != "node.invoke.request" {
		n.events = append(n.events, event)
		return
	}
	in := Invocation{ID: event.Payload.Str("id"), Command: event.Payload.Str("command"), Event: event.Payload}
	_ = in.Params.UnmarshalJSON([]byte(event.Payload.Str("paramsJSON"))) // Without parameters it stays null.
	n.invocations = append(n.invocations, in)
	go func() {
		if answer := n.Script(in); answer != nil {
			// The caller's side shows whether it arrived.
			_, _ = conn.Call(context.Background(), "node.invoke.result", n.Result(in, answer))
		}
	}()
}

// Result returns the parameters of node.invoke.result.
func (n *Node) Result(in Invocation, answer Answer) Params {
	result := Params{"id": in.ID, "nodeId": n.ID}
	maps.Copy(result, answer)
	return result
}

// Invocations returns the invocations of one command so far, or of every command for "".
func (n *Node) Invocations(command string) []Invocation {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(n.invocations), func(in Invocation) bool { return command != "" && in.Command != command })
}

// Heard returns the payloads of the other events of this name so far.
func (n *Node) Heard(name string) (payloads []Value) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, event := range n.events {
		if event.Name == name {
			payloads = append(payloads, event.Payload)
		}
	}
	return payloads
}
