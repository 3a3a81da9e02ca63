// Command approval-qq brings approvals to QQ's private chats and groups.
package main

import (
	"github.com/approvald/approvald/sdk/channel"
	"github.com/approvald/approvald/services/channel-qq/internal/bot"
)

func main() { channel.Main(bot.Worker) }
