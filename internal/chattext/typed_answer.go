package chattext

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/width"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

var (
	listSeparator = regexp.MustCompile(`[,;\n，；、]`)
	wordSeparator = regexp.MustCompile(`(?i)\band\b|[,;，；、和\s\p{Zs}]`)
)

// ReadAnswer takes what a person typed for the choices that it names or, if the question takes text, for that.
// It returns nil if it is neither.
func ReadAnswer(question *approvaldv1.QuestionPresentation, typed string) *approvaldv1.Answer {
	readings := [][]string{{typed}}
	if question.GetMultiple() {
		readings = append(readings, listSeparator.Split(typed, -1), wordSeparator.Split(typed, -1))
	}
	for _, names := range readings {
		if picked := findChoices(question, names); len(picked) > 0 {
			return &approvaldv1.Answer{ChoiceIndexes: picked}
		}
	}
	if text := strings.TrimSpace(typed); text != "" && question.GetFreeText() {
		return &approvaldv1.Answer{Text: text}
	}
	return nil
}

// findChoices returns nothing unless every name is a choice.
func findChoices(question *approvaldv1.QuestionPresentation, names []string) (picked []uint32) {
	for _, name := range names {
		if strings.TrimSpace(name) == "" {
			continue
		}
		index, found := FindChoice(question, name)
		if !found {
			return nil
		}
		picked = append(picked, index)
	}
	slices.Sort(picked)
	return slices.Compact(picked)
}

// FindChoice returns the position of the one choice that has these words, in any letter case, or this marker.
func FindChoice(question *approvaldv1.QuestionPresentation, name string) (uint32, bool) {
	choices, markers, folded := question.GetChoices(), Markers(question), fold(name)
	for _, matches := range []func(i int) bool{
		func(i int) bool { return choices[i].GetLabel() == strings.TrimSpace(name) },
		func(i int) bool { return fold(choices[i].GetLabel()) == folded },
		func(i int) bool { return fold(markers[i]) == folded },
		func(i int) bool { return fold(markers[i]+". "+choices[i].GetLabel()) == folded },
	} {
		var found []uint32
		for i := range choices {
			if matches(i) {
				found = append(found, uint32(i))
			}
		}
		if len(found) > 0 {
			return found[0], len(found) == 1
		}
	}
	return 0, false
}

// Markers returns what stands before each choice: its number or, where "2" could also be a choice's words, a letter.
func Markers(question *approvaldv1.QuestionPresentation) []string {
	numeric := slices.ContainsFunc(question.GetChoices(), func(choice *approvaldv1.Choice) bool {
		_, err := strconv.Atoi(fold(choice.GetLabel()))
		return err == nil
	})
	markers := make([]string, len(question.GetChoices()))
	for i := range markers {
		markers[i] = strconv.Itoa(i + 1)
		if numeric {
			markers[i] = string(rune('A' + i))
		}
	}
	return markers
}

// fold removes what a phone's keyboard adds: capitals, full-width forms, spaces and a closing full stop.
func fold(text string) string {
	return strings.TrimRight(strings.Join(strings.Fields(strings.ToLower(width.Fold.String(text))), " "), ".。")
}
