package cli

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

const hostile = "a\x1b[2J\r\u009b\u202eb\x07"

func TestNothingPrintedCanActOnATerminal(t *testing.T) {
	var out strings.Builder
	p := NewPrinter(&out)
	p.Linef("%s", hostile)
	p.Paragraph(Red(hostile), hostile+"\n"+hostile)
	p.Table([]string{"A", "B"}, [][]Span{{Bold(hostile), Plain(hostile)}})
	require.NoError(t, p.JSON(&approvaldv1.Approval{Id: hostile}))
	assert.False(t, strings.ContainsFunc(out.String(), func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }), "%q", out.String())
}

func TestJSONKeepsTheValuesThatItEscapes(t *testing.T) {
	var out strings.Builder
	const id = hostile + "\U000E0041 审批"
	require.NoError(t, NewPrinter(&out).JSONLine(&approvaldv1.Approval{Id: id}))
	var decoded struct{ ID string }
	require.NoError(t, json.Unmarshal([]byte(out.String()), &decoded))
	assert.Equal(t, id, decoded.ID)
}

func TestABrokenExportIsNotValidJSON(t *testing.T) {
	var out strings.Builder
	broken := errors.New("connection lost")
	err := JSONList(NewPrinter(&out), "approvals", func(yield func(*approvaldv1.Approval, error) bool) {
		_ = yield(&approvaldv1.Approval{Id: "a"}, nil) && yield(nil, broken)
	})
	require.ErrorIs(t, err, broken)
	assert.Contains(t, out.String(), `"id":"a"`)
	assert.False(t, json.Valid([]byte(out.String())))
}

func TestTablesAlignWideCharacters(t *testing.T) {
	lines := Align([][]Span{{Plain("审批"), Plain("x")}, {Plain("abc"), Plain(strings.Repeat("y", 40))}}, 30)
	assert.Equal(t, "审批  x", lines[0].String())
	assert.Equal(t, "abc   "+strings.Repeat("y", 23)+"…", lines[1].String())
}

func TestWrappingLosesNothingAndBothItAndCuttingFit(t *testing.T) {
	text := rapid.StringOf(rapid.RuneFrom([]rune("ab  审😀\u0301\x1b")))
	rapid.Check(t, func(t *rapid.T) {
		line, columns := Line{Bold(text.Draw(t, "a")), Plain(text.Draw(t, "b"))}, rapid.IntRange(2, 20).Draw(t, "columns")
		joined := ""
		for _, part := range line.Wrap(columns) {
			require.LessOrEqual(t, part.Width(), columns)
			joined += part.String()
		}
		require.Equal(t, line.String(), joined)
		require.LessOrEqual(t, line.Cut(columns).Width(), columns)
		require.Equal(t, line.Width() > columns, strings.HasSuffix(line.Cut(columns).String(), "…"))
	})
}

func TestBriefKeepsTwoUnits(t *testing.T) {
	for d, want := range map[time.Duration]string{-1: "0s", 1: "1s", 598 * time.Second: "9m58s", 2*time.Hour + time.Second: "2h", 76 * time.Hour: "3d4h"} {
		assert.Equal(t, want, Brief(d))
	}
}
