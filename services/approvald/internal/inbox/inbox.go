// Package inbox keeps text for each agent until that agent has acknowledged it.
package inbox

import (
	"cmp"
	"fmt"
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const (
	defaultAgent       = "main"
	maxTextBytes       = 32 << 10
	maxSessionKeyBytes = 512
	maxPerAgent        = 1000
	maxInAll           = 20_000

	sealPurpose = "inbox message"
)

// Options is what a Service works with.
type Options struct {
	Ledger  *ledger.Ledger
	Journal *journal.Journal
	Key     *keyring.Key
	Names   access.Names
	// Stopping is closed when approvald stops.
	Stopping <-chan struct{}
}

// Service owns every agent's queue.
type Service struct {
	Options

	mu sync.Mutex
	// arrivals holds, for each agent that has been waited for, a channel that its next message closes.
	arrivals map[string]chan struct{}
}

// New returns a Service.
func New(options Options) *Service {
	return &Service{Options: options, arrivals: map[string]chan struct{}{}}
}

// AgentOf returns the agent that an id and a session key stand for. Either may be empty.
func AgentOf(agentID, sessionKey string) (string, error) {
	if len(sessionKey) > maxSessionKeyBytes {
		return "", fault.Oversized("session_key", maxSessionKeyBytes, "bytes")
	}
	agent, session := strings.ToLower(strings.TrimSpace(agentID)), strings.ToLower(strings.TrimSpace(sessionKey))
	var owner string
	if rest, qualified := strings.CutPrefix(session, "agent:"); qualified {
		owner, session, _ = strings.Cut(rest, ":")
	}
	switch {
	case strings.HasPrefix(session, "subagent:"):
		return "", fault.New(fault.InvalidRequest, "that is a subagent's session", "Name the session of the agent that started it.")
	case agent != "" && owner != "" && agent != owner:
		return "", fault.New(fault.InvalidRequest, "the session belongs to another agent than the one named", "Name only one of them.")
	}
	agent = cmp.Or(agent, owner, defaultAgent)
	if err := config.CheckName(agent); err != nil {
		return "", fault.Invalid("the agent id %v", err)
	}
	return agent, nil
}

// CheckText refuses what cannot be queued.
func CheckText(text string) error {
	if len(text) > maxTextBytes {
		return fault.Oversized("text", maxTextBytes, "bytes")
	}
	if strings.TrimSpace(text) == "" {
		return fault.Invalid("the text is blank")
	}
	return nil
}

// Send queues a caller's text.
func (s *Service) Send(caller *access.Caller, req *pb.SendMessageRequest) (*pb.SendMessageResponse, error) {
	agent, err := AgentOf(req.AgentId, req.SessionKey)
	if err := cmp.Or(err, CheckText(req.Text)); err != nil {
		return nil, err
	}
	message := &pb.InboxMessage{AgentId: agent, SessionKey: req.SessionKey, Text: req.Text, CanWait: req.CanWait, Sender: caller.Person(s.Names)}
	summary := sanitize.Line(req.Text)
	return &pb.SendMessageResponse{Message: message}, s.Ledger.WriteFor(caller, func(tx *ledger.Tx) error { return s.Put(tx, message, summary) })
}

// Put gives a checked message its id and time, and queues it. summary is its sanitized text, for the journal.
// A refusal with the reason LimitReached has changed nothing.
func (s *Service) Put(tx *ledger.Tx, message *pb.InboxMessage, summary string) error {
	if err := checkRoom(tx, message.AgentId); err != nil {
		return err
	}
	message.Id, message.CreateTime = keyring.NewID(), tx.Now.Proto()
	plain, err := proto.Marshal(message)
	if err != nil {
		return err
	}
	row := &store.InboxMessage{ID: message.Id, AgentID: message.AgentId, Created: tx.Now, Sealed: s.Key.Seal(plain, sealPurpose, message.AgentId, message.Id)}
	if err := store.InsertInboxMessage(tx, row); err != nil {
		return err
	}
	tx.OnCommit(func() { s.announce(row.AgentID) })
	return s.Journal.Append(tx, journal.Entry{
		Type: journal.MessageQueued, Subject: row.ID, Summary: summary, Details: journal.Details{"agent": row.AgentID, "job": message.JobId},
	})
}

func checkRoom(tx *ledger.Tx, agent string) error {
	full := func(limit, message string) error {
		return fault.New(fault.LimitReached, message, "Have the agent collect them, or clear them with `approvalctl inbox --agent ID --ack`.").With("limit", limit)
	}
	own, err := store.CountInbox(tx, agent)
	if own >= maxPerAgent {
		return full("messages_per_agent", fmt.Sprintf("the inbox of %s already holds %d messages", agent, maxPerAgent))
	}
	all, errAll := store.CountInboxes(tx)
	if all >= maxInAll {
		return full("messages", fmt.Sprintf("the agents' inboxes already hold %d messages", maxInAll))
	}
	return cmp.Or(err, errAll)
}

// Prune drops up to limit messages that nobody has collected since cutoff, and returns how many.
func (s *Service) Prune(tx *ledger.Tx, cutoff timestamp.Millis, limit int) (int64, error) {
	old, err := store.InboxMessagesBefore(tx, cutoff, limit)
	for _, message := range old {
		if _, err := s.delete(tx, message.AgentID, message.ID, journal.MessageExpired); err != nil {
			return 0, err
		}
	}
	return int64(len(old)), err
}

func (s *Service) delete(tx *ledger.Tx, agent, id string, why journal.Type) (bool, error) {
	deleted, err := store.DeleteInboxMessage(tx, agent, id)
	if !deleted {
		return false, err
	}
	return true, s.Journal.Append(tx, journal.Entry{Type: why, Subject: id, Details: journal.Details{"agent": agent}})
}
