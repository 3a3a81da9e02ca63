package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// GroupOf returns the name in an "@group" entry of a list of reviewers, and false for a person.
func GroupOf(entry string) (string, bool) { return strings.CutPrefix(entry, "@") }

// GroupsAreOpen reports whether groups can have members that the file does not list.
func (c *Config) GroupsAreOpen() bool { return c.OIDC != nil && c.OIDC.GroupsClaim != "" }

// People returns everybody whom a list of reviewers names, themselves or through a group of the file, sorted.
func (c *Config) People(reviewers List) (people []string) {
	for _, entry := range reviewers {
		if group, isGroup := GroupOf(entry); isGroup {
			people = append(people, c.Groups[group]...)
		} else {
			people = append(people, entry)
		}
	}
	slices.Sort(people)
	return slices.Compact(people)
}

func (c *checker) groups() {
	if c.config.Groups == nil {
		return
	}
	normalized := map[string]List{}
	for _, written := range slices.Sorted(maps.Keys(c.config.Groups)) {
		name, err := GroupName(strings.TrimPrefix(written, "@"))
		if _, taken := normalized[name]; taken && err == nil {
			err = fmt.Errorf("the group %s is listed twice", name)
		}
		c.report(err, "groups", written)
		members := List{}
		for i, entry := range c.config.Groups[written] {
			member, err := ReviewerName(entry)
			if _, isGroup := GroupOf(entry); isGroup {
				err = fmt.Errorf("a group cannot hold another; list the people of %.70s, or name both groups in the route", entry)
			}
			c.report(err, "groups", written, i)
			members = append(members, member)
		}
		slices.Sort(members)
		normalized[name] = slices.Compact(members)
	}
	c.config.Groups = normalized
}

// knownGroup returns a group's name in the form in which it is compared.
func (c *checker) knownGroup(written string) (string, error) {
	name, err := GroupName(written)
	if _, known := c.config.Groups[name]; !known && err == nil {
		err = fmt.Errorf("there is no group %q; add it under groups, with [] if all its members come from OIDC", name)
	}
	return name, err
}

// audience normalizes the reviewers and checks the channels of the route or escalation step at a path.
func (c *checker) audience(reviewers, channels List, path ...any) {
	for i, written := range reviewers {
		name, err := ReviewerName(written)
		if group, isGroup := GroupOf(written); isGroup {
			name, err = c.knownGroup(group)
			name = "@" + name
		}
		c.report(err, slices.Concat(path, []any{"reviewers", i})...)
		reviewers[i] = name
	}
	for i, channel := range channels {
		c.report(c.knownChannel(channel), slices.Concat(path, []any{"channels", i})...)
	}
}
