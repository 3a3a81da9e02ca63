package fakeslack

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Call is one request that the app made to the Web API.
type Call struct {
	Method string
	Params map[string]string
	// Error is Slack's code for a failure, or empty.
	Error string
}

// Fault makes calls go wrong. Set one of Error, RetryAfter and Body.
type Fault struct {
	// Method and Containing (a part of any parameter) choose the calls. A zero value matches all.
	Method, Containing string
	// Times is how many calls are hit. Zero means all, until the fault is lifted.
	Times int

	Error string
	// RetryAfter returns a 429, and refuses the method in every chat for that long.
	RetryAfter time.Duration
	// Body is returned as it is, with status 200.
	Body string
}

// rateLimited is the error of a 429.
type rateLimited time.Duration

func (rateLimited) Error() string { return "ratelimited" }

var methods = map[string]struct {
	handle func(*Server, map[string]string) (object, error)
	// perMinute counts the calls of the whole workspace.
	perMinute int
}{
	"auth.test":                    {(*Server).authTest, 300},
	"apps.connections.open":        {(*Server).openConnection, 50},
	"conversations.open":           {(*Server).openConversation, 50},
	"chat.postMessage":             {(*Server).postMessage, 300},
	"chat.update":                  {(*Server).update, 50},
	"chat.postEphemeral":           {(*Server).postEphemeral, 100},
	"views.open":                   {(*Server).openView, 100},
	"files.getUploadURLExternal":   {(*Server).startUpload, 100},
	"files.completeUploadExternal": {(*Server).completeUpload, 100},
}

// Calls returns the calls of a method, oldest first.
func (s *Server) Calls(method string) []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.calls), func(call Call) bool { return call.Method != method })
}

// Inject adds a fault, and returns the function that lifts it.
func (s *Server) Inject(fault Fault) (lift func()) {
	s.change(func() { s.faults = append(s.faults, &fault) })
	return func() {
		s.change(func() { s.faults = slices.DeleteFunc(s.faults, func(f *Fault) bool { return f == &fault }) })
	}
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	call := Call{Method: r.PathValue("method"), Params: readParams(r)}
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if call.Method != "apps.connections.open" {
		token = cmp.Or(token, call.Params["token"])
	}
	var (
		fault   Fault
		result  object
		err     error
		stalled chan struct{}
	)
	s.change(func() {
		fault = s.takeFault(call)
		if result, err = s.dispatch(call, token, fault); err != nil {
			call.Error = err.Error()
		} else if call.Method == "chat.postMessage" {
			chat := s.chats[result["channel"].(string)]
			stalled = s.stalls[chat]
			delete(s.stalls, chat)
		}
		s.calls = append(s.calls, call)
	})
	if stalled != nil {
		select {
		case <-stalled:
		case <-r.Context().Done():
		case <-s.closing:
		}
	}

	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	if wait, limited := errors.AsType[rateLimited](err); limited {
		w.Header().Set("Retry-After", fmt.Sprint(math.Ceil(time.Duration(wait).Seconds())))
		w.WriteHeader(http.StatusTooManyRequests)
	}
	switch {
	case fault.Body != "":
		fmt.Fprint(w, fault.Body)
		return
	case err != nil:
		code, detail, _ := strings.Cut(err.Error(), ": ")
		result = object{"ok": false, "error": code, "response_metadata": object{"messages": []string{detail}}}
	default:
		result["ok"] = true
	}
	_ = json.NewEncoder(w).Encode(result)
}

// readParams takes a form or JSON, in which a nested value stays JSON.
func readParams(r *http.Request) map[string]string {
	params := map[string]string{}
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		_ = r.ParseForm()
		for name := range r.PostForm {
			params[name] = r.PostForm.Get(name)
		}
		return params
	}
	var fields map[string]json.RawMessage
	_ = json.NewDecoder(r.Body).Decode(&fields)
	for name, raw := range fields {
		text := string(raw)
		_ = json.Unmarshal(raw, &text)
		params[name] = text
	}
	return params
}

func (s *Server) dispatch(call Call, token string, fault Fault) (object, error) {
	method, known := methods[call.Method]
	switch {
	case !known:
		return nil, errors.New("unknown_method")
	case token == "":
		return nil, errors.New("not_authed")
	case token != s.BotToken && token != s.AppToken:
		return nil, errors.New("invalid_auth")
	case s.revoked[token]:
		return nil, errors.New("token_revoked")
	case (token == s.AppToken) != (call.Method == "apps.connections.open"):
		return nil, errors.New("not_allowed_token_type")
	case fault.Error != "" || fault.Body != "":
		return nil, errors.New(cmp.Or(fault.Error, "garbled"))
	case fault.RetryAfter > 0:
		s.blocked[call.Method] = s.now().Add(fault.RetryAfter)
	}
	if err := s.count(call.Method, "", method.perMinute); err != nil {
		return nil, err
	}
	return method.handle(s, call.Params)
}

// count takes one call from a limit. Past the limit of any one chat, the method is refused in all of them.
func (s *Server) count(method, chat string, perMinute int) error {
	now, key := s.now(), method+chat
	s.recent[key] = slices.DeleteFunc(s.recent[key], func(at time.Time) bool { return now.Sub(at) >= time.Minute })
	if len(s.recent[key]) >= perMinute && !s.blocked[method].After(now) {
		s.blocked[method] = s.recent[key][0].Add(time.Minute)
	}
	if wait := s.blocked[method].Sub(now); wait > 0 {
		return rateLimited(wait)
	}
	s.recent[key] = append(s.recent[key], now)
	return nil
}

func (s *Server) takeFault(call Call) Fault {
	for i, fault := range s.faults {
		if fault.Method != "" && fault.Method != call.Method || !strings.Contains(fmt.Sprint(call.Params), fault.Containing) {
			continue
		}
		fault.Times--
		if fault.Times == 0 {
			s.faults = slices.Delete(s.faults, i, i+1)
		}
		return *fault
	}
	return Fault{}
}

func (s *Server) authTest(map[string]string) (object, error) {
	return object{"url": "https://home.slack.example/", "team": "Home", "team_id": Team, "user": "approvald", "user_id": botUser}, nil
}
