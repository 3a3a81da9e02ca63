package audit

import (
	"bufio"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
)

// maxLineBytes is far above any line that approvald writes.
const maxLineBytes = 1 << 20

// Chain checks that entries follow each other. The zero value accepts any first entry.
type Chain struct {
	// First and Last are nil until an entry has been added.
	First, Last *Entry
}

// Add reads the next line, which then is Last.
func (c *Chain) Add(line []byte) error {
	e, err := Decode(line)
	switch {
	case err != nil:
		return err
	case c.Last == nil:
		c.First = e
	case e.Seq > c.Last.Seq+1:
		return fmt.Errorf("%s missing before it, or moved", entries(c.Last.Seq+1, e.Seq-1))
	case e.Seq <= c.Last.Seq:
		return fmt.Errorf("entry %d is repeated or moved: it comes after entry %d", e.Seq, c.Last.Seq)
	case e.Prev != c.Last.Hash:
		return errors.New("it does not follow from the entry before it: one of the two has been replaced")
	}
	c.Last = e
	return nil
}

func entries(first, last int64) string {
	if first == last {
		return fmt.Sprintf("entry %d is", first)
	}
	return fmt.Sprintf("entries %d to %d are", first, last)
}

// LineError names the first place at which an export is not what approvald signed.
type LineError struct {
	Line int
	Err  error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }

// Verify checks an export in constant memory. Lines may end in CRLF, and empty lines may follow the head.
func Verify(export io.Reader, key ed25519.PublicKey) (*Head, error) {
	var (
		chain  Chain
		head   *Head
		number int
	)
	lines := bufio.NewScanner(export)
	lines.Buffer(nil, maxLineBytes)
	for lines.Scan() {
		number++
		var err error
		switch line := lines.Bytes(); {
		case head != nil && len(line) == 0:
		case head != nil:
			err = errors.New("it has been added or moved after the signed head")
		case IsHead(line):
			head = new(Head)
			if *head, err = decodeHead(line, key); err == nil {
				if mismatch := chain.match(*head, number); mismatch != nil {
					return nil, mismatch
				}
			}
		default:
			err = chain.Add(line)
		}
		if err != nil {
			return nil, &LineError{number, err}
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, &LineError{number + 1, errNotAnEntry}
	case err != nil:
		return nil, err
	case head == nil:
		return nil, &LineError{number + 1, errors.New("the signed head is missing: the export is cut off")}
	}
	return head, nil
}

// match compares the chain's two ends with a head that stands on the given line.
func (c *Chain) match(head Head, line int) *LineError {
	switch {
	case c.First == nil && head.Last < head.First:
		return nil
	case c.First == nil:
		return &LineError{line, fmt.Errorf("%s missing before it, or moved", entries(head.First, head.Last))}
	case c.First.Seq > head.First:
		return &LineError{1, fmt.Errorf("%s missing before it", entries(head.First, c.First.Seq-1))}
	case c.First.Seq < head.First || c.First.Prev != head.Prev:
		return &LineError{1, errors.New("it is not the first entry that was signed")}
	case c.Last.Seq < head.Last:
		return &LineError{line, fmt.Errorf("%s missing before it, or moved", entries(c.Last.Seq+1, head.Last))}
	case c.Last.Hash != head.Hash:
		return &LineError{line - 1, errors.New("it is not the last entry that was signed: the entries up to it have been rewritten")}
	}
	return nil
}
