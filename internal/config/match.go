package config

import (
	"path"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/commandline"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// Match selects requests. Each list that is given needs one hit.
type Match struct {
	Kinds List `yaml:"kinds"`
	// Agents, Tools and Domains are patterns, in which * stands for any text.
	Agents  List `yaml:"agents"`
	Tools   List `yaml:"tools"`
	Domains List `yaml:"domains"`
	Risks   List `yaml:"risks"`
	// Commands are prefixes of whole arguments.
	Commands List `yaml:"commands"`
	// Under holds absolute directories.
	Under List `yaml:"under"`

	// prefixes are Commands, split into arguments.
	prefixes [][]string
}

// Hit says whether a match fits a call.
type Hit uint8

// The answers, from the weakest.
const (
	Miss Hit = iota
	// Maybe is for a call in which the part that would tell cannot be seen.
	Maybe
	Sure
)

func hitIf(sure, maybe bool) Hit {
	switch {
	case sure:
		return Sure
	case maybe:
		return Maybe
	}
	return Miss
}

// Hits is the wide reading, for routes and for deny and ask rules: whether the match fits anything that the call may do.
func (m *Match) Hits(c *Call) Hit {
	if !m.admitsCaller(c) {
		return Miss
	}
	hit := Sure
	for _, test := range []struct {
		list List
		hits func(*Match, *Call) Hit
	}{
		{m.Tools, (*Match).hitsTool}, {m.Commands, (*Match).hitsCommand}, {m.Risks, (*Match).hitsRisk},
		{m.Under, (*Match).hitsDirectory}, {m.Domains, (*Match).hitsDomain},
	} {
		if len(test.list) > 0 && hit != Miss {
			hit = min(hit, test.hits(m, c))
		}
	}
	return hit
}

func (m *Match) admitsCaller(c *Call) bool {
	return (len(m.Kinds) == 0 || slices.Contains(m.Kinds, words.Of(c.Kind))) && (len(m.Agents) == 0 || m.Agents.fits(c.Agent))
}

func (m *Match) hitsTool(c *Call) Hit {
	name := c.Action.GetPlugin().GetToolName()
	return hitIf(name != "" && m.Tools.fits(name), c.Action == nil && c.Kind == pb.Kind_KIND_PLUGIN)
}

func (m *Match) hitsCommand(c *Call) Hit {
	if c.Action.GetExec() == nil {
		return hitIf(false, c.Kind == pb.Kind_KIND_EXEC)
	}
	found := c.Commands()
	if !slices.ContainsFunc(m.prefixes, found.MayMatch) {
		return Miss
	}
	return hitIf(slices.ContainsFunc(m.prefixes, found.Match), true)
}

func (m *Match) hitsRisk(c *Call) Hit {
	return hitIf(slices.ContainsFunc(c.Risks, m.listsRisk), c.Action.GetExec() != nil && c.Commands().Blind)
}

func (m *Match) listsRisk(risk pb.Risk) bool { return slices.Contains(m.Risks, words.Of(risk)) }

func (m *Match) hitsDirectory(c *Call) Hit {
	if c.Kind == pb.Kind_KIND_QUESTION {
		return hitIf(m.holds(path.Clean(c.Action.GetWorkspace().GetRoot())), c.Action == nil || c.Recalled)
	}
	if c.Action == nil || c.Kind == pb.Kind_KIND_SYSTEM_AGENT {
		return hitIf(false, c.Kind != pb.Kind_KIND_SYSTEM_AGENT)
	}
	if m.holds(path.Clean(commandline.PlaceOf(c.Action).Dir)) {
		return Sure
	}
	// A command names its files, but only the requester knew those of a tool.
	unseen := c.Recalled && c.Kind == pb.Kind_KIND_PLUGIN
	for _, part := range c.Parts() {
		if m.holds(part.Dir) || slices.ContainsFunc(part.Reads, m.holds) || slices.ContainsFunc(part.Writes, m.holds) {
			return Sure
		}
		unseen = unseen || m.mayReach(c, part) || c.Kind == pb.Kind_KIND_EXEC && (part.Dir == "" || part.Obstacle == commandline.Unclear)
	}
	return hitIf(slices.ContainsFunc(c.arguments().files, m.holds), unseen)
}

func (m *Match) holds(file string) bool {
	return slices.ContainsFunc(m.Under, func(dir string) bool { return commandline.Within(dir, file) })
}

func (m *Match) hitsDomain(c *Call) Hit {
	if c.Action == nil {
		return Maybe
	}
	hosts := c.namedHosts()
	if slices.ContainsFunc(hosts, func(host string) bool { return host != "" && m.Domains.fits(host) }) {
		return Sure
	}
	// Many programs take a host without a scheme, which cannot be told from other text.
	mentioned := c.Kind == pb.Kind_KIND_EXEC && (c.Commands().Blind || slices.ContainsFunc(m.Domains, c.mentions))
	mentioned = mentioned || slices.ContainsFunc(c.arguments().hosts, m.Domains.fits)
	return hitIf(false, mentioned || slices.Contains(hosts, ""))
}

func (c *Call) mentions(domain string) bool {
	has := func(text string) bool { return fitsPattern("*"+domain+"*", strings.ToLower(text)) }
	return has(commandline.TextOf(c.Action.GetExec())) ||
		slices.ContainsFunc(c.Parts(), func(part commandline.Part) bool { return slices.ContainsFunc(part.Args, has) })
}

// Covers is the narrow reading, for allow rules: whether the match fits all that one of the call's Parts does.
func (m *Match) Covers(c *Call, part *commandline.Part) bool {
	unlisted := func(risk pb.Risk) bool { return !m.listsRisk(risk) }
	outside := func(file string) bool { return !m.holds(file) }
	switch {
	case part.Obstacle != "" && len(m.Commands) == 0, !m.admitsCaller(c):
		return false
	case len(m.Commands) > 0 && !slices.ContainsFunc(m.prefixes, func(prefix []string) bool { return part.CoveredBy(prefix) || part.CoveredAs(c.Argv(), prefix) }):
		return false
	case len(m.Tools) > 0 && m.hitsTool(c) != Sure:
		return false
	case slices.ContainsFunc(part.Risks, unlisted), len(m.Risks) > 0 && len(part.Risks) == 0:
		return false
	case len(m.Domains) > 0 && !m.coversFetch(c):
		return false
	case len(m.Under) == 0:
		return true
	case c.Kind == pb.Kind_KIND_PLUGIN && len(part.Reads)+len(part.Writes) > 0:
		return !slices.ContainsFunc(part.Reads, outside) && !slices.ContainsFunc(part.Writes, outside)
	}
	// Where the requester names no files, as for an MCP tool, the arguments still may.
	return m.holds(part.Dir) && !slices.ContainsFunc(part.Writes, outside) && !slices.ContainsFunc(c.arguments().files, outside)
}

// coversFetch needs a plugin's tool to be named, since such a tool may do anything with its address.
func (m *Match) coversFetch(c *Call) bool {
	address, plugin := c.Fetches(), c.Action.GetPlugin()
	return address != nil && plugin != nil && m.Domains.fits(hostOf(address)) && (plugin.GetPluginId() == "" || len(m.Tools) > 0)
}

// fits reports whether one of the list's patterns, which are in lower case, stands for text in any case.
func (l List) fits(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(l, func(pattern string) bool { return fitsPattern(pattern, text) })
}

// fitsPattern is not path.Match, whose * stops at a slash that a requester could put into a name.
func fitsPattern(pattern, text string) bool {
	head, pattern, wild := strings.Cut(pattern, "*")
	text, found := strings.CutPrefix(text, head)
	if !wild || !found {
		return found && text == ""
	}
	for {
		head, pattern, wild = strings.Cut(pattern, "*")
		if !wild {
			return strings.HasSuffix(text, head)
		}
		if _, text, found = strings.Cut(text, head); !found {
			return false
		}
	}
}
