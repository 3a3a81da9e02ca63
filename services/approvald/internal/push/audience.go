package push

import (
	"maps"
	"slices"

	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/approval"
)

// People is who owns which devices, and is in which groups.
type People interface {
	access.Membership
	Devices(person string) []string
}

// candidates returns the subscriptions that might be sent a record; mayReceive decides. Where the record names its
// reviewers it looks up just their devices, so that a request costs no more for everybody else's.
func (s *Service) candidates(record *approval.Record) []*subscription {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !record.Routed || record.Reviewers == nil || len(s.subscriptions) == len(s.seeEverything) {
		return slices.Collect(maps.Values(s.subscriptions))
	}
	found := maps.Clone(s.seeEverything)
	for person := range record.Listed(s.Names.Members) {
		for _, device := range s.Names.Devices(person) {
			if sub := s.subscriptions[device]; sub != nil {
				found[device] = sub
			}
		}
	}
	return slices.Collect(maps.Values(found))
}
