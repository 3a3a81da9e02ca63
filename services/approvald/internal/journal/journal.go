// Package journal keeps the ordered record of every change. An entry is written in the transaction of its change,
// and carries the hash of the entry before it.
package journal

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/hmac"
	"fmt"
	"math"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/approvald/approvald/internal/audit"
	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/ledger"
	"github.com/approvald/approvald/services/approvald/internal/store"
	"github.com/approvald/approvald/services/approvald/internal/timestamp"
)

// maxTextLength bounds a summary and each detail, in characters.
const maxTextLength = 500

// Entry is what the maker of a change says about it. Its text must already be sanitized.
type Entry struct {
	Type    Type
	Subject string
	// Actor is the transaction's caller unless it is set, and approvald itself if there is none.
	Actor   access.Actor
	Summary string
	// Digest identifies what reviewers were shown.
	Digest string
	// Append deletes the Details that have an empty value.
	Details Details
	// Routine is for a change that a restart makes void anyway, so that the mark need not follow it at once.
	Routine bool
}

// Details are further facts about a change, by name.
type Details map[string]string

// Journal appends and reads entries.
type Journal struct {
	ledger *ledger.Ledger
	key    *keyring.Key
	names  access.Names
	signer ed25519.PrivateKey
	mark   mark
	// found is what the mark said at the start. marked is what this run has written to it, and belongs to the ledger's writer.
	found, marked tail
	// exporting keeps pruning away from an export, for at most pruningWaits.
	exporting    sync.RWMutex
	pruningWaits time.Duration
	// committed and pruned are the newest entries that this run has committed and pruned.
	committed, pruned atomic.Int64
	// followers is closed by the next commit. It is nil while nobody waits.
	followers atomic.Pointer[chan struct{}]
	// tail belongs to the ledger's writer.
	tail tail

	watchers watchers
	stopping <-chan struct{}
}

// tail is what the next entry continues from.
type tail struct {
	seq    int64
	hash   string
	latest timestamp.Millis
}

// Open continues the ledger's journal. markPath is a file of its own, beside the ledger. Watchers are let go when ctx ends.
func Open(ctx context.Context, l *ledger.Ledger, key *keyring.Key, names access.Names, markPath string) (*Journal, error) {
	seed := key.Digest("journal-signature")
	j := &Journal{ledger: l, key: key, names: names, signer: ed25519.NewKeyFromSeed(seed[:]), pruningWaits: time.Hour, stopping: ctx.Done()}
	last, err := lastBefore(l.Reader(ctx), math.MaxInt64)
	if err != nil {
		return nil, err
	}
	if last != nil {
		// A damaged entry does not stop the service. It stays in place, where it fails every export that includes it.
		j.tail.seq = last.Seq
		if entry, intact := j.read(last); intact {
			j.tail.hash, j.tail.latest = entry.Hash, last.Latest
		}
	}
	if j.mark, j.found, err = openMark(markPath); err != nil {
		return nil, err
	}
	return j, nil
}

// Begin appends the first entry of a run. If the ledger has gone back in time, it says so in an entry before that,
// and has onRestore run in the same transaction.
func (j *Journal) Begin(tx *ledger.Tx, started Entry, onRestore func(*ledger.Tx) error) error {
	restored, err := j.wentBack(tx, j.found)
	if err != nil {
		return err
	}
	if restored {
		return j.BeginRestored(tx, started, onRestore)
	}
	return j.Append(tx, started)
}

// BeginShared is Begin for a ledger that other machines write too, and reports whether it has gone back in time.
// This machine's mark may be missing, or name an entry that has been pruned since.
func (j *Journal) BeginShared(tx *ledger.Tx, started Entry, onRestore func(*ledger.Tx) error) (restored bool, _ error) {
	kept, err := lastBefore(tx, j.found.seq+1)
	if err != nil {
		return false, err
	}
	if kept != nil {
		if restored, err = j.wentBack(tx, j.found); err != nil {
			return false, err
		}
	}
	if restored {
		return true, j.BeginRestored(tx, started, onRestore)
	}
	return false, j.Append(tx, started)
}

