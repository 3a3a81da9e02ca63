package subscriptions

import (
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
)

// PublishNotice hands a notice to the open inboxes that asked for notices and may see it.
func (h *Hub) PublishNotice(notice *approval.Notice) {
	h.events.put(&event{serial: h.published.Add(1), record: notice.Envelope(), notice: notice.Shown}, 0)
}

// InboxTakesNotice reports whether somebody who would be handed a notice is watching.
func (h *Hub) InboxTakesNotice(notice *approval.Notice) bool {
	ev := &event{record: notice.Envelope(), notice: notice.Shown}
	h.mu.RLock()
	defer h.mu.RUnlock()
	for _, topic := range inboxTopics(ev.record) {
		for sub := range h.topics[topic] {
			if !sub.passive && h.wants(sub, ev) {
				return true
			}
		}
	}
	return false
}

func (h *Hub) wants(sub *subscriber, ev *event) bool {
	if ev.notice != nil {
		return sub.notices && ev.record.Admits(sub.caller, access.Inbox, h.names)
	}
	return h.follows(sub, ev.record) && (sub.updates || !h.isUpdate(sub, ev))
}
