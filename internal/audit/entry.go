// Package audit is the format of the journal and of its exports. approvald writes it, and anybody
// who has the public key can verify it. docs/audit.md describes it.
package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Entry is one change. Its text is sanitized, and holds no secret.
type Entry struct {
	Seq     int64             `json:"seq"`
	Time    time.Time         `json:"time"`
	Type    string            `json:"type"`
	Subject string            `json:"subject"`
	Actor   Actor             `json:"actor"`
	Summary string            `json:"summary"`
	Digest  string            `json:"digest"`
	Details map[string]string `json:"details"`
	// Prev is the Hash of the entry before, and empty for the very first.
	Prev string `json:"prev"`
	// Hash is the SHA-256 of the line up to this field.
	Hash string `json:"hash"`
}

// Actor is who made a change.
type Actor struct {
	Kind    string `json:"kind"`
	ID      string `json:"id"`
	Name    string `json:"name"`
	Surface string `json:"surface"`
	Via     string `json:"via"`
}

const hashField = `,"hash":"`

var (
	errNotAnEntry = errors.New("it is no journal entry, or is cut off")
	errChanged    = errors.New("it has been changed")
)

// Encode sets the entry's Hash and returns its line, without a line break.
// It uses no reflection, because every change waits for it, one at a time.
func (e *Entry) Encode() []byte {
	line := strconv.AppendInt(append(make([]byte, 0, 768), `{"seq":`...), e.Seq, 10)
	line = append(e.Time.AppendFormat(append(line, `,"time":"`...), time.RFC3339Nano), '"')
	line = quote(append(line, `,"type":`...), e.Type)
	line = quote(append(line, `,"subject":`...), e.Subject)
	line = quote(append(line, `,"actor":{"kind":`...), e.Actor.Kind)
	line = append(optional(line, "id", e.Actor.ID, "name", e.Actor.Name, "surface", e.Actor.Surface, "via", e.Actor.Via), '}')
	line = optional(line, "summary", e.Summary, "digest", e.Digest)
	opening := `,"details":{`
	names := make([]string, 0, 8)
	for name := range e.Details {
		names = append(names, name)
	}
	slices.Sort(names)
	for _, name := range names {
		line = quote(append(quote(append(line, opening...), name), ':'), e.Details[name])
		opening = ","
	}
	if len(e.Details) > 0 {
		line = append(line, '}')
	}
	line = quote(append(line, `,"prev":`...), e.Prev)
	e.Hash = hashOf(line)
	return append(append(append(line, hashField...), e.Hash...), `"}`...)
}

func quote(line []byte, text string) []byte {
	line, _ = jsontext.AppendQuote(line, text) // which fails only to say that it has replaced invalid UTF-8
	return line
}

// optional appends pairs of a name and a value, but for the empty values.
func optional(line []byte, pairs ...string) []byte {
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			line = quote(append(quote(append(line, ','), pairs[i]), ':'), pairs[i+1])
		}
	}
	return line
}

// Decode reads a line. If the line no longer has its own hash, the entry comes with an error.
func Decode(line []byte) (*Entry, error) {
	var e Entry
	if err := json.Unmarshal(line, &e); err != nil || e.Seq < 1 {
		return nil, errNotAnEntry
	}
	hashed, ok := bytes.CutSuffix(line, []byte(hashField+e.Hash+`"}`))
	if !ok || hashOf(hashed) != e.Hash {
		return &e, errChanged
	}
	return &e, nil
}

func hashOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Digest identifies what reviewers were shown: the SHA-256 of a presentation's JSON in the canonical form of RFC 8785.
func Digest(presentationJSON []byte) (string, error) {
	canonical := jsontext.Value(bytes.Clone(presentationJSON))
	err := canonical.Canonicalize()
	return hashOf(canonical), err
}
