package telegram

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-telegram/bot/models"

	"github.com/approvald/approvald/sdk/channel"
)

// generalTopic is a forum's first topic. Telegram refuses its id on a send.
const generalTopic = 1

// address is a chat and, in a forum, a topic. Operators write it "<chat>" or "<chat>/<topic>".
type address struct {
	chat  int64
	topic int
}

func parseAddress(id string) (address, error) {
	chat, topic, hasTopic := strings.Cut(id, "/")
	var to address
	var err error
	if to.chat, err = strconv.ParseInt(chat, 10, 64); err == nil && hasTopic {
		to.topic, err = strconv.Atoi(topic)
	}
	if err != nil || to.chat == 0 || to.topic < 0 {
		return to, channel.Permanent(fmt.Errorf("%q is not a Telegram chat id: send /id@ and the bot's username in that chat, and put its answer in the configuration", id))
	}
	if to.topic == generalTopic {
		to.topic = 0
	}
	return to, nil
}

func addressOf(message *models.Message) address {
	// Outside forums, a thread id marks a chain of replies, to which nothing can be sent.
	if !message.IsTopicMessage || message.MessageThreadID == generalTopic {
		return address{chat: message.Chat.ID}
	}
	return address{chat: message.Chat.ID, topic: message.MessageThreadID}
}

func (a address) isGroup() bool { return a.chat < 0 }

func (a address) asChat() channel.Chat {
	id := strconv.FormatInt(a.chat, 10)
	if a.isGroup() && a.topic != 0 {
		id += "/" + strconv.Itoa(a.topic)
	}
	return channel.Chat{ID: id, Shared: a.isGroup()}
}

// locator finds a sent message. approvald stores it, so its form has to stay readable.
// Each bot numbers its messages afresh: without Bot, a change of token would edit the wrong ones.
type locator struct {
	Bot     int64 `json:"bot"`
	Chat    int64 `json:"chat"`
	Message int   `json:"message"`
	// Attached says that the whole request is in a file before the card.
	Attached bool `json:"attached,omitempty"`
}

func (a *account) receipt(chat int64, message int, attached bool) channel.Receipt {
	encoded, _ := json.Marshal(locator{Bot: a.id, Chat: chat, Message: message, Attached: attached}) // numbers always marshal
	return channel.Receipt{Locator: encoded, MessageKey: fmt.Sprintf("%d:%d:%d", a.id, chat, message)}
}

// locate reports false unless the receipt is for a message of this bot.
func (a *account) locate(receipt channel.Receipt) (at locator, ok bool) {
	err := json.Unmarshal(receipt.Locator, &at)
	return at, err == nil && at.Bot == a.id
}
