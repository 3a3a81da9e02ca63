// Package audit is the format of the journal and of its exports. approvald writes it, and anybody
// who has the public key can verify it. docs/audit.md describes it.
package audit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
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
	Summary string            `json:"summary,omitzero"`
	Digest  string            `json:"digest,omitzero"`
	Details map[string]string `json:"details,omitempty"`
	// Prev is the Hash of the entry before, and empty for the very first.
	Prev string `json:"prev"`
	// Hash is the SHA-256 of the line up to this field.
	Hash string `json:"hash,omitzero"`
}

// Actor is who made a change.
type Actor struct {
	Kind    string `json:"kind"`
	ID      string `json:"id,omitzero"`
	Name    string `json:"name,omitzero"`
	Surface string `json:"surface,omitzero"`
	Via     string `json:"via,omitzero"`
}

const hashField = `,"hash":"`

var (
	errNotAnEntry = errors.New("it is no journal entry, or is cut off")
	errChanged    = errors.New("it has been changed")
)

// Encode sets the entry's Hash and returns its line, without a line break.
func (e *Entry) Encode() ([]byte, error) {
	e.Hash = ""
	object, err := json.Marshal(e, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return nil, err
	}
	hashed := bytes.TrimSuffix(object, []byte("}"))
	e.Hash = hashOf(hashed)
	return append(hashed, hashField+e.Hash+`"}`...), nil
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
