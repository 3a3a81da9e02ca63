package fakeslack

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// User is a person. What they do waits for a socket and for the app's acknowledgement, but not for the effect.
type User struct {
	ID string
	// DM is their conversation with the app.
	DM *Chat

	server *Server
	team   string
	told   []string
	modal  *Modal
}

// User adds a member of the workspace, with an id such as "U0ANA".
func (s *Server) User(id string) *User { return s.Outsider(Team, id) }

// Outsider adds a person of another workspace, whose id may equal a member's.
func (s *Server) Outsider(team, id string) *User {
	user := &User{ID: id, server: s, team: team}
	s.change(func() {
		user.DM = &Chat{ID: s.newID("D"), server: s, joined: true}
		s.users[team+"/"+id], s.chats[user.DM.ID] = user, user.DM
	})
	return user
}

func (s *Server) member(id string) *User { return s.users[Team+"/"+id] }

// Told returns the ephemeral messages that this person has seen.
func (u *User) Told() []string {
	u.server.mu.Lock()
	defer u.server.mu.Unlock()
	return slices.Clone(u.told)
}

// WaitTold returns the first ephemeral message that holds all of the texts, once there is one.
func (u *User) WaitTold(texts ...string) (found string) {
	u.server.t.Helper()
	u.server.await(fmt.Sprintf("%s to be told %q", u.ID, texts), func() bool {
		return slices.ContainsFunc(u.told, func(text string) bool {
			found = text
			return holds(text, texts)
		})
	})
	return found
}

// Press presses the button with this label.
func (u *User) Press(on Message, label string) {
	u.server.t.Helper()
	i := slices.Index(on.Labels(), label)
	if i < 0 {
		u.server.t.Fatalf("fakeslack: no button %q among %q", label, on.Labels())
	}
	u.PressButton(on, on.Buttons[i])
}

// PressButton presses any button, even one that the message does not have (any more).
func (u *User) PressButton(on Message, button Button) {
	s := u.server
	s.t.Helper()
	s.deliver("interactive", 0, func() object {
		shown := on
		if current := on.Chat.find(on.TS); current != nil {
			shown = *current
		}
		return object{
			"type": "block_actions", "user": u.wire(), "team": object{"id": Team}, "channel": object{"id": on.Chat.ID},
			"container":  object{"type": "message", "message_ts": on.TS, "channel_id": on.Chat.ID},
			"message":    object{"type": "message", "user": botUser, "ts": on.TS, "blocks": shown.blocks},
			"trigger_id": s.newTrigger(u), "response_url": s.newResponseURL(u, on.Chat, on.TS),
			"actions": []object{{"type": "button", "block_id": button.BlockID, "action_id": button.ActionID, "value": button.Value}},
		}
	})
}

// DenyWithNote denies a card through its form, and fails the test if the form stays open.
func (u *User) DenyWithNote(card Message, note string) {
	u.server.t.Helper()
	if refusal := u.OpenModal(card, "Deny with a note…").Submit(note); refusal != "" {
		u.server.t.Fatalf("fakeslack: the note was refused: %s", refusal)
	}
}

// Command types "/approvald" and the text, in any chat.
func (u *User) Command(in *Chat, text string) {
	s := u.server
	s.t.Helper()
	if u.team != Team {
		s.t.Fatal("fakeslack: an outsider does not have the app's command")
	}
	s.deliver("slash_commands", 0, func() object {
		return object{
			"command": "/approvald", "text": text, "user_id": u.ID, "team_id": Team, "channel_id": in.ID,
			"trigger_id": s.newTrigger(u), "response_url": s.newResponseURL(u, in, ""),
		}
	})
}

// Send writes the app a direct message.
func (u *User) Send(text string) {
	u.server.t.Helper()
	u.Reply(Message{Chat: u.DM}, text)
}

var (
	typedLink  = regexp.MustCompile(`https?://\S+`)
	emojiNames = strings.NewReplacer("👍", ":+1:", "✅", ":white_check_mark:", "🏽", ":skin-tone-4:")
)

// Reply writes in a message's thread. The app hears only direct messages.
func (u *User) Reply(to Message, text string) {
	s := u.server
	s.t.Helper()
	if strings.HasPrefix(text, "/") {
		s.t.Fatalf("fakeslack: Slack would keep %q to itself; use Command, or start with a space", text)
	}
	if to.Chat != u.DM {
		return
	}
	event := object{
		"type": "message", "channel_type": "im", "channel": u.DM.ID, "user": u.ID, "team": Team,
		"text": typedLink.ReplaceAllString(emojiNames.Replace(escape.Replace(text)), "<$0>"),
	}
	s.change(func() { event["ts"] = s.newTS() })
	if to.TS != "" {
		event["thread_ts"] = to.TS
	}
	if u.team != Team {
		event["user_team"] = u.team
	}
	s.SendEvent("Ev"+rand.Text(), 0, event)
}

func (u *User) wire() object { return object{"id": u.ID, "team_id": u.team} }
