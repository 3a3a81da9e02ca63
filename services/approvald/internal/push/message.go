package push

import (
	"fmt"

	"github.com/approvald/approvald/internal/chattext"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/approval"
)

const maxNoticeLength = 300

// message is what the page's service worker shows. That picks the language, which only the browser knows.
type message struct {
	ID    string `json:"id,omitempty"`
	Title string `json:"title"`
	Body  string `json:"body"`
	// BodyZh is empty if Body is the requester's own text.
	TitleZh string `json:"title_zh"`
	BodyZh  string `json:"body_zh,omitempty"`
}

var testMessage = message{
	Title: "Notifications work", Body: "Requests that need your approval will appear like this.",
	TitleZh: "通知正常", BodyZh: "需要你批准的请求会像这样显示。",
}

var kindPhrases = map[pb.Kind]struct{ en, zh string }{
	pb.Kind_KIND_EXEC:         {"wants to run a command", "请求运行命令"},
	pb.Kind_KIND_PLUGIN:       {"asks for approval", "请求批准"},
	pb.Kind_KIND_SYSTEM_AGENT: {"wants to change its own system", "请求修改自身系统"},
	pb.Kind_KIND_QUESTION:     {"has a question", "有一个问题"},
}

func (j job) message() message {
	if j.told != nil {
		return noticeMessage(j.told)
	}
	shown, wish := j.record.Presentation, kindPhrases[j.record.Kind]
	name := fmt.Sprintf("%.64s", shown.RequesterName)
	if j.record.Status != approval.Pending {
		return message{
			ID: j.record.ID, Title: "A call was blocked", Body: name + " tried to get around the gate.",
			TitleZh: "已拦截一次调用", BodyZh: name + " 试图绕过审批。",
		}
	}
	m := message{ID: j.record.ID, Title: "Approval needed", Body: name + " " + wish.en + ".", TitleZh: "需要审批", BodyZh: name + " " + wish.zh + "。"}
	if len(shown.Risks) > 0 {
		m.Body += " It is flagged as risky."
		m.BodyZh += "该请求被标记为有风险。"
	}
	if quorum := j.record.Quorum; quorum != nil && quorum.Total > 1 {
		m.Body += fmt.Sprintf(" It needs %d people, and has %d.", quorum.Total, j.record.Counted())
		m.BodyZh += fmt.Sprintf("需要 %d 人同意，已有 %d 人。", quorum.Total, j.record.Counted())
	}
	if j.reminder {
		m.Title, m.TitleZh = "Still waiting for approval", "仍在等待审批"
	}
	return m
}

// noticeMessage holds the text itself, since there is no page on which to read it later.
func noticeMessage(told *pb.Notice) message {
	name := fmt.Sprintf("%.64s", told.RequesterName)
	return message{Title: "Notice from " + name, TitleZh: "来自 " + name + " 的通知", Body: chattext.Cut(told.Text, maxNoticeLength)}
}
