package up

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/config"
)

func TestEachChildGetsOnlyItsOwnSecrets(t *testing.T) {
	p := newPlan("/state", []string{
		"HOME=/home/ana", "APPROVALD_TOKEN=admin", "APPROVALD_GATEWAY_TOKEN=g", "APPROVALD_RUNTIME_TOKEN_FILE=/r",
		"APPROVALD_TELEGRAM_TOKEN=t", "APPROVALD_QQ_SECRET=q", "APPROVALD_QQ_TOKEN_URL=http://127.0.0.1:1",
	})
	secrets := func(child program) []string {
		assert.Subset(t, child.env, []string{"HOME=/home/ana", "APPROVALD_QQ_TOKEN_URL=http://127.0.0.1:1"})
		return slices.DeleteFunc(child.env, func(pair string) bool {
			return strings.Contains(pair, "_URL") || !strings.Contains(pair, "TOKEN") && !strings.Contains(pair, "SECRET")
		})
	}
	worker := func(name string, channel config.Channel) []string {
		child, _ := p.worker(name, channel)
		return secrets(child)
	}
	assert.Equal(t, []string{"APPROVALD_GATEWAY_TOKEN=g", "APPROVALD_RUNTIME_TOKEN_FILE=/r"}, secrets(p.approvald()))
	assert.Equal(t, []string{"APPROVALD_TOKEN_FILE=/state/tokens/edge.token"}, secrets(p.edge()))
	assert.Equal(t, []string{"APPROVALD_TELEGRAM_TOKEN=t", "APPROVALD_TOKEN_FILE=/state/tokens/channel-telegram.token"}, worker("telegram", config.Channel{}))
	assert.Equal(t, []string{"APPROVALD_TOKEN_FILE=/ops"}, worker("telegram/ops", config.Channel{TokenFile: "/ops"}))
	assert.Equal(t, []string{"APPROVALD_QQ_SECRET_FILE=/s", "APPROVALD_TOKEN_FILE=/qq"},
		worker("qq", config.Channel{TokenFile: "/qq", Env: map[string]string{"APPROVALD_QQ_SECRET_FILE": "/s"}}))
}

// A setting that is added to the docs is tried here without further ado.
func TestEveryDocumentedSettingReachesItsProgram(t *testing.T) {
	setByUp := []string{"APPROVALD_STATE_DIR", "APPROVALD_ADDR", "APPROVALD_TOKEN", "APPROVALD_TOKEN_FILE", "APPROVALD_CHANNEL"}
	// These pages are each about one program, but mention the settings of approvald, and its page those of workers.
	owners := map[string]string{"configuration.md": "approvald", "gateway.md": "edge", "telegram.md": "telegram", "qq.md": "qq", "slack.md": "slack"}
	pages, err := filepath.Glob("../../../../docs/*.md")
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	workers, err := filepath.Glob("../../../../services/channel-*")
	require.NoError(t, err)
	for _, page := range pages {
		text, err := os.ReadFile(page)
		require.NoError(t, err)
		for _, variable := range regexp.MustCompile(`APPROVALD_[A-Z_]*[A-Z]\b`).FindAllString(string(text), -1) {
			// The guide for authors has a made-up platform.
			if slices.Contains(setByUp, variable) || strings.HasPrefix(variable, "APPROVALD_ACME_") {
				continue
			}
			forms := []string{variable}
			if strings.HasSuffix(variable, "_TOKEN") || strings.HasSuffix(variable, "_SECRET") {
				forms = append(forms, variable+"_FILE")
			}
			for _, form := range forms {
				p := newPlan("/state", []string{form + "=chosen"})
				children := map[string]program{"approvald": p.approvald(), "edge": p.edge()}
				for _, source := range workers {
					platform := strings.TrimPrefix(filepath.Base(source), "channel-")
					children[platform], _ = p.worker(platform, config.Channel{})
				}
				owner := owners[filepath.Base(page)]
				reached := false
				for name, child := range children {
					fits := owner == "" || name == owner || name == "approvald" || strings.HasPrefix(form, "APPROVALD_"+strings.ToUpper(name)+"_")
					reached = reached || fits && slices.Contains(child.env, form+"=chosen")
				}
				assert.True(t, reached, "up drops %s, of %s", form, filepath.Base(page))
			}
		}
	}
}

func TestAReplacedTokenReachesOnlyItsHolder(t *testing.T) {
	p := newPlan("/state", []string{"APPROVALD_ADMIN_TOKEN=a", "APPROVALD_EDGE_TOKEN=e", "APPROVALD_CHANNEL_TELEGRAM_OPS_TOKEN_FILE=/ops"})
	assert.Contains(t, p.edge().env, "APPROVALD_TOKEN=e")
	assert.NotContains(t, p.edge().env, "APPROVALD_ADMIN_TOKEN=a")
	ops, _ := p.worker("telegram/ops", config.Channel{})
	assert.Contains(t, ops.env, "APPROVALD_TOKEN_FILE=/ops")
	namesake, _ := p.worker("admin", config.Channel{})
	assert.NotContains(t, namesake.env, "APPROVALD_ADMIN_TOKEN=a")
}
