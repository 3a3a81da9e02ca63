package config

import (
	"fmt"
	"maps"
	"slices"
)

// Outline is what must be remembered of a configuration to judge the next one. It holds no secret.
type Outline struct {
	HasRoutes      bool     `json:"has_routes"`
	HasStrictRules bool     `json:"has_strict_rules"`
	DeniesCommands bool     `json:"denies_commands"`
	Channels       []string `json:"channels"`
}

// Outline returns the configuration's outline.
func (c *Config) Outline() Outline {
	return Outline{
		HasRoutes: len(c.Routes) > 0, HasStrictRules: slices.ContainsFunc(c.Rules, Rule.isStrict), DeniesCommands: len(c.Nodes.Deny) > 0,
		Channels: slices.Sorted(maps.Keys(c.Channels)),
	}
}

// Follows refuses a configuration, read from path, that silently lacks a restriction of the one before it.
// A file that has vanished or is half written must not lift one, so its end has to be spelled out.
func (c *Config) Follows(path string, was Outline) error {
	const lost = "%s is missing or incomplete: it no longer has %s; restore it or, to have none, write `%s`"
	switch {
	case was.HasRoutes && c.Routes == nil:
		return fmt.Errorf(lost, path, "routes", "routes: []")
	case was.HasStrictRules && c.Rules == nil:
		return fmt.Errorf(lost, path, "deny or ask rules", "rules: []")
	case was.DeniesCommands && c.Nodes.Deny == nil:
		return fmt.Errorf(lost, path, "denied node commands", "nodes: {deny: []}")
	}
	return nil
}

// LoadAfter is Load for a file that must follow another.
func LoadAfter(path string, was Outline) (*Config, error) {
	next, err := Load(path)
	if err != nil {
		return nil, err
	}
	return next, next.Follows(path, was)
}

// Reload is LoadAfter for a program that still has the earlier configuration.
func Reload(path string, was *Config) (*Config, error) { return LoadAfter(path, was.Outline()) }