// BeginRestored is Begin for a ledger that is known to have gone back in time.
func (j *Journal) BeginRestored(tx *ledger.Tx, started Entry, onRestore func(*ledger.Tx) error) error {
	entry := Entry{Type: ServiceRestored, Subject: started.Subject, Summary: "the ledger is from a backup or another machine, or has lost its latest changes"}
	if j.found.seq > 0 {
		entry.Details = Details{"replaced_seq": strconv.FormatInt(j.found.seq, 10), "replaced_hash": j.found.hash}
	}
	if err := cmp.Or(onRestore(tx), j.Append(tx, entry)); err != nil {
		return err
	}
	return j.Append(tx, started)
}

// Close closes the mark. The ledger must take no more changes.
func (j *Journal) Close() error {
	if j.marked.seq > 0 {
		j.mark.write(j.tail)
	}
	return j.mark.close()
}

// Append records a change in its own transaction. The change must fail if this does.
func (j *Journal) Append(tx *ledger.Tx, e Entry) error {
	if e.Actor == (access.Actor{}) && tx.Caller != nil {
		e.Actor = tx.Caller.Actor(j.names)
	}
	entry := audit.Entry{
		Seq: j.tail.seq + 1, Time: tx.Now.Time().UTC(), Type: string(e.Type), Subject: e.Subject, Actor: audit.Actor(cmp.Or(e.Actor, access.System)),
		Summary: chattext.Cut(e.Summary, maxTextLength), Digest: e.Digest, Details: e.Details, Prev: j.tail.hash,
	}
	for name, value := range e.Details {
		if value == "" {
			delete(e.Details, name)
		} else if len(value) > maxTextLength {
			e.Details[name] = chattext.Cut(value, maxTextLength)
		}
	}
	line := entry.Encode()
	row := &store.JournalRow{Seq: entry.Seq, Latest: max(tx.Now, j.tail.latest), Line: string(line)}
	row.Seal = j.seal(row.Latest, entry.Hash)
	if err := store.AppendJournal(tx, row); err != nil {
		return fmt.Errorf("write the journal: %w", err)
	}
	before, routine, topic := j.tail, e.Routine, e.Type.topic()
	j.tail = tail{seq: row.Seq, hash: entry.Hash, latest: row.Latest}
	tx.OnRollback(func() { j.tail = before })
	tx.OnCommit(func() {
		j.committed.Store(row.Seq)
		j.wakeFollowers()
		j.Changed(topic)
		if j.marked.seq < row.Seq && (!routine || row.Latest.Sub(j.marked.latest) >= markInterval) {
			j.marked = j.tail
			j.mark.write(j.tail)
		}
	})
	tx.Journaled()
	return nil
}

// seal keeps somebody who can write the ledger, but has no key, from getting a rewritten chain signed.
func (j *Journal) seal(latest timestamp.Millis, hash string) []byte {
	digest := j.key.Digest("journal-entry", strconv.FormatInt(int64(latest), 10), hash)
	return digest[:16]
}

func (j *Journal) sealed(row *store.JournalRow, entry *audit.Entry) bool {
	return entry.Seq == row.Seq && hmac.Equal(row.Seal, j.seal(row.Latest, entry.Hash))
}

// read returns as much of a stored entry as can be read, and whether it is as approvald wrote it.
func (j *Journal) read(row *store.JournalRow) (_ *audit.Entry, intact bool) {
	entry, err := audit.Decode([]byte(row.Line))
	if entry == nil {
		return &audit.Entry{Seq: row.Seq}, false
	}
	return entry, err == nil && j.sealed(row, entry)
}

// PublicKey returns the key that verifies exports, as PEM.
func (j *Journal) PublicKey() (string, error) {
	return audit.EncodeKey(j.signer.Public().(ed25519.PublicKey))
}

func lastBefore(q ledger.Querier, seq int64) (*store.JournalRow, error) {
	rows, err := store.JournalBefore(q, seq, 1)
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0], nil
}

// firstSince returns the sequence number of the first stored entry at or after a time, or else the next one to be written.
func firstSince(q ledger.Querier, since timestamp.Millis) (int64, error) {
	last, err := lastBefore(q, math.MaxInt64)
	if last == nil {
		return 1, err
	}
	low, high := int64(1), last.Seq+1
	for low < high {
		middle := low + (high-low)/2
		row, err := lastBefore(q, middle+1)
		switch {
		case err != nil:
			return 0, err
		case row != nil && row.Latest >= since:
			high = middle
		default:
			low = middle + 1
		}
	}
	return low, nil
}
