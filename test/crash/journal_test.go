package crash_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/approvald/approvald/internal/audit"
	"github.com/approvald/approvald/internal/words"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// readJournal exports the journal, once nothing is left to change.
func (c *cluster) readJournal() {
	service := c.Client("admin").Audit()
	key, err := service.GetJournalKey(c.t.Context(), &pb.GetJournalKeyRequest{})
	require.NoError(c.t, err)
	c.history.journalKey, err = audit.ParseKey([]byte(key.GetPublicKey()))
	require.NoError(c.t, err)
	stream, err := service.ExportJournal(c.t.Context(), &pb.ExportJournalRequest{})
	require.NoError(c.t, err)
	var export strings.Builder
	for {
		part, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			c.history.journal = export.String()
			return
		}
		require.NoError(c.t, err)
		export.WriteString(part.GetLines())
	}
}

func journalVerifies(h *history) []string {
	if _, err := audit.Verify(strings.NewReader(h.journal), h.journalKey); err != nil {
		return []string{err.Error()}
	}
	return nil
}

// oneEntry wants exactly one entry for each change of each approval, in order, and none for what never happened.
func oneEntry(h *history) (broken []string) {
	recorded := map[string][]string{}
	for line := range strings.Lines(h.journal) {
		// A line that has been changed is for journalVerifies to find.
		entry, _ := audit.Decode([]byte(strings.TrimSpace(line)))
		if entry != nil && strings.HasPrefix(entry.Type, "approval.") {
			recorded[entry.Subject] = append(recorded[entry.Subject], strings.TrimPrefix(entry.Type, "approval."))
		}
	}
	unexplained := maps.Clone(recorded)
	for id, final := range h.final {
		delete(unexplained, id)
		// The API does not show a withdrawal. A refused use proves one, and a cancel may have made one.
		mustBeWithdrawn := slices.ContainsFunc(h.calls[id], func(c *call) bool { return c.refusal == allowLapsed && c.via != viaNode })
		mayBeWithdrawn := final.status == allowed && slices.ContainsFunc(h.calls[id], func(c *call) bool { return c.verb == cancel })
		want := slices.Concat([]string{"requested"}, slices.Repeat([]string{"voted"}, len(strings.Fields(final.votes))), []string{words.Of(final.status)})
		switch {
		case final.consumed:
			want = append(want, "consumed")
		case mustBeWithdrawn, mayBeWithdrawn && slices.Contains(recorded[id], "withdrawn"):
			want = append(want, "withdrawn")
		}
		if !slices.Equal(recorded[id], want) {
			broken = append(broken, fmt.Sprintf("%+v needs the entries %s, but has %s", final, want, recorded[id]))
		}
	}
	for id, types := range unexplained {
		broken = append(broken, fmt.Sprintf("%s has the entries %s, but is not in the ledger", id, types))
	}
	return broken
}
