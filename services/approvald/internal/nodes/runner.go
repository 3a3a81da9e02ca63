package nodes

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/store"
)

// Runner returns the id of the node that goes by a name and may run commands, connected or not.
// Without a name, there must be only one such node.
func (s *Service) Runner(ctx context.Context, name string) (string, error) {
	records, err := store.Nodes(s.Ledger.Reader(ctx))
	if err != nil {
		return "", err
	}
	runs := func(r *record) bool { return slices.Contains(r.Approved.GetCommands(), commandRun) }
	if name != "" {
		// Among all nodes, so that a name does not pass to another node when its own loses the right to run.
		r, err := pick(records, name)
		if errors.Is(err, errNoNode) || err == nil && !runs(r) {
			return "", fault.New(fault.NodeUnavailable, fmt.Sprintf("no node named %s may run commands", shown(name, maxLabelLength)), "See `approvalctl nodes`.")
		} else if err != nil {
			return "", err
		}
		return r.ID, nil
	}
	records = slices.DeleteFunc(records, func(r *record) bool { return !runs(r) })
	switch len(records) {
	case 0:
		return "", fault.New(fault.NodeUnavailable, "there is no node that may run commands", "Pair one; see `approvalctl devices setup-code`.")
	case 1:
		return records[0].ID, nil
	}
	return "", fault.New(fault.AmbiguousID, "several nodes may run commands", "Name one in the job, or as jobs.node in the configuration.")
}

// IsOffline reports whether a command was not sent, because its node is not connected.
func IsOffline(err error) bool { return errors.Is(err, errOffline) }
