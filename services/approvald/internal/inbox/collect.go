package inbox

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/journal"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

const (
	defaultPageSize = 50
	maxPageSize     = 100
	maxWait         = 24 * time.Hour
)

// inboxOf returns the agent whose inbox a call is about.
func inboxOf(caller *access.Caller, named string) (string, error) {
	agent, err := AgentOf(cmp.Or(named, caller.AgentID), "")
	if err == nil && !caller.IsAdmin() && agent != caller.AgentID {
		return "", fault.New(fault.Forbidden, "this token can open only the inbox of the agent "+caller.AgentID, "Use the other agent's token.")
	}
	return agent, err
}

// List returns an agent's oldest messages, and waits for one if the request says so.
func (s *Service) List(ctx context.Context, caller *access.Caller, req *pb.ListMessagesRequest) (*pb.ListMessagesResponse, error) {
	agent, err := inboxOf(caller, req.AgentId)
	size, errSize := fault.PageSize(req.PageSize, defaultPageSize, maxPageSize)
	if err := cmp.Or(err, errSize); err != nil {
		return nil, err
	}
	wait := req.Wait.AsDuration()
	if wait < 0 || wait > maxWait {
		return nil, fault.Invalid("wait must be between zero and 24 hours")
	}
	timeout := time.After(wait)
	for {
		// Taken before the read, so that a message in between is not missed.
		arrival := s.nextArrival(agent)
		response, err := s.read(ctx, agent, size)
		switch {
		case caller.Revoked():
			return nil, fault.ErrRevoked
		case err != nil || len(response.Messages) > 0:
			return response, err
		}
		select {
		case <-arrival:
		case <-caller.Ended().Done():
		case <-timeout:
			return response, nil
		case <-s.Stopping:
			return nil, fault.ErrShuttingDown
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (s *Service) read(ctx context.Context, agent string, size int) (*pb.ListMessagesResponse, error) {
	rows, err := store.InboxMessages(s.Ledger.Reader(ctx), agent, size)
	total, errTotal := store.CountInbox(s.Ledger.Reader(ctx), agent)
	response := &pb.ListMessagesResponse{AgentId: agent, Total: total}
	for _, row := range rows {
		message := &pb.InboxMessage{}
		plain, err := s.Key.Open(row.Sealed, sealPurpose, agent, row.ID)
		if err := cmp.Or(err, proto.Unmarshal(plain, message)); err != nil {
			return nil, fmt.Errorf("read the message %s: %w", row.ID, err)
		}
		response.Messages = append(response.Messages, message)
	}
	return response, cmp.Or(err, errTotal)
}

func (s *Service) nextArrival(agent string) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.arrivals[agent] == nil {
		s.arrivals[agent] = make(chan struct{})
	}
	return s.arrivals[agent]
}

func (s *Service) announce(agent string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if arrival := s.arrivals[agent]; arrival != nil {
		close(arrival)
		delete(s.arrivals, agent)
	}
}

// Ack deletes messages that their agent has dealt with.
func (s *Service) Ack(caller *access.Caller, req *pb.AckMessagesRequest) (*pb.AckMessagesResponse, error) {
	agent, err := inboxOf(caller, req.AgentId)
	if err != nil {
		return nil, err
	}
	if len(req.Ids) > maxPerAgent {
		return nil, fault.Oversized("ids", maxPerAgent, "messages")
	}
	response := &pb.AckMessagesResponse{}
	return response, s.Ledger.WriteFor(caller, func(tx *ledger.Tx) (err error) {
		for _, id := range req.Ids {
			deleted, err := s.delete(tx, agent, id, journal.MessageAcknowledged)
			if err != nil {
				return err
			}
			if deleted {
				response.Acknowledged++
			}
		}
		response.Remaining, err = store.CountInbox(tx, agent)
		return err
	})
}
