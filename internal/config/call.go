package config

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/commandline"
	"github.com/approvald/approvald/internal/programs"
	"github.com/approvald/approvald/internal/risk"
	"github.com/approvald/approvald/internal/shell"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// Call is a request as rules and routes see it. It parses its command when first asked, so it is for one goroutine.
type Call struct {
	Kind  pb.Kind
	Agent string
	Risks []pb.Risk
	// Action is nil if no more is known than the fields above.
	Action *pb.Action
	// Recalled marks an Action that was rebuilt from what reviewers saw, and so lacks what only its requester knew.
	Recalled bool

	parts    []commandline.Part
	commands *commandline.Commands
	argv     []string
	hosts    []string
	named    *toolArguments
}

// Parts returns what has to be covered: each simple command of a line, or else the whole call.
func (c *Call) Parts() []commandline.Part {
	if c.parts != nil {
		return c.parts
	}
	if exec := c.Action.GetExec(); exec != nil {
		c.parts = c.judgeLine(exec)
	} else {
		c.parts = []commandline.Part{c.judgeTool()}
	}
	return c.parts
}

func (c *Call) judgeLine(exec *pb.ExecAction) []commandline.Part {
	text := commandline.TextOf(exec)
	var parts []commandline.Part
	if c.Recalled && exec.GetNodeId() == "" {
		parts = commandline.Judge(text, commandline.PlaceOf(c.Action)).Parts
	} else {
		parts = commandline.JudgeAction(c.Action).Parts
	}
	if len(parts) == 1 {
		c.argv, _ = shell.SimpleCommand(text)
	}
	ordinary, hidden := c.IsOrdinary(), slices.Contains(c.Risks, pb.Risk_RISK_HIDDEN_CHARACTERS)
	for i := range parts {
		part := &parts[i]
		if !ordinary {
			part.Effect = commandline.Acts
		}
		if hidden || slices.ContainsFunc(part.Risks, risk.IsOpaque) {
			part.Effect, part.Obstacle, part.Suggested, part.MustSpell = commandline.Acts, commandline.Unclear, nil, 0
		}
	}
	return parts
}

func (c *Call) judgeTool() commandline.Part {
	at, workspace := commandline.PlaceOf(c.Action), c.Action.GetWorkspace()
	part := commandline.Part{Risks: c.Risks}
	if path.IsAbs(at.Dir) {
		part.Dir = path.Clean(at.Dir)
	}
	locate := func(files []string, outside commandline.Obstacle) (located []string) {
		for _, file := range files {
			switch at.Classify(file) {
			case commandline.InProject:
			case commandline.Outside:
				part.Obstacle = outside
			default:
				part.Obstacle = commandline.TouchesGuarded
			}
			if !path.IsAbs(file) {
				file = path.Join(part.Dir, file)
			}
			located = append(located, path.Clean(file))
		}
		return located
	}
	part.Reads = locate(workspace.GetReads(), commandline.LeavesProject)
	part.Writes = locate(workspace.GetWrites(), commandline.WritesOutside)
	return part
}

// IsOrdinary is false for a command with variables or extra rights that change what its words mean.
// Only a grant, which holds those fixed, can cover it.
func (c *Call) IsOrdinary() bool {
	exec := c.Action.GetExec()
	for name, value := range exec.GetEnv() {
		if !programs.IsHarmlessVariable(name + "=" + value) {
			return false
		}
	}
	return slices.Contains([]string{"", "sandbox", "gateway", "node"}, exec.GetHost())
}

// Argv returns the arguments, as they are written, of a line that is one simple command. It is nil for any other.
func (c *Call) Argv() []string {
	c.Parts()
	return c.argv
}

// Commands returns all that a command may run, by its text or by its arguments.
func (c *Call) Commands() *commandline.Commands {
	if c.commands == nil {
		exec := c.Action.GetExec()
		text := commandline.TextOf(exec)
		if len(exec.GetArgv()) > 0 && !shell.Describes(text, exec.GetArgv()) {
			text = shell.Join(exec.GetArgv()) + "\n" + text
		}
		c.commands = new(commandline.Find(text))
	}
	return c.commands
}

// Fetches returns the address that the requester says a tool fetches, or nil if it has none that is plain.
func (c *Call) Fetches() *url.URL {
	stated := c.Action.GetWorkspace().GetUrl()
	if given := c.arguments().url; given != "" && given != stated {
		return nil
	}
	return plainURL(stated)
}

var hostForm = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

// plainURL refuses an address whose host another parser could read differently.
func plainURL(text string) *url.URL {
	address, err := url.Parse(text)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.User != nil || strings.Contains(text, `\`) ||
		!hostForm.MatchString(hostOf(address)) {
		return nil
	}
	return address
}

func hostOf(address *url.URL) string {
	return strings.TrimSuffix(strings.ToLower(address.Hostname()), ".")
}

// namedHosts returns the host of each address that is a tool's "url", or a whole argument of a command.
// An empty one stands for an address that cannot be read.
func (c *Call) namedHosts() []string {
	if c.hosts != nil {
		return c.hosts
	}
	addresses := []string{c.Action.GetWorkspace().GetUrl(), c.arguments().url}
	for _, part := range c.Parts() {
		addresses = append(addresses, slices.DeleteFunc(slices.Clone(part.Args), func(arg string) bool {
			return !strings.Contains(arg, "://") || strings.ContainsAny(arg, " \n")
		})...)
	}
	c.hosts = []string{}
	for _, text := range addresses {
		switch address, err := url.Parse(strings.TrimSpace(text)); {
		case text == "":
		case err == nil && hostForm.MatchString(hostOf(address)) && !strings.Contains(text, `\`):
			c.hosts = append(c.hosts, hostOf(address))
		default:
			c.hosts = append(c.hosts, "")
		}
	}
	return c.hosts
}

// IsWhole is false for a call that was recalled from a record or a grant, which keep only some of it.
func (c *Call) IsWhole() bool { return c.Action != nil && !c.Recalled }
