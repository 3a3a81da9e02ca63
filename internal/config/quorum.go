package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/approvald/approvald/internal/quorum"
)

// StepUpPasskey is the one value of Route.StepUp.
const StepUpPasskey = "passkey"

const (
	maxApprovals       = 20
	maxEscalationSteps = 10
)

// Approvals is how many distinct people must allow a request. The zero value is any one reviewer.
type Approvals quorum.Need

// UnmarshalYAML reads a count, or a count for each group.
func (a *Approvals) UnmarshalYAML(node *yaml.Node) (err error) {
	if node.Kind != yaml.MappingNode || len(node.Content) == 0 {
		a.Total, err = approvalCount(node)
		return err
	}
	var counts map[string]yaml.Node
	if err := node.Decode(&counts); err != nil {
		return err
	}
	a.Groups = map[string]int{}
	for _, group := range slices.Sorted(maps.Keys(counts)) {
		count := counts[group]
		if a.Groups[group], err = approvalCount(cmp.Or(count.Alias, &count)); err != nil {
			return err
		}
		a.Total += a.Groups[group]
	}
	if a.Total > maxApprovals {
		return fmt.Errorf("line %d: approvals add up to %d, and the limit is %d", node.Line, a.Total, maxApprovals)
	}
	return nil
}

func approvalCount(node *yaml.Node) (int, error) {
	count, err := strconv.Atoi(node.Value)
	if err != nil || count < 1 || count > maxApprovals {
		return 0, fmt.Errorf("line %d: approvals is a number from 1 to %d, or one for each group, like {sre: 1, security: 1}", node.Line, maxApprovals)
	}
	return count, nil
}

// Escalation adds reviewers and channels to a request that is still pending some time after it was made.
type Escalation struct {
	After     Duration `yaml:"after"`
	Reviewers List     `yaml:"reviewers"`
	Channels  List     `yaml:"channels"`
}

// Need returns how many people must allow the route's requests.
func (r *Route) Need() quorum.Need { return quorum.Need(r.Approvals).AtLeast(quorum.Need{Total: 1}) }

// IsIndependent reports whether those behind a request are kept from allowing it.
func (r *Route) IsIndependent() bool {
	if r.Independent == nil {
		return r.Approvals.Total > 1 || len(r.Approvals.Groups) > 0
	}
	return *r.Independent || r.Approvals.Total > 1
}

// HasQuorum reports whether only the votes of listed people can allow the requests of a route, which may be nil.
func (r *Route) HasQuorum() bool {
	return r != nil && (r.IsIndependent() || len(r.Approvals.Groups) > 0 || r.StepUp != "")
}

// asksMoreThan reports whether r wants more people than other, or particular ones, or a proof that other does not. Either may be nil.
func (r *Route) asksMoreThan(other *Route) bool {
	if !r.HasQuorum() || !other.HasQuorum() {
		return r.HasQuorum()
	}
	if r.Need().Total != other.Need().Total {
		return r.Need().Total > other.Need().Total
	}
	byGroup := len(r.Approvals.Groups) > 0
	if byGroup != (len(other.Approvals.Groups) > 0) {
		return byGroup
	}
	return r.StepUp != "" && other.StepUp == "" || r.IsIndependent() && !other.IsIndependent()
}

// Eventually returns the route's reviewers and channels once every escalation step has been taken.
func (r *Route) Eventually() (reviewers, channels List) {
	reviewers, channels = slices.Clip(r.Reviewers), slices.Clip(r.Channels)
	for _, step := range r.Escalate {
		reviewers, channels = append(reviewers, step.Reviewers...), append(channels, step.Channels...)
	}
	return reviewers, channels
}

func (c *checker) quorum(index int) {
	route := &c.config.Routes[index]
	faults := len(c.faults)
	c.approvalGroups(index)
	route.StepUp = strings.ToLower(strings.TrimSpace(route.StepUp))
	if route.StepUp != "" {
		c.report(oneOf(route.StepUp, []string{StepUpPasskey}), "routes", index, "step_up")
	}
	if route.Independent != nil && !*route.Independent && route.IsIndependent() {
		c.report(errors.New("several approvals are always independent; remove `independent: false`"), "routes", index, "independent")
	}
	if route.HasQuorum() && route.Grants != nil && *route.Grants {
		c.report(errors.New("no grant applies with approvals, independent or step_up; remove `grants: true`"), "routes", index, "grants")
	}
	if route.HasQuorum() && len(c.faults) == faults && !c.config.canMeet(route) {
		reviewers, _ := route.Eventually()
		c.report(fmt.Errorf("this route could never allow anything: it needs %s, and its reviewers are %d in all; add reviewers or lower approvals",
			describeNeed(route.Need()), len(c.config.People(reviewers))), "routes", index, "approvals")
	}
}

// approvalGroups normalizes the groups under approvals, which are also the reviewers of a route that names none.
func (c *checker) approvalGroups(index int) {
	route := &c.config.Routes[index]
	written, unlisted := route.Approvals.Groups, route.Reviewers == nil
	if written == nil {
		return
	}
	route.Approvals.Groups = map[string]int{}
	for _, key := range slices.Sorted(maps.Keys(written)) {
		group, err := c.knownGroup(strings.TrimPrefix(key, "@"))
		if route.Approvals.Groups[group] > 0 && err == nil {
			err = fmt.Errorf("the group %s is listed twice", group)
		}
		c.report(err, "routes", index, "approvals", key)
		route.Approvals.Groups[group] = written[key]
		if unlisted {
			route.Reviewers = append(route.Reviewers, "@"+group)
		}
	}
}

func (c *Config) canMeet(route *Route) bool {
	reviewers, _ := route.Eventually()
	need, people := route.Need(), c.People(reviewers)
	if c.GroupsAreOpen() {
		return len(people) >= need.Total || slices.ContainsFunc(reviewers, func(entry string) bool { return strings.HasPrefix(entry, "@") })
	}
	return need.CanBeMet(slices.Values(people), func(group string) []string { return c.Groups[group] }, func(person string) bool {
		_, listed := slices.BinarySearch(people, person)
		return listed
	})
}

func describeNeed(need quorum.Need) string {
	var shares []string
	for _, group := range slices.Sorted(maps.Keys(need.Groups)) {
		shares = append(shares, fmt.Sprintf("%d from %s", need.Groups[group], group))
	}
	switch {
	case len(shares) > 0:
		return strings.Join(shares, " and ") + ", with nobody counted twice"
	case need.Total == 1:
		return "a listed person"
	}
	return fmt.Sprintf("%d different people", need.Total)
}

func (c *checker) escalation(index int) {
	steps := c.config.Routes[index].Escalate
	if len(steps) > maxEscalationSteps {
		c.report(fmt.Errorf("escalate has more than %d steps", maxEscalationSteps), "routes", index, "escalate")
	}
	for i, step := range steps {
		path := []any{"routes", index, "escalate", i}
		c.audience(step.Reviewers, step.Channels, path...)
		switch {
		case step.After <= 0:
			c.report(errors.New("an escalation step needs a time, like `after: 10m`"), path...)
		case i > 0 && step.After <= steps[i-1].After:
			c.report(errors.New("after counts from the request, so each step needs a longer one than the step before"), path...)
		case len(step.Reviewers)+len(step.Channels) == 0:
			c.report(errors.New("an escalation step needs reviewers or channels to add"), path...)
		}
	}
}
