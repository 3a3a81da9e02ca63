package fakeslack

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"
)

// responseURL lets the app answer one press or command.
type responseURL struct {
	user    *User
	chat    *Chat
	pressed string
	expires time.Time
	uses    int
}

func (s *Server) newResponseURL(user *User, chat *Chat, pressed string) string {
	secret := rand.Text()
	s.responses[secret] = &responseURL{user: user, chat: chat, pressed: pressed, expires: s.now().Add(30 * time.Minute)}
	return s.origin + "/respond/" + secret
}

func (s *Server) serveResponse(w http.ResponseWriter, r *http.Request) {
	params := readParams(r)
	message, err := readMessage(params)
	s.change(func() {
		to := s.responses[r.PathValue("secret")]
		if to == nil || to.uses == 5 || s.now().After(to.expires) {
			http.Error(w, "expired_url", http.StatusNotFound)
			return
		}
		to.uses++
		switch pressed := to.chat.find(to.pressed); {
		case err != nil:
			s.calls = append(s.calls, Call{Method: "response_url", Params: params, Error: err.Error()})
			http.Error(w, err.Error(), http.StatusBadRequest)
		case pressed != nil && params["replace_original"] != "false":
			message.Chat, message.TS = to.chat, pressed.TS
			*pressed = *message
		case params["response_type"] == "in_channel":
			to.chat.add(message)
		default:
			to.user.told = append(to.user.told, message.Text)
		}
	})
}

// trigger lets the app open one modal.
type trigger struct {
	user *User
	// expires is on the clock that only Advance moves, so that a loaded machine cannot be too late.
	expires time.Duration
	used    bool
}

func (s *Server) newTrigger(user *User) string {
	id := s.newID("trigger")
	s.triggers[id] = &trigger{user: user, expires: s.skew + 3*time.Second}
	return id
}

// Modal is an open form with one text field.
type Modal struct {
	Title, Text string

	user                 *User
	input                node
	callbackID, metadata string
}

func (s *Server) openView(params map[string]string) (object, error) {
	trigger := s.triggers[params["trigger_id"]]
	switch {
	case trigger == nil:
		return nil, errors.New("invalid_trigger_id")
	case trigger.used:
		return nil, errors.New("exchanged_trigger_id")
	case s.skew > trigger.expires:
		return nil, errors.New("expired_trigger_id")
	case len(params["view"]) > 250_000:
		return nil, errors.New("view_too_large")
	}
	trigger.used = true
	var view struct {
		Title, Submit, Close *node
		Blocks               json.RawMessage
		CallbackID           string `json:"callback_id"`
		Metadata             string `json:"private_metadata"`
	}
	var r reader
	r.require(json.Unmarshal([]byte(params["view"]), &view) == nil, "the view is not JSON")
	r.readBlocks(view.Blocks, 100)
	r.require(len(r.inputs) == 1, "the fake knows only forms with one input")
	r.textObject("submit", view.Submit, 24)
	r.textObject("close", cmp.Or(view.Close, view.Submit), 24)
	modal := &Modal{
		Title: r.textObject("the title", view.Title, 24), Text: r.Text, user: trigger.user,
		callbackID: r.limit("callback_id", view.CallbackID, 0, 255), metadata: r.limit("private_metadata", view.Metadata, 0, 3000),
	}
	if r.err != nil {
		return nil, r.err
	}
	modal.input, trigger.user.modal = r.inputs[0], modal
	return object{"view": object{"id": s.newID("V")}}, nil
}

// OpenModal presses a button, and waits for the form that it opens.
func (u *User) OpenModal(on Message, label string) (modal *Modal) {
	u.server.t.Helper()
	u.server.change(func() { u.modal = nil })
	u.Press(on, label)
	u.server.await("a modal", func() bool {
		modal = u.modal
		return modal != nil
	})
	return modal
}

// Submit sends the form with a text. It returns the error that keeps the form open, or "" if it closed.
// Like a person, it sends the form again if a loaded machine has made the worker ask for that.
func (m *Modal) Submit(text string) (refusal string) {
	m.user.server.t.Helper()
	for giveUp := time.Now().Add(patience); time.Now().Before(giveUp); {
		if refusal = m.submit(text); !strings.Contains(refusal, "not confirmed this yet") {
			break
		}
	}
	return refusal
}

func (m *Modal) submit(text string) (refusal string) {
	s := m.user.server
	s.t.Helper()
	values := object{m.input.BlockID: object{m.input.Element.ActionID: object{"type": "plain_text_input", "value": text}}}
	got := s.deliver("interactive", 0, func() object {
		return object{
			"type": "view_submission", "user": m.user.wire(), "team": object{"id": Team},
			"view": object{"type": "modal", "callback_id": m.callbackID, "private_metadata": m.metadata, "state": object{"values": values}},
		}
	})
	if got.Payload.ResponseAction != "errors" {
		return ""
	}
	return cmp.Or(got.Payload.Errors[m.input.BlockID], "an error for no field")
}
