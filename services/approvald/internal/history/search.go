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

// searchLength is the length of the longest filter that only the search index knows.
func searchLength(req *pb.ListHistoryRequest) int {
	return max(len(req.Text), len(req.Reviewer), len(req.SessionKey), len(req.Requester), len(req.GrantId), len(req.Rule))
}

// search is find for a request with such a filter.
func (h *Reader) search(q ledger.Querier, caller *access.Caller, req *pb.ListHistoryRequest, before position, limit int) ([]position, error) {
	if searchLength(req) > maxSearchBytes {
		return nil, fault.New(fault.TooLarge, "the text or name to search for is over the limit of 4,096 bytes", "Search for a shorter piece.")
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
	require(search.Grant, req.GrantId)
	require(search.Rule, req.Rule)
	require(search.Kind, words.Of(req.Kind))
	require(search.Status, words.Of(req.Status))
	if req.Requester != "" {
		query.Labels = append(query.Labels, []search.Label{search.Requester(req.Requester), search.Agent(req.Requester)})
	}
	// Hidden records are left out here too, or a page token would tell of their text.
	if byViewer(caller) {
		query.Labels = append(query.Labels, h.viewerLabels(caller))
	}
	matches, err := search.Find(q, query)
	found := make([]position, len(matches))
	for i, match := range matches {
		found[i] = position{match.Resolved, match.ID}
	}
	return found, err
}

// viewerLabels is never nil, which would stand for everything.
func (h *Reader) viewerLabels(caller *access.Caller) []search.Label {
	labels := []search.Label{}
	for _, key := range caller.ViewerKeys(h.names) {
		labels = append(labels, search.Viewer(key))
	}
	return labels
}

// namesFor returns who asked and who answered in what the caller may see. An agent token gets none.
func (h *Reader) namesFor(q ledger.Querier, caller *access.Caller) (requesters, reviewers []string, _ error) {
	switch {
	case caller.SeesEverything():
		return search.Names(q, nil)
	case byViewer(caller):
		return search.Names(q, h.viewerLabels(caller))
	}
	return nil, nil, nil
}
