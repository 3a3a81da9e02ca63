package doctor

import (
	"time"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// usualWebhookLag is more than a healthy receiver ever falls behind.
const usualWebhookLag = time.Minute

func (c check) webhooks(status *approvaldv1.GetStatusResponse) {
	for _, webhook := range status.GetWebhooks() {
		number, name, oldest := webhook.GetPosition(), webhook.GetName(), webhook.GetOldestTime()
		switch {
		case webhook.GetError() != "":
			c.report(problem, "Mend the receiver or its url; a reload tries again at once. Old records are not pruned until it has caught up, or is removed.",
				"Webhook %d (%s) fails: %s. Its backlog is %d, since %s.", number, name, webhook.GetError(), webhook.GetBacklog(), cli.Time(oldest))
		case oldest != nil && time.Since(oldest.AsTime()) > usualWebhookLag:
			c.report(warning, "If the backlog does not shrink, have the receiver answer sooner, or narrow its events.",
				"Webhook %d (%s) is behind. Its backlog is %d, since %s.", number, name, webhook.GetBacklog(), cli.Time(oldest))
		default:
			c.report(fine, "", "Webhook %d (%s) keeps up.", number, name)
		}
	}
}
