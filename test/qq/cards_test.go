package qq_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/test/internal/fakeqq"
)

func TestCardsFallBackToWhatQQPermits(t *testing.T) {
	page := []string{pageHost}
	all := []string{allowOnce, deny, allowAlways, openPage}
	for name, c := range map[string]struct {
		policy  fakeqq.Policy
		env     []string
		command string
		labels  []string
		shows   string
		plain   bool
	}{
		"no keyboard":    {policy: fakeqq.Policy{Domains: page, NoKeyboard: true}, command: "df -h", shows: "allow-once"},
		"no markdown":    {policy: fakeqq.Policy{Domains: page, NoMarkdown: true}, command: "df -h", shows: "https://" + pageHost, plain: true},
		"buttons off":    {policy: fakeqq.Policy{Domains: page, NoButtonEvents: true}, env: []string{"APPROVALD_QQ_BUTTONS=off"}, command: "df -h", shows: "allow-once"},
		"page refused":   {command: "cat main.go", labels: []string{allowOnce, deny, allowAlways + "…"}, shows: "cat main.go"},
		"URL refused":    {policy: fakeqq.Policy{Domains: page}, command: "curl https://e.com", labels: all, shows: "curl https[:]//e[.]com"},
		"both refused":   {command: "curl https://e.com", labels: all[:3], shows: "curl https[:]//e[.]com"},
		"moderated":      {policy: fakeqq.Policy{Domains: page, BannedWords: []string{"casino"}}, command: "echo casino", labels: []string{deny, openPage}, shows: "不提供“允许”"},
		"a lower limit":  {policy: fakeqq.Policy{Domains: page, MaxLength: 800}, command: "echo " + strings.Repeat("word ", 300), labels: []string{deny, openPage}, shows: "echo word"},
		"6,000 in all":   {policy: fakeqq.Policy{Domains: page}, command: "echo " + strings.Repeat("<&😀", 2000), labels: []string{deny, openPage}, shows: "已截断"},
		"nothing at all": {policy: fakeqq.Policy{NoMarkdown: true, NoKeyboard: true}, command: "curl https://e.com", shows: "e[.]com", plain: true},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, setup{policy: &c.policy, env: c.env}, func(w *world) {
				approval := w.ask(c.command)
				card := w.card(anasChat, approval)
				assert.Equal(t, c.labels, card.Labels())
				assert.Contains(t, card.Text, c.shows)
				assert.Equal(t, !c.plain, card.Markdown)

				if c.labels != nil {
					w.tap(card, ana, deny)
				} else {
					typed := "/approve " + approval.GetId() + " deny"
					assert.Contains(t, strings.Split(card.Text, "\n"), typed)
					w.qq.Say(anasChat, ana, typed)
				}
				w.awaitStatus(approval, pb.Status_STATUS_DENIED)
			})
		})
	}
}

func TestALastingRefusalIsMetAndReportedOnce(t *testing.T) {
	run(t, setup{policy: &fakeqq.Policy{NoKeyboard: true}}, func(w *world) {
		for _, command := range []string{"df -h", "uptime", "free"} {
			w.card(anasChat, w.ask(command))
		}
		assert.Len(t, w.qq.Refusals(), 2, "once for the keyboard, once for the link")
		w.worker.AwaitLog("register its domain")
		assert.Equal(t, 1, strings.Count(w.worker.Logs(), "does not permit this bot buttons"))
	})
}

func TestRequestersMarkupIsShownNotRun(t *testing.T) {
	const markup = "**b** ![i](x) <qqbot-at-everyone /> <@X> ```"
	tool := func(text string) *pb.RequestApprovalRequest {
		return &pb.RequestApprovalRequest{Action: &pb.Action{Kind: &pb.Action_Plugin{Plugin: &pb.PluginAction{
			Title: text, Description: text + "\n# " + text, Detail: text + "\n```\n# " + text, ToolName: text, Cwd: text,
		}}}}
	}
	run(t, setup{}, func(w *world) {
		harmless := w.card(anasChat, w.request(w.agent, tool("text")))
		card := w.card(anasChat, w.request(w.agent, tool(markup)))
		assert.Equal(t, harmless.Elements, card.Elements)
		assert.Empty(t, card.Tags)
		assert.Contains(t, card.Text, markup)
	})
}

func TestCardsComeInEnglishByASetting(t *testing.T) {
	run(t, setup{env: []string{"APPROVALD_CHANNEL_LANGUAGE=en"}}, func(w *world) {
		approval := w.ask("df -h")
		card := w.qq.WaitMessage(anasChat, "Approval needed", approval.GetId())
		assert.Equal(t, []string{"Allow once", "Deny", "Always", "Open"}, card.Labels())
		w.tap(card, ana, "Allow once")
		w.qq.WaitMessage(anasChat, "Allowed once", "ana")
		assert.NotRegexp(t, `\p{Han}`, w.qq.Transcript())
	})
}
