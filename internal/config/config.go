// Package config reads the one YAML file that holds reviewers, channels, rules, routes and limits.
package config

import (
	"slices"
	"strings"
	"time"
)

// Config is the whole file. The zero value, like a missing file, routes nothing to any chat.
type Config struct {
	// Reviewers lists identities beside those that invites enrol, by lower-case name.
	Reviewers map[string]Reviewer `yaml:"reviewers"`
	// Groups holds each group's members, sorted. A list of reviewers names a group as "@name".
	Groups map[string]List `yaml:"groups"`
	// Channels is keyed by "<platform>" or "<platform>/<account>".
	Channels map[string]Channel `yaml:"channels"`
	Rules    []Rule             `yaml:"rules"`
	Routes   []Route            `yaml:"routes"`
	Limits   Limits             `yaml:"limits"`
	Nodes    Nodes              `yaml:"nodes"`
	Jobs     Jobs               `yaml:"jobs"`
	Push     Push               `yaml:"push"`
	// OIDC is nil if nobody signs in through a provider.
	OIDC     *OIDC     `yaml:"oidc"`
	Audit    Audit     `yaml:"audit"`
	Webhooks []Webhook `yaml:"webhooks"`
}

// Reviewer is a named person's devices and chat ids.
type Reviewer struct {
	// Email is another name for the person: the address with which they sign in, or that a pipeline knows them by.
	Email   string `yaml:"email"`
	Devices List   `yaml:"devices"`
	// Accounts holds the person's sender ids by channel name.
	Accounts map[string]List `yaml:"accounts"`
}

// Channel is one bot account.
type Channel struct {
	// Chats are shared chats that get every card, beside the reviewers' private chats.
	Chats List `yaml:"chats"`
	// Command is the worker that `approvalctl up` starts. It defaults to approval-<platform>, and an empty list starts none.
	Command List `yaml:"command"`
	// Env is added to that worker's environment.
	Env map[string]string `yaml:"env"`
	// TokenFile is where approvald keeps the channel's token, if not in the state directory.
	TokenFile string `yaml:"token_file"`
}

// Route says who reviews the requests that it matches, and in which chats they are asked.
type Route struct {
	Match     Match `yaml:"match"`
	Reviewers List  `yaml:"reviewers"`
	Channels  List  `yaml:"channels"`
	// RemindAfter is when the one reminder is sent. Zero sends none.
	RemindAfter Duration `yaml:"remind_after"`
	// Durable keeps the requests that can be kept across restarts.
	Durable bool `yaml:"durable"`
	// Grants, if false, keeps grants and allow rules off the route.
	Grants    *bool     `yaml:"grants"`
	Approvals Approvals `yaml:"approvals"`
	// Independent, if true, keeps those behind a request from giving even a single approval.
	Independent *bool `yaml:"independent"`
	// StepUp is StepUpPasskey or empty.
	StepUp   string       `yaml:"step_up"`
	Escalate []Escalation `yaml:"escalate"`
}

// Limits bounds what requesters can make approvald hold and do.
type Limits struct {
	Pending             int `yaml:"pending"`
	PendingPerRequester int `yaml:"pending_per_requester"`
	// RequestsPerSecond is per requester, and twice that may come in a burst.
	RequestsPerSecond int `yaml:"requests_per_second"`
	// StorageMiBPerDay is per requester, and all of it may come in a burst.
	StorageMiBPerDay int `yaml:"storage_mib_per_day"`
}

// Nodes changes the commands that nodes may declare. Deny wins.
type Nodes struct {
	Allow List `yaml:"allow"`
	Deny  List `yaml:"deny"`
}

// Jobs says how scheduled commands are run.
type Jobs struct {
	// Node is the id or name of the node for the commands that name none.
	Node string `yaml:"node"`
	// ApprovalTimeout is how long reviewers have for each run.
	ApprovalTimeout Duration `yaml:"approval_timeout"`
}

// Push says where Web Push messages may go.
type Push struct {
	// AllowedHosts adds to the known push services.
	AllowedHosts List `yaml:"allowed_hosts"`
}

// Audit says how long the journal is kept.
type Audit struct {
	Keep Duration `yaml:"keep"`
}

// Default returns the configuration of a missing or empty file.
func Default() *Config {
	return &Config{Jobs: Jobs{ApprovalTimeout: Duration(time.Hour)}, Audit: Audit{Keep: Duration(30 * 24 * time.Hour)}, Limits: Limits{Pending: 50_000, PendingPerRequester: 10_000, RequestsPerSecond: 10_000, StorageMiBPerDay: 100}}
}

// RouteFor returns the first route that matches a call, or nil. An earlier one that only may match wins if it asks for more,
// so that hiding a command does not get it past a quorum.
func (c *Config) RouteFor(call *Call) *Route {
	var strictest *Route
	for i := range c.Routes {
		switch route := &c.Routes[i]; route.Match.Hits(call) {
		case Sure:
			if strictest.asksMoreThan(route) {
				return strictest
			}
			return route
		case Maybe:
			if call.IsWhole() && route.asksMoreThan(strictest) {
				strictest = route
			}
		}
	}
	return strictest
}

// SureRoute returns the first route that surely matches a call, or nil.
func (c *Config) SureRoute(call *Call) *Route {
	for i := range c.Routes {
		if c.Routes[i].Match.Hits(call) == Sure {
			return &c.Routes[i]
		}
	}
	return nil
}

// UnsureRoutes returns the routes before the first sure match which may match what cannot be seen of the call.
func (c *Config) UnsureRoutes(call *Call) (routes []*Route) {
	for i := range c.Routes {
		switch c.Routes[i].Match.Hits(call) {
		case Sure:
			return routes
		case Maybe:
			routes = append(routes, &c.Routes[i])
		}
	}
	return routes
}

// BarsGrants reports whether a call is, or may be, on a route that takes no grants.
func (c *Config) BarsGrants(call *Call) bool {
	bars := func(route *Route) bool { return !route.TakesGrants() }
	if !slices.ContainsFunc(c.Routes, func(route Route) bool { return bars(&route) }) {
		return false
	}
	return bars(c.RouteFor(call)) || slices.ContainsFunc(c.UnsureRoutes(call), bars)
}

// TakesGrants reports whether grants and allow rules apply on a route, which may be nil.
func (r *Route) TakesGrants() bool {
	return r == nil || (r.Grants == nil || *r.Grants) && !r.HasQuorum()
}

// SplitChannel returns the platform and account of a channel's name. The account defaults to "default".
func SplitChannel(name string) (platform, account string) {
	platform, account, named := strings.Cut(name, "/")
	if !named {
		account = "default"
	}
	return platform, account
}
