package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/approvald/approvald/internal/settings"
)

const (
	defaultSignIn = Duration(24 * time.Hour)
	maxSignIn     = Duration(30 * 24 * time.Hour)
)

// OIDC is the OpenID Connect provider through which people sign in.
type OIDC struct {
	Issuer   string `yaml:"issuer"`
	ClientID string `yaml:"client_id"`
	// ClientSecretFile is empty for a public client.
	ClientSecretFile string `yaml:"client_secret_file"`
	// GroupsClaim names the claim that lists a person's groups. Without it, only the file says who is in a group.
	GroupsClaim string `yaml:"groups_claim"`
	// Scopes are asked for beside openid and email. Unset, that is "groups" if there is a claim and the provider offers it.
	Scopes List `yaml:"scopes"`
	// Name is for the sign-in button, and defaults to the issuer's host.
	Name string `yaml:"name"`
	// SignInFor is how long a sign-in, and the groups that came with it, last.
	SignInFor Duration `yaml:"sign_in_for"`
}

// IsProviderURL reports whether a secret or a person may be sent to an address: it is HTTPS, or on this machine.
func IsProviderURL(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Hostname() != "" && u.User == nil && (u.Scheme == "https" || u.Scheme == "http" && settings.IsLoopback(u.Hostname()))
}

func (c *checker) oidc() {
	o := c.config.OIDC
	if o == nil {
		return
	}
	// The issuer is compared letter for letter with the provider's own, so a slash at its end stays.
	o.Issuer, o.ClientID = strings.TrimSpace(o.Issuer), strings.TrimSpace(o.ClientID)
	if !IsProviderURL(o.Issuer) || strings.ContainsAny(o.Issuer, "?#") || strings.Contains(o.Issuer, "/.well-known/") {
		c.report(errors.New("oidc.issuer must look like https://id.example.com, without /.well-known/ or a query"), "oidc", "issuer")
	} else if issuer, err := url.Parse(o.Issuer); err == nil {
		o.Name = cmp.Or(strings.TrimSpace(o.Name), issuer.Hostname())
	}
	if o.ClientID == "" {
		c.report(errors.New("oidc.client_id is missing; register approvald with the provider, and give the id that it gets"), "oidc")
	}
	o.SignInFor = cmp.Or(o.SignInFor, defaultSignIn)
	if o.SignInFor > maxSignIn {
		c.report(errors.New("oidc.sign_in_for must be at most 30d"), "oidc", "sign_in_for")
	}
	if len(c.config.Groups) == 0 {
		c.report(errors.New("only members of a group can sign in, and there is none; add one under groups, such as `sre: []`"), "oidc")
	}
}

// addresses refuses an address that would be two people: one reviewer's, and also another's or a name by itself.
// It comes after the names of reviewers, groups and routes have been normalized.
func (c *checker) addresses() {
	named := map[string]bool{}
	for _, members := range c.config.Groups {
		for _, name := range members {
			named[name] = true
		}
	}
	for _, route := range c.config.Routes {
		reviewers, _ := route.Eventually()
		for _, name := range reviewers {
			named[name] = true
		}
	}
	owners := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(c.config.Reviewers)) {
		reviewer := c.config.Reviewers[name]
		if reviewer.Email == "" {
			continue
		}
		address, err := EmailAddress(reviewer.Email)
		_, listed := c.config.Reviewers[address]
		switch {
		case err != nil:
		case owners[address] != "":
			err = fmt.Errorf("%s already belongs to %s; an address names one person", address, owners[address])
		case address != name && (listed || named[address]):
			err = fmt.Errorf("%s is the address of %s; write %[2]s wherever the file names that person", address, name)
		}
		c.report(err, "reviewers", name, "email")
		reviewer.Email, owners[address] = address, name
		c.config.Reviewers[name] = reviewer
	}
}

// hasAddressToSignIn reports whether the provider could let a person in, so that they need no invite.
func (c *Config) hasAddressToSignIn(person string) bool {
	return c.OIDC != nil && (strings.Contains(person, "@") || c.Reviewers[person].Email != "")
}
