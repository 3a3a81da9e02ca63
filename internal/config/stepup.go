package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/settings"
)

// namesInWarning bounds a list of people, since a group may have thousands.
const namesInWarning = 10

// StepUpWarnings says which routes ask for passkeys that cannot work at a site, or that too few reviewers have.
// holders are the people who have a passkey for that site.
func (c *Config) StepUpWarnings(site settings.Site, holders []string) (warnings []Warning) {
	host, err := site.RelyingParty()
	has := map[string]bool{}
	for _, name := range holders {
		has[name] = true
	}
	for i, route := range c.Routes {
		if route.StepUp == "" {
			continue
		}
		warning := Warning{Route: i + 1, Blocking: true}
		if err != nil {
			warning.Message, warning.NextStep = fmt.Sprintf("Route %d needs passkeys, which cannot work: %v.", i+1, err), settings.RelyingPartyAdvice
			warnings = append(warnings, warning)
			continue
		}
		reviewers, _ := route.Eventually()
		people := c.People(reviewers)
		members := func(group string) []string { return c.Groups[group] }
		if c.GroupsAreOpen() {
			warning.Blocking = len(holders) < route.Need().Total
		} else {
			warning.Blocking = !route.Need().CanBeMet(slices.Values(people), members, func(name string) bool {
				_, listed := slices.BinarySearch(people, name)
				return listed && has[name]
			})
		}
		without := slices.DeleteFunc(slices.Clone(people), func(name string) bool { return has[name] })
		if len(without) > namesInWarning {
			without = append(without[:namesInWarning], fmt.Sprintf("and %d more", len(without)-namesInWarning))
		}
		if len(without) > 0 {
			warning.Message = fmt.Sprintf("Route %d needs passkeys, and these have none for %s: %s. ", i+1, host, strings.Join(without, ", "))
		}
		if warning.Blocking {
			warning.Message += fmt.Sprintf("Too few people have a passkey to allow anything on route %d.", i+1)
		}
		if warning.Message != "" {
			warning.Message, warning.NextStep = strings.TrimSpace(warning.Message), "Give each reviewer a code from `approvalctl passkeys code NAME`."
			warnings = append(warnings, warning)
		}
	}
	return warnings
}
