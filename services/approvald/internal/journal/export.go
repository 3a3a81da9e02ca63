package journal

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/approvald/approvald/internal/audit"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// rowsPerRead bounds the memory of an export or a search, and how long it holds one of the ledger's readers.
const rowsPerRead = 256

var errOvertaken = fault.New(fault.Conflict, "the export was read so slowly that its next entries have been pruned", "Nothing was signed. Export again.")

// Export sends the entries that are stored when it begins. It signs their head only if all are as approvald wrote them.
func (j *Journal) Export(ctx context.Context, req *pb.ExportJournalRequest, send func(*pb.ExportJournalResponse) error) error {
	if req.Csv {
		send = sendingCSV(send)
	}
	// Pruning waits for an export, but not for ever: a reader that stalls could otherwise fill the disk.
	j.exporting.RLock()
	allowPruning := sync.OnceFunc(j.exporting.RUnlock)
	defer allowPruning()
	defer time.AfterFunc(j.pruningWaits, allowPruning).Stop()
	committed := j.committed.Load()
	q := j.ledger.Reader(ctx)
	head := audit.Head{Time: j.ledger.Now().Time().UTC()}
	if req.Since != nil {
		head.Since = req.Since.AsTime()
	}
	var err error
	if head.First, err = firstSince(q, timestamp.FromProto(req.Since)); err != nil {
		return err
	}
	last, err := lastBefore(q, math.MaxInt64)
	if err != nil {
		return err
	}
	if last != nil {
		head.Last = last.Seq
	}
	if head.Last < committed {
		return damaged(head.Last + 1)
	}
	chain, err := j.chainBefore(q, head.First)
	if err != nil {
		return err
	}
	startsAtOldest := chain.Last == nil
	var prunedThrough int64
	for next := head.First; next <= head.Last; {
		rows, err := store.JournalFrom(q, next, int(min(rowsPerRead, head.Last-next+1)))
		if err != nil {
			return err
		}
		if j.pruned.Load() >= next {
			return errOvertaken
		}
		if len(rows) == 0 {
			return damaged(next)
		}
		var lines strings.Builder
		for _, row := range rows {
			if row.Seq != next || chain.Add([]byte(row.Line)) != nil || !j.sealed(row, chain.Last) {
				return damaged(next)
			}
			if next == head.First {
				head.Prev = chain.Last.Prev
			}
			if chain.Last.Type == string(JournalPruned) {
				prunedThrough, _ = strconv.ParseInt(chain.Last.Subject, 10, 64)
			}
			lines.WriteString(row.Line + "\n")
			head.Hash = chain.Last.Hash
			next++
		}
		if err := send(&pb.ExportJournalResponse{Lines: lines.String()}); err != nil {
			return err
		}
	}
	if startsAtOldest && head.First != prunedThrough+1 {
		return damaged(prunedThrough + 1)
	}
	signed, err := head.Sign(j.signer)
	if err != nil {
		return err
	}
	return send(&pb.ExportJournalResponse{Lines: string(signed) + "\n"})
}

func sendingCSV(send func(*pb.ExportJournalResponse) error) func(*pb.ExportJournalResponse) error {
	first := true
	return func(next *pb.ExportJournalResponse) error {
		rows, err := audit.AsCSV(next.Lines, first)
		if err != nil {
			return err
		}
		first = false
		return send(&pb.ExportJournalResponse{Lines: rows})
	}
}

// chainBefore starts a chain at the entry before seq, if one is stored. Its seal proves that the export starts early enough.
func (j *Journal) chainBefore(q ledger.Querier, seq int64) (audit.Chain, error) {
	row, err := lastBefore(q, seq)
	if row == nil {
		return audit.Chain{}, err
	}
	entry, intact := j.read(row)
	if !intact || row.Seq != seq-1 {
		return audit.Chain{}, damaged(seq - 1)
	}
	return audit.Chain{First: entry, Last: entry}, nil
}

func damaged(seq int64) error {
	return fault.New(fault.Conflict, fmt.Sprintf("the stored journal has been tampered with or damaged: entry %d is changed or missing", seq),
		"Nothing was signed. Compare the ledger with a backup or an earlier export; `--since` a later time exports the rest.")
}
