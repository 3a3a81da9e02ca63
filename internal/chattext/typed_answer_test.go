package chattext

import (
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func TestReadAnswer(t *testing.T) {
	ask := func(multiple, text bool, labels ...string) *pb.QuestionPresentation {
		question := &pb.QuestionPresentation{Multiple: multiple, FreeText: text}
		for _, label := range labels {
			question.Choices = append(question.Choices, &pb.Choice{Label: label})
		}
		return question
	}
	one, several := ask(false, false, "Postgres", "SQLite", "Yes, both"), ask(true, false, "Lint", "Unit tests", "Yes, both")
	open, numbers := ask(false, true, "Postgres"), ask(false, false, "2", "4", "1")
	for _, c := range []struct {
		question *pb.QuestionPresentation
		typed    string
		picked   []uint32
		text     string
	}{
		{one, " sqlite. ", []uint32{1}, ""},
		{one, "２", []uint32{1}, ""},
		{one, "2. SQLite", []uint32{1}, ""},
		{one, "1. SQLite", nil, ""},
		{one, "1, 2", nil, ""},
		{one, "4", nil, ""},
		{one, "not Postgres", nil, ""},
		{several, "yes, both", []uint32{2}, ""},
		{several, "unit tests，LINT, 1", []uint32{0, 1}, ""},
		{several, "1 and 3", []uint32{0, 2}, ""},
		{several, "1, 9", nil, ""},
		{several, ",", nil, ""},
		{open, "postgres", []uint32{0}, ""},
		{open, "Postgres, but 17", nil, "Postgres, but 17"},
		{open, " ", nil, ""},
		{numbers, "1", []uint32{2}, ""},
		{numbers, "b", []uint32{1}, ""},
		{numbers, "3", nil, ""},
		{ask(false, false, "go", "Go"), "Go", []uint32{1}, ""},
		{ask(false, false, "go", "Go"), "GO", nil, ""},
	} {
		answer := ReadAnswer(c.question, c.typed)
		assert.Equal(t, c.picked, answer.GetChoiceIndexes(), c.typed)
		assert.Equal(t, c.text, answer.GetText(), c.typed)
		assert.Equal(t, c.picked == nil && c.text == "", answer == nil, c.typed)
	}
}
