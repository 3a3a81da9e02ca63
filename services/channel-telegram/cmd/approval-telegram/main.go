// Command approval-telegram brings approvals to Telegram chats.
package main

import (
	"github.com/approvald/approvald/sdk/channel"
	"github.com/approvald/approvald/services/channel-telegram/internal/telegram"
)

func main() { channel.Main(telegram.Worker) }
