package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Warning is something in a sound file that is probably a slip.
type Warning struct {
	// Route counts from 1. It is 0 for the other parts of the file.
	Route             int
	Message, NextStep string
	// Blocking means that nothing on the route can be allowed until it is mended.
	Blocking bool
}

// Known is what exists outside the file.
type Known struct {
	// Agents have a token or have asked before, Reviewers are enrolled or have a token, and Devices are paired.
	Agents, Reviewers, Devices []string
}

// Warnings returns the names in the file that stand for nothing, and the routes that can never match.
func (c *Config) Warnings(known Known) (warnings []Warning) {
	warn := func(route int, nextStep, format string, args ...any) {
		warnings = append(warnings, Warning{Route: route, Message: fmt.Sprintf(format, args...), NextStep: nextStep})
	}
	enrolled := map[string]bool{}
	for _, name := range known.Reviewers {
		enrolled[name] = true
	}
	for i, route := range c.Routes {
		number := i + 1
		shadow := slices.IndexFunc(c.Routes[:i], func(earlier Route) bool { return earlier.Match.covers(route.Match) })
		if shadow >= 0 {
			warn(number, fmt.Sprintf("Move it above route %d.", shadow+1), "Route %d is never used, since an earlier one matches everything that it does.", number)
			continue
		}
		for _, agent := range route.Match.Agents {
			if !known.hasAgent(agent) {
				warn(number, fmt.Sprintf("Check the spelling, or run `approvalctl token create %s`.", agent), "Route %d is for the agent %s, which no token has.", number, agent)
			}
		}
		reviewers, _ := route.Eventually()
		for _, name := range c.People(reviewers) {
			if route.IsIndependent() && c.GroupsAreOpen() && !c.hasAddressToSignIn(name) {
				warn(number, fmt.Sprintf("Add `%s: {email: ADDRESS}` under reviewers.", name),
					"Route %d counts people, and %s has no address, so by signing in they could become a second person.", number, name)
			}
			if !enrolled[name] && !c.Reviewers[name].hasIdentity() && !c.hasAddressToSignIn(name) {
				warn(number, fmt.Sprintf("Check the spelling, or run `approvalctl invite %s`.", name), "Route %d names %s, who has no browser or chat account.", number, name)
			}
		}
	}
	for _, rule := range c.Rules {
		for _, agent := range rule.Match.Agents {
			if !known.hasAgent(agent) {
				warn(0, "Check the spelling against `approvalctl token list`.", "The rule %s is for the agent %s, which no token has.", rule.Name, agent)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Reviewers)) {
		for _, device := range c.Reviewers[name].Devices {
			if !slices.Contains(known.Devices, device) {
				warn(0, "Copy the whole id from `approvalctl devices --json`.", "The device %.70q of %s is not paired.", device, name)
			}
		}
	}
	for _, command := range c.Nodes.Allow {
		if !IsNodeCommand(command) {
			warn(0, "Check the spelling, unless a node of your own offers it.", "nodes.allow has %.70q, which is none of OpenClaw's commands.", command)
		}
	}
	return warnings
}

// hasAgent takes any pattern for known, since it may be meant for tokens to come.
func (k Known) hasAgent(agent string) bool {
	return strings.Contains(agent, "*") || slices.Contains(k.Agents, agent)
}

func (r Reviewer) hasIdentity() bool {
	return len(r.Devices)+len(slices.Concat(slices.Collect(maps.Values(r.Accounts))...)) > 0
}

// covers reports whether m matches every request that other does.
func (m Match) covers(other Match) bool {
	return m.Kinds.covers(other.Kinds) && m.Agents.covers(other.Agents) && m.Risks.covers(other.Risks) && m.Commands.covers(other.Commands) &&
		m.Under.covers(other.Under) && m.Tools.covers(other.Tools) && m.Domains.covers(other.Domains)
}

func (l List) covers(other List) bool {
	return len(l) == 0 || len(other) > 0 && !slices.ContainsFunc(other, func(value string) bool { return !slices.Contains(l, value) && !l.fits(value) })
}
