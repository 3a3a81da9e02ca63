// Package agents holds the tests that run real coding agents against a fake model API. They need the build tag
// agents; docs/agents.md says how to run them.
package agents
