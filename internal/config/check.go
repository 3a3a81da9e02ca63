package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// checker normalizes a decoded file and collects its faults, each with its line.
type checker struct {
	config *Config
	root   *yaml.Node
	faults []error
}

func (c *checker) all() error {
	for _, name := range slices.Sorted(maps.Keys(c.config.Channels)) {
		c.report(CheckChannelName(name), "channels", name)
	}
	c.reviewers()
	c.groups()
	for i := range c.config.Routes {
		c.route(i)
	}
	c.addresses()
	c.oidc()
	c.emptyEntries()
	c.rules()
	c.pushHosts()
	c.webhooks()
	if time.Duration(c.config.Audit.Keep) < 24*time.Hour {
		c.report(errors.New("audit.keep must be at least 1d"), "audit", "keep")
	}
	if timeout := time.Duration(c.config.Jobs.ApprovalTimeout); timeout < time.Second || timeout > 25*24*time.Hour {
		c.report(errors.New("jobs.approval_timeout must be between 1s and 25d"), "jobs", "approval_timeout")
	}
	c.deniedCommands()
	c.limitSpellings()
	limits := c.config.Limits
	if min(limits.Pending, limits.PendingPerRequester, limits.RequestsPerSecond, limits.StorageMiBPerDay) < 1 {
		c.report(errors.New("every limit must be at least 1"), "limits")
	}
	return errors.Join(c.faults...)
}

var plainDigits = regexp.MustCompile(`^(0|[1-9][0-9_]*)$`)

// limitSpellings refuses what YAML would read as another number than it looks: 10.000 as ten, 0100 as octal.
func (c *checker) limitSpellings() {
	var written struct{ Limits map[string]yaml.Node }
	c.report(c.root.Decode(&written))
	for _, name := range slices.Sorted(maps.Keys(written.Limits)) {
		if node := written.Limits[name]; !plainDigits.MatchString(cmp.Or(node.Alias, &node).Value) {
			c.report(fmt.Errorf("write %s in plain digits, like 10000", name), "limits", name)
		}
	}
}

// emptyEntries refuses a rule, a route or a match whose lines have gone, since that would change what is matched.
func (c *checker) emptyEntries() {
	var written struct{ Routes, Rules []yaml.Node }
	c.report(c.root.Decode(&written))
	for i, node := range written.Rules {
		if node.Tag == "!!null" {
			c.report(errors.New("a rule is empty; fill it in or remove it"), "rules", i)
		}
	}
	for i, node := range written.Routes {
		var route map[string]yaml.Node
		c.report(node.Decode(&route), "routes", i)
		switch {
		case node.Tag == "!!null":
			c.report(errors.New("a route is empty; fill it in or remove it"), "routes", i)
		case route["match"].Tag == "!!null":
			c.report(errors.New("match is empty; fill it in, or remove it to match any request"), "routes", i, "match")
		}
		for _, key := range []string{"approvals", "independent", "step_up"} {
			if value := route[key]; value.Kind == yaml.ScalarNode && (value.Tag == "!!null" || strings.TrimSpace(value.Value) == "") {
				c.report(fmt.Errorf("%s is empty; fill it in or remove it", key), "routes", i, key)
			}
		}
	}
}

var pushHostForm = regexp.MustCompile(`^((\*\.)?[a-z0-9-]+(\.[a-z0-9-]+)*|\[[0-9a-f:]+\])(:\d+)?$`)

func (c *checker) pushHosts() {
	hosts := c.config.Push.AllowedHosts
	for i := range hosts {
		hosts[i] = strings.TrimSuffix(strings.ToLower(hosts[i]), ":443")
		if !pushHostForm.MatchString(hosts[i]) {
			c.report(fmt.Errorf("%q is not a host; write push.example.com, push.example.com:8443 or \"*.example.com\"", hosts[i]), "push", "allowed_hosts", i)
		}
	}
}

func (c *checker) reviewers() {
	normalized, owners := map[string]Reviewer{}, map[string]string{}
	for _, written := range slices.Sorted(maps.Keys(c.config.Reviewers)) {
		reviewer := c.config.Reviewers[written]
		name, err := ReviewerName(written)
		if _, taken := normalized[name]; taken && err == nil {
			err = fmt.Errorf("the reviewer %s is listed twice", name)
		}
		c.report(err, "reviewers", written)
		normalized[name] = reviewer

		claim := func(what string, ids List) {
			for _, id := range ids {
				if owner, taken := owners[what+" "+id]; taken && owner != name {
					c.report(fmt.Errorf("%s %s already belongs to %s; an id names one person", what, id, owner), "reviewers", written)
				}
				owners[what+" "+id] = name
			}
		}
		claim("device", reviewer.Devices)
		for channel, senders := range reviewer.Accounts {
			c.report(c.knownChannel(channel), "reviewers", written, "accounts", channel)
			claim(channel+" account", senders)
		}
	}
	c.config.Reviewers = normalized
}

func (c *checker) route(index int) {
	route := &c.config.Routes[index]
	c.audience(route.Reviewers, route.Channels, "routes", index)
	c.escalation(index)
	c.quorum(index)
	c.match(&route.Match, "routes", index)
}

func (c *checker) knownChannel(name string) error {
	if _, known := c.config.Channels[name]; !known {
		return fmt.Errorf("there is no channel %q; add it under channels", name)
	}
	return nil
}

func oneOf(value string, known []string) error {
	if !slices.Contains(known, value) {
		return fmt.Errorf("%q is not one of %s", value, strings.Join(known, ", "))
	}
	return nil
}

// report notes err, if any, at a path of keys and indexes.
func (c *checker) report(err error, path ...any) {
	if err != nil {
		line, _ := c.locate(path)
		c.faults = append(c.faults, fmt.Errorf("line %d: %w", line, err))
	}
}

// locate returns the deepest line that a path reaches, and whether that is its end.
func (c *checker) locate(path []any) (line int, whole bool) {
	node, line, steps := c.root, c.root.Line, 0
	for _, step := range path {
		children := node.Content
		for i, child := range children {
			if node.Kind == yaml.SequenceNode && step == i {
				node, line, steps = child, child.Line, steps+1
				break
			}
			if node.Kind == yaml.MappingNode && i%2 == 0 && step == child.Value {
				node, line, steps = children[i+1], child.Line, steps+1
				break
			}
		}
	}
	return line, steps == len(path)
}
