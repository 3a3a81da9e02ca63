// Command approval-slack brings approvals to Slack.
package main

import (
	"github.com/approvald/approvald/sdk/channel"
	"github.com/approvald/approvald/services/channel-slack/internal/slackbot"
)

func main() { channel.Main(slackbot.Worker) }
