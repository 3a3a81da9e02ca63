package history

import (
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/search"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

const maxSearchBytes = 4096

// search is find for a request with a text, a reviewer or a session.
func (h *Reader) search(q ledger.Querier, caller *access.Caller, req *pb.ListHistoryRequest, before position, limit int) ([]position, error) {
	if max(len(req.Text), len(req.Reviewer), len(req.SessionKey)) > maxSearchBytes {
		return nil, fault.New(fault.TooLarge, "the text, reviewer or session to search for is over the limit of 4,096 bytes", "Search for a shorter piece.")
	}
	query := search.Query{Text: req.Text, Since: timestamp.FromProto(req.Since), Before: store.Position{Resolved: before.resolved, ID: before.id}, Limit: limit}
	require := func(label func(string) search.Label, value string) {
		if value != "" {
			query.Labels = append(query.Labels, []search.Label{label(value)})
		}
	}
	require(search.Session, req.SessionKey)
	require(search.Reviewer, req.Reviewer)
	require(search.Agent, req.AgentId)
	require(search.Kind, words.Of(req.Kind))
	require(search.Status, words.Of(req.Status))
	// Hidden records are left out here too, or a page token would tell of their text.
	if byViewer(caller) {
		var viewers []search.Label
		for _, key := range caller.ViewerKeys(h.names) {
			viewers = append(viewers, search.Viewer(key))
		}
		query.Labels = append(query.Labels, viewers)
	}
	matches, err := search.Find(q, query)
	found := make([]position, len(matches))
	for i, match := range matches {
		found[i] = position{match.Resolved, match.ID}
	}
	return found, err
}
