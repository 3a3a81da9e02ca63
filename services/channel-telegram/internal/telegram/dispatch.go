package telegram

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
	"go.uber.org/zap"

	"github.com/approvald/approvald/sdk/channel"
)

const (
	maxUpdatesInHand = 256
	maxAnswerUnits   = 200
)

// addressedCommand is "/command@bot", and the rest of the text.
var addressedCommand = regexp.MustCompile(`(?s)^(/\w+)@(\w+)(\s.*|)$`)

// leadingMention is "@name", and the rest of the text.
var leadingMention = regexp.MustCompile(`(?s)^@(\w+)[\s,:]+(.*)$`)

// dispatcher hands updates to the inbox: different people's side by side, and each person's in order,
// so that of two taps that waited out an outage the first one counts.
type dispatcher struct {
	account *account
	inbox   channel.Inbox
	running sync.WaitGroup
	inHand  chan struct{}

	mu sync.Mutex
	// latest is closed, for each sender, when the inbox is done with their newest update.
	latest map[int64]chan struct{}
}

func newDispatcher(a *account, inbox channel.Inbox) *dispatcher {
	return &dispatcher{account: a, inbox: inbox, inHand: make(chan struct{}, maxUpdatesInHand), latest: map[int64]chan struct{}{}}
}

// dispatch returns a channel that is closed when the inbox is done with the update.
func (d *dispatcher) dispatch(ctx context.Context, update *models.Update) <-chan struct{} {
	// An update is seen through even if listening stops, so that nobody is left without an answer.
	ctx = context.WithoutCancel(ctx)
	switch query, message := update.CallbackQuery, update.Message; {
	case query != nil:
		var answer channel.Answer
		return d.inTurn(query.From.ID,
			func() { answer = d.inbox.Press(ctx, d.account.pressOf(query)) },
			func() { d.account.answer(ctx, query, answer) })
	case message != nil && message.From != nil:
		heard, forUs := d.account.messageOf(message)
		if !forUs {
			break
		}
		if refusal, refused := unattributable(message); refused {
			return d.inTurn(message.From.ID, func() {}, func() { d.account.refuse(ctx, heard, refusal) })
		}
		return d.inTurn(message.From.ID, func() { d.inbox.Message(ctx, heard) }, func() {})
	}
	ignored := make(chan struct{})
	close(ignored)
	return ignored
}

// inTurn runs handle after the sender's earlier updates. respond follows out of turn, since Telegram may be slow.
func (d *dispatcher) inTurn(sender int64, handle, respond func()) <-chan struct{} {
	d.inHand <- struct{}{}
	handled := make(chan struct{})
	d.mu.Lock()
	earlier := d.latest[sender]
	d.latest[sender] = handled
	d.mu.Unlock()

	d.running.Go(func() {
		defer func() { <-d.inHand }()
		if earlier != nil {
			<-earlier
		}
		handle()
		close(handled)
		d.mu.Lock()
		if d.latest[sender] == handled {
			delete(d.latest, sender)
		}
		d.mu.Unlock()
		respond()
	})
	return handled
}

func (a *account) pressOf(query *models.CallbackQuery) channel.Press {
	press := channel.Press{
		Chat:     address{chat: query.From.ID}.asChat(),
		SenderID: strconv.FormatInt(query.From.ID, 10),
		Data:     query.Data,
	}
	if message := query.Message.Message; message != nil {
		press.Chat, press.Card, press.Event = addressOf(message).asChat(), a.receipt(message.Chat.ID, message.ID, false), message
		// A client can send any data, such as an Allow for a card that offers none, but the keyboard comes from Telegram.
		if offered := callbacksOf(message); len(offered) > 0 && !slices.Contains(offered, query.Data) {
			press.Data = ""
		}
	} else if gone := query.Message.InaccessibleMessage; gone != nil {
		press.Chat, press.Card = address{chat: gone.Chat.ID}.asChat(), a.receipt(gone.Chat.ID, gone.MessageID, false)
	}
	return press
}

// answer is tried once. Whatever becomes of it, the decision stands and the card is edited.
func (a *account) answer(ctx context.Context, query *models.CallbackQuery, answer channel.Answer) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if a.pressOf(query).Chat.Shared {
		answer.Text = a.addressed(answer.Text)
	}
	_, err := a.api.AnswerCallbackQuery(ctx, &bot.AnswerCallbackQueryParams{
		CallbackQueryID: query.ID,
		Text:            cutToUnits(answer.Text, maxAnswerUnits),
		// A tap that did not count gets a dialog, which cannot be missed.
		ShowAlert: answer.Result != channel.Recorded && answer.Result != channel.Handled,
	})
	if err != nil && !says(err, "query is too old") {
		a.log.Warn("could not answer a tap", zap.Error(explain(err)))
	}
}

// messageOf reports false for a message that is not meant for this bot. A bot that is a group's admin hears them all.
func (a *account) messageOf(message *models.Message) (channel.Message, bool) {
	heard := channel.Message{
		Chat:     addressOf(message).asChat(),
		SenderID: strconv.FormatInt(message.From.ID, 10),
		Text:     strings.TrimSpace(cmp.Or(message.Text, message.Caption)),
		Time:     time.Unix(int64(message.Date), 0),
		Event:    message,
	}
	if quoted := message.ReplyToMessage; quoted != nil && quoted.From != nil && quoted.From.ID == a.id && quoted.ForumTopicCreated == nil {
		heard.RepliesTo = a.receipt(message.Chat.ID, quoted.ID, false).MessageKey
		if data := callbacksOf(quoted); len(data) > 0 {
			heard.RepliesToData = data[0]
		}
	}
	if m := leadingMention.FindStringSubmatch(heard.Text); m != nil && strings.EqualFold(m[1], a.username) {
		heard.Text = m[2]
	}
	if m := addressedCommand.FindStringSubmatch(heard.Text); m != nil {
		heard.Text = m[1] + m[3]
		return heard, strings.EqualFold(m[2], a.username)
	}
	return heard, heard.Text != "" && (!heard.Chat.Shared || heard.RepliesTo != "" || strings.HasPrefix(heard.Text, "/"))
}

// unattributable is true of a message that its sender's id does not vouch for. All anonymous admins,
// in every group, share one id, and forwarded words are somebody else's.
func unattributable(message *models.Message) (phrase, bool) {
	if message.SenderChat != nil || message.From.IsBot {
		return notAPerson, true
	}
	return notOwnWords, message.ForwardOrigin != nil || message.ViaBot != nil
}

// refuse sends a chat one explanation at a time. Anyone can forward hundreds of messages at once, and replies
// that waited their turn would keep everybody else's taps out.
func (a *account) refuse(ctx context.Context, heard channel.Message, why phrase) {
	if _, busy := a.refusing.LoadOrStore(heard.Chat, true); busy {
		return
	}
	defer a.refusing.Delete(heard.Chat)
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	card := channel.Card{Parts: []channel.Part{{Text: a.say(why), Style: channel.Prose}}}
	if _, err := a.Post(ctx, channel.Outgoing{Chat: heard.Chat, Card: card, Answers: heard.Event}); err != nil {
		a.log.Debug("could not explain why a message was ignored", zap.Error(err))
	}
}
