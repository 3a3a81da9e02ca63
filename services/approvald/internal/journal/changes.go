package journal

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// changesPause is the least time between two messages to a watcher, who reads a whole list again for each.
const changesPause = 500 * time.Millisecond

// reviewerTopics are the topics of which a reviewer can list something. The others are for admins and auditors.
var reviewerTopics = []string{"approval", "grant", "passkey", "push"}

// watcher gathers the topics that have changed since its last message.
type watcher struct {
	topics []string
	wake   chan struct{}
}

type watchers struct {
	mu  sync.Mutex
	all map[*watcher]*access.Caller
}

func (t Type) topic() string {
	topic, _, _ := strings.Cut(string(t), ".")
	return topic
}

// Changed tells watchers of a change. Append does so for every entry, so this is for bookkeeping, which has none.
func (j *Journal) Changed(topic string) {
	j.watchers.mu.Lock()
	defer j.watchers.mu.Unlock()
	for w, caller := range j.watchers.all {
		if slices.Contains(w.topics, topic) || !caller.SeesEverything() && !slices.Contains(reviewerTopics, topic) {
			continue
		}
		w.topics = append(w.topics, topic)
		select {
		case w.wake <- struct{}{}:
		default:
		}
	}
}

// WatchChanges sends an empty message, and then the topics that change, until ctx ends or approvald stops.
func (j *Journal) WatchChanges(ctx context.Context, caller *access.Caller, send func(*pb.WatchChangesResponse) error) error {
	w, set := &watcher{wake: make(chan struct{}, 1)}, &j.watchers
	set.mu.Lock()
	if set.all == nil {
		set.all = map[*watcher]*access.Caller{}
	}
	set.all[w] = caller
	set.mu.Unlock()
	defer func() {
		set.mu.Lock()
		defer set.mu.Unlock()
		delete(set.all, w)
	}()

	if err := send(&pb.WatchChangesResponse{}); err != nil {
		return err
	}
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-j.stopping:
			return fault.ErrShuttingDown
		case <-w.wake:
		}
		set.mu.Lock()
		topics := w.topics
		w.topics = nil
		set.mu.Unlock()
		if len(topics) == 0 {
			continue
		}
		if err := send(&pb.WatchChangesResponse{Topics: topics}); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(changesPause):
		}
	}
}
