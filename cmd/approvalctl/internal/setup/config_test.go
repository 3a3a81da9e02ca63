package setup

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var anaInTelegram = addition{channel: "telegram", reviewer: "ana", env: map[string]string{"TOKEN": "", "TOKEN_FILE": "/t"}}

func TestTheConfigurationGainsOnlyWhatIsMissing(t *testing.T) {
	const (
		channel = "channels:\n  telegram:\n    env:\n      TOKEN_FILE: /t\n"
		route   = "routes:\n  - reviewers: [ana]\n    channels: [telegram]\n"
		limits  = "# Mine.\n\nlimits:\n  pending: 5    # enough\n\n  # pending_per_requester: 1\n\nnodes:\n  deny: [sms.send]\n"
	)
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	for before, after := range map[string]string{
		"":                     newFileHeader + channel + route,
		"# Nothing yet.":       "# Nothing yet.\n" + channel + route,
		"---\n# Later.\n":      "---\n# Later.\n" + channel + route,
		limits:                 limits + channel + route,
		windows(limits):        windows(limits + channel + route),
		"channels: # bots\n":   strings.Replace(channel, ":", ": # bots", 1) + route,
		channel + "routes: []": channel + route,

		"channels:\n  telegram:\n    env:\n      TOKEN: inline\n": channel + route,

		channel + "routes:\n  - match: {agents: ci}\n    reviewers: li\n": channel + "routes:\n  - match: {agents: ci}\n    reviewers: li\n" + route[len("routes:\n"):],
		channel + "routes:\n  - reviewers: li # on call\n":                channel + "routes:\n  - reviewers: [li, ana] # on call\n    channels: [telegram]\n",
	} {
		got, err := anaInTelegram.apply([]byte(before))
		require.NoError(t, err, before)
		assert.Equal(t, after, string(got))
		again, err := anaInTelegram.apply(got)
		require.NoError(t, err)
		assert.Equal(t, string(got), string(again))
	}
}

func TestAConfigurationThatCannotBeChangedSafelyIsRefused(t *testing.T) {
	for text, says := range map[string]string{
		"rutes: []": "line 1",
		"routes:\n  - match: {agents: ci}\n    reviewers: &ops [li]\n  - reviewers: *ops\n": "alias",
	} {
		_, err := anaInTelegram.apply([]byte(text))
		assert.ErrorContains(t, err, says)
	}
}
