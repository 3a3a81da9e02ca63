package config

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

const sample = `# Who is asked where.
reviewers:
  Ana:
    accounts:
      telegram: [4200000000123, "007"]
channels:
  telegram:
    chats: -1001234567890
  qq:
routes:
  - match: {agents: Billing, risks: [force-push, inline-code]}
    reviewers: [Ana]
    channels: [telegram, qq]
    remind_after: 30m
  - reviewers: ben
`

func TestAFileAsPeopleSaveItReadsLikeACleanOne(t *testing.T) {
	want := Default()
	want.Reviewers = map[string]Reviewer{"ana": {Accounts: map[string]List{"telegram": {"4200000000123", "007"}}}}
	want.Channels = map[string]Channel{"telegram": {Chats: List{"-1001234567890"}}, "qq": {}}
	want.Routes = []Route{
		{Match: Match{Agents: List{"billing"}, Risks: List{"force-push", "inline-code"}}, Reviewers: List{"ana"}, Channels: List{"telegram", "qq"}, RemindAfter: Duration(30 * time.Minute)},
		{Reviewers: List{"ben"}},
	}
	wide := "\xff\xfe" + strings.Join(strings.Split(sample, ""), "\x00") + "\x00"
	for _, text := range []string{sample, "\ufeff" + sample, strings.ReplaceAll(sample, "\n", "\r\n"), "---\n" + sample + "---\n", wide} {
		got, err := Parse([]byte(text))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestNoFileAndAnEmptyOneRouteNothing(t *testing.T) {
	missing, err := Load(filepath.Join(t.TempDir(), "config.yaml"))
	require.NoError(t, err)
	assert.Equal(t, Default(), missing)
	for _, text := range []string{"", "# only a comment\n", "---\n", "routes:\n"} {
		empty, err := Parse([]byte(text))
		require.NoError(t, err)
		assert.Nil(t, empty.RouteFor(&Call{Kind: pb.Kind_KIND_EXEC, Agent: "main"}))
	}
}

func TestTheFirstRouteWhoseEveryListHitsWins(t *testing.T) {
	parsed, err := Parse([]byte(sample))
	require.NoError(t, err)
	assert.Same(t, &parsed.Routes[0], parsed.RouteFor(&Call{Kind: pb.Kind_KIND_EXEC, Agent: "billing", Risks: []pb.Risk{pb.Risk_RISK_UNPARSED, pb.Risk_RISK_FORCE_PUSH}}))
	assert.Same(t, &parsed.Routes[1], parsed.RouteFor(&Call{Kind: pb.Kind_KIND_EXEC, Agent: "billing"}))
	assert.Same(t, &parsed.Routes[1], parsed.RouteFor(&Call{Kind: pb.Kind_KIND_EXEC, Agent: "blog", Risks: []pb.Risk{pb.Risk_RISK_FORCE_PUSH}}))
}

func TestABadFileNamesItsLine(t *testing.T) {
	for want, edit := range map[string][2]string{
		`line 12: there is no setting "reviewer" here`:  {"reviewers: [Ana]", "reviewer: [Ana]"},
		`line 11: "force" is not one of`:                {"force-push", "force"},
		`line 13: there is no channel "slack"`:          {"telegram, qq", "slack"},
		`line 14: expected a duration`:                  {"30m", "30"},
		`line 9: "QQ" is not a channel's name`:          {"qq:", "QQ:"},
		`line 15: "ben b" is not a reviewer's name`:     {"ben", "ben b"},
		`line 11: an entry is empty`:                    {"Billing", `""`},
		`line 11: agents is empty`:                      {"Billing", "[]"},
		`line 11: risks is empty`:                       {"[force-push, inline-code]", ""},
		`line 9: mapping key "telegram" already`:        {"qq:", "telegram:"},
		`line 10: a second YAML document`:               {"routes:", "---\nroutes:"},
		`line 6: telegram account 007 already belongs`:  {"channels:\n", "  ben: {accounts: {telegram: '007'}}\nchannels:\n"},
		`line 15: every limit must be at least 1`:       {"  - reviewers: ben", "limits: {pending: 0}"},
		`line 8: found character that cannot start any`: {"    chats", "\tchats"},
	} {
		_, err := Parse([]byte(strings.Replace(sample, edit[0], edit[1], 1)))
		assert.ErrorContains(t, err, want)
	}
}

func TestAnErrorDoesNotQuoteAMisplacedSecret(t *testing.T) {
	_, err := Parse([]byte("channels:\n  telegram: 12345:secret\n"))
	assert.EqualError(t, err, "line 2: expected indented `name: value` lines")
}
