package fakeqq

import (
	"encoding/json"

	"github.com/coder/websocket"
)

type login struct {
	Token     string `json:"token"`
	Intents   int    `json:"intents"`
	Shard     [2]int `json:"shard"`
	SessionID string `json:"session_id"`
	Sequence  int    `json:"seq"`
}

func (s *Server) receive(sock *socket, raw []byte) {
	var frame struct {
		Op   int             `json:"op"`
		Data json.RawMessage `json:"d"`
	}
	var request login
	var lastSeen *int
	switch err := json.Unmarshal(raw, &frame); {
	case err != nil:
		s.hangUp(sock, 4002)
	case frame.Op == 1 && json.Unmarshal(frame.Data, &lastSeen) == nil:
		s.calls[Heartbeat]++
		sock.write(object{"op": 11})
	case frame.Op != 1 && frame.Op != 2 && frame.Op != 6:
		s.hangUp(sock, 4001)
	case frame.Op == 1 || sock.session != nil || json.Unmarshal(frame.Data, &request) != nil:
		s.hangUp(sock, 4002)
	case !s.authorized(request.Token):
		s.refuseLogin(sock, 4004)
	case frame.Op == 2:
		s.identify(sock, request)
	default:
		s.resume(sock, request)
	}
}

// refuseLogin sends op 9, and the reason only in the close frame after it.
func (s *Server) refuseLogin(sock *socket, code websocket.StatusCode) {
	sock.write(object{"op": 9, "d": false})
	s.hangUp(sock, code)
}

func (s *Server) identify(sock *socket, request login) {
	s.calls[Identify]++
	granted := intentMessages | intentButtons
	if s.policy.NoButtonEvents {
		granted = intentMessages
	}
	switch {
	case request.Intents == 0:
		s.refuseLogin(sock, 4013)
	case request.Intents&^granted != 0:
		s.refuseLogin(sock, 4014)
	case request.Shard != [2]int{0, 1}:
		s.refuseLogin(sock, 4010)
	default:
		id := s.newID("session-")
		sock.session = &session{intents: request.Intents, socket: sock}
		s.sessions[id] = sock.session
		sock.session.emit(object{"t": "READY", "d": object{"version": 1, "session_id": id, "user": botUser(), "shard": request.Shard}})
	}
}

func (s *Server) resume(sock *socket, request login) {
	s.calls[Resume]++
	session := s.sessions[request.SessionID]
	switch {
	case session == nil:
		s.refuseLogin(sock, 4902)
	case request.Sequence < 1 || request.Sequence > len(session.events):
		s.refuseLogin(sock, 4007)
	default:
		if session.socket != nil {
			s.hangUp(session.socket, 4009)
		}
		sock.session, session.socket = session, sock
		for _, frame := range session.events[request.Sequence:] {
			sock.write(frame)
		}
		session.emit(object{"t": "RESUMED", "d": ""})
	}
}
