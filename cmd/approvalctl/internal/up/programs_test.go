package up

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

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
