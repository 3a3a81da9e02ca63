package audit

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	private = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{7}, ed25519.SeedSize))
	public  = private.Public().(ed25519.PublicKey)
	noon    = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
)

// export returns the lines of entries first to last and their head. edit may change an entry before it is hashed.
func export(t testing.TB, first, last int64, edit func(*Entry)) (lines []string) {
	head := Head{First: first, Last: last, Prev: "earlier", Hash: "earlier", Time: noon}
	for seq := first; seq <= last; seq++ {
		e := Entry{
			Seq: seq, Time: noon, Type: "approval.allowed", Subject: fmt.Sprint("job-", seq), Prev: head.Hash,
			Actor: Actor{Kind: "channel", Name: "ana"}, Summary: "make && 部署", Details: map[string]string{"reason": "user"},
		}
		if edit != nil {
			edit(&e)
		}
		line := e.Encode()
		lines, head.Hash = append(lines, string(line)), e.Hash
	}
	signed, err := head.Sign(private)
	require.NoError(t, err)
	return append(lines, string(signed))
}

func verify(lines []string) (*Head, error) {
	return Verify(strings.NewReader(strings.Join(lines, "\n")+"\n"), public)
}

func TestAWholeExportVerifies(t *testing.T) {
	lines := export(t, 5, 9, nil)
	assert.Contains(t, lines[0], `"summary":"make && 部署"`, "grep finds a command as it was written")
	for _, text := range []string{strings.Join(lines, "\n"), strings.Join(lines, "\r\n") + "\r\n\r\n"} {
		head, err := Verify(strings.NewReader(text), public)
		require.NoError(t, err)
		assert.Equal(t, [2]int64{5, 9}, [2]int64{head.First, head.Last})
	}
	_, err := verify(export(t, 10, 9, nil))
	assert.NoError(t, err, "an export of no entries")
}

func TestEveryFieldOfAnEntryIsReadBackAsItWas(t *testing.T) {
	const odd = "a \"b\" \\ \n\x1b"
	e := &Entry{
		Seq: 3, Time: noon, Type: "t", Subject: odd, Actor: Actor{"k", "i", odd, "s", "v"},
		Summary: odd, Digest: "d", Details: map[string]string{"b": odd, "a": "1"}, Prev: "p",
	}
	read, err := Decode(e.Encode())
	require.NoError(t, err)
	assert.Equal(t, e, read)
}

func TestEveryChangedByteIsFoundOnItsLine(t *testing.T) {
	lines := export(t, 1, 2, nil)
	for n, line := range lines {
		for i := range len(line) {
			flipped := []byte(line)
			flipped[i] ^= 1
			for _, altered := range []string{string(flipped), line[:i] + line[i+1:], line[:i] + " " + line[i:]} {
				_, err := verify(slices.Replace(slices.Clone(lines), n, n+1, altered))
				var place *LineError
				require.ErrorAs(t, err, &place, altered)
				require.Equal(t, n+1, place.Line, altered)
			}
		}
	}
}

func TestRearrangedExportsSayWhere(t *testing.T) {
	lines := export(t, 1, 4, nil)
	pick := func(numbers ...int) (picked []string) {
		for _, n := range numbers {
			picked = append(picked, lines[n-1])
		}
		return picked
	}
	forged := export(t, 1, 4, func(e *Entry) {
		if e.Seq == 2 {
			e.Actor.Name = "ben"
		}
	})
	for want, altered := range map[string][]string{
		"line 1: entry 1 is missing":             pick(2, 3, 4, 5),
		"line 2: entries 2 to 3 are missing":     pick(1, 4, 5),
		"line 4: entry 4 is missing":             pick(1, 2, 3, 5),
		"line 1: entries 1 to 4 are missing":     pick(5),
		"line 2: entry 2 is missing":             pick(1, 3, 2, 4, 5),
		"line 3: entry 2 is repeated":            pick(1, 2, 2, 3, 4, 5),
		"line 5: the signed head is missing":     pick(1, 2, 3, 4),
		"line 6: it has been added":              pick(1, 2, 3, 4, 5, 4),
		"line 2: it is no journal entry":         slices.Insert(pick(1, 2, 3, 4, 5), 1, ""),
		"line 1: it is no journal entry":         {strings.Repeat("x", 2*maxLineBytes)},
		"line 3: it does not follow":             slices.Concat(forged[:2], lines[2:]),
		"line 4: it is not the last entry":       slices.Concat(forged[:4], lines[4:]),
		"line 5: the signed head has been chang": append(pick(1, 2, 3, 4), strings.TrimSuffix(lines[4], "}")+`,"note":1}`),
	} {
		_, err := verify(altered)
		assert.ErrorContains(t, err, want)
	}
}

func TestAnotherKeyIsNamedAsAPossibleCause(t *testing.T) {
	text, err := EncodeKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public().(ed25519.PublicKey))
	require.NoError(t, err)
	other, err := ParseKey([]byte(strings.ReplaceAll(text, "\n", "\r\n")))
	require.NoError(t, err)
	_, err = Verify(strings.NewReader(strings.Join(export(t, 1, 1, nil), "\n")), other)
	assert.ErrorContains(t, err, "line 2: the signature does not match")

	_, err = ParseKey([]byte("apv_token"))
	assert.ErrorContains(t, err, "approvalctl audit key")
}

func TestCellsStayText(t *testing.T) {
	for cell, want := range map[string]string{
		"git push -f":       "git push -f",
		"=SUM(A1)":          "'=SUM(A1)",
		"  @cmd":            "  '@cmd",
		"-rf":               "'-rf",
		"＝1+1":              "'＝1+1",
		"true;=1+1":         "true;'=1+1",
		"12345678901234567": "'12345678901234567",
		"1e5":               "'1e5",
		"":                  "",
	} {
		assert.Equal(t, want, asText(cell))
	}
}

func TestTheDigestIgnoresSpacingAndOrder(t *testing.T) {
	one, err := Digest([]byte(`{"b": 1,  "a": "\u0026"}`))
	require.NoError(t, err)
	assert.Equal(t, hashOf([]byte(`{"a":"&","b":1}`)), one)
}
