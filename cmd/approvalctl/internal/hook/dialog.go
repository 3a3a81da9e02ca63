package hook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/approvald/approvald/cmd/approvalctl/internal/gate"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// approvald's limits on a question, in characters.
const (
	maxQuestion    = 512
	maxChoice      = 200
	maxChoiceAbout = 1000
)

// dialog puts one of Claude Code's own dialogs to reviewers, and returns the fields that its answer adds to the tool's input.
type dialog func(context.Context, *call) (object, error)

// answerDialog denies only on the word of a person or a rule. After any failure the dialog stays at the terminal,
// where nothing but a person's answer closes it.
func (c *call) answerDialog(ctx context.Context, converse dialog) object {
	ctx, stop := c.whileNeeded(ctx)
	defer stop()
	added, err := converse(ctx, c)
	refused, isRefusal := errors.AsType[*sdk.RefusedError](err)
	switch {
	case errors.Is(err, answeredAtPrompt):
		return nil
	case isRefusal && (refused.Reason() == approvaldv1.Reason_REASON_USER || refused.Rule() != ""), errors.Is(err, errPlanChanged):
		return permissionRequest().deny(gate.Explain(err))
	case err != nil:
		return object{"systemMessage": "approvald has no answer, so give yours here: " + sdk.Message(err)}
	}
	// Claude Code ignores an allow of these tools that comes without their input.
	for name, value := range c.fields {
		if added[name] == nil {
			added[name] = value
		}
	}
	return promptAnswer(object{"behavior": "allow", "updatedInput": added})
}

// put asks one question, in what is left of the hook's time.
func (c *call) put(ctx context.Context, question *approvaldv1.QuestionAction) (*approvaldv1.Outcome, error) {
	approval, err := c.request(ctx, sdk.Request{
		Action:  &approvaldv1.Action{Kind: &approvaldv1.Action_Question{Question: question}, Workspace: c.place.Workspace()},
		Timeout: max(time.Duration(c.options.Timeout)-time.Since(c.started), time.Second), OnceOnly: true, IgnoresAllowNote: true,
	})
	return approval.GetOutcome(), err
}

type claudeQuestion struct {
	Text     string `json:"question"`
	Multiple bool   `json:"multiSelect"`
	Options  []struct {
		Label       string `json:"label"`
		Description string `json:"description"`
		Preview     string `json:"preview"`
	} `json:"options"`
}

// askQuestions asks the questions of AskUserQuestion one after another.
func askQuestions(ctx context.Context, c *call) (object, error) {
	var questions []claudeQuestion
	if json.Unmarshal(c.fields["questions"], &questions) != nil || len(questions) == 0 {
		return nil, errors.New("the hook's input has no questions")
	}
	answers := map[string]string{}
	for i, q := range questions {
		position := ""
		if len(questions) > 1 {
			position = fmt.Sprintf("(%d/%d) ", i+1, len(questions))
		}
		outcome, err := c.put(ctx, q.action(position))
		if err != nil {
			return nil, err
		}
		var parts []string
		// The outcome's labels are sanitized, and Claude Code wants its own.
		for _, index := range outcome.GetAnswer().GetChoiceIndexes() {
			parts = append(parts, q.Options[index].Label)
		}
		if text := outcome.GetAnswer().GetText(); text != "" {
			parts = append(parts, text)
		}
		answers[q.Text] = strings.Join(parts, ", ")
	}
	return object{"answers": answers}, nil
}

// action takes free text too, as the dialog at the terminal does.
func (q claudeQuestion) action(position string) *approvaldv1.QuestionAction {
	title := position + strings.Join(strings.Fields(q.Text), " ")
	action := &approvaldv1.QuestionAction{Title: gate.Excerpt(title, maxQuestion), Multiple: q.Multiple, FreeText: true}
	var detail []string
	if action.Title != title {
		detail = append(detail, q.Text)
	}
	for _, option := range q.Options {
		action.Choices = append(action.Choices, &approvaldv1.Choice{Label: gate.Excerpt(option.Label, maxChoice), Description: gate.Excerpt(option.Description, maxChoiceAbout)})
		if option.Preview != "" {
			detail = append(detail, option.Label+":\n"+option.Preview)
		}
	}
	action.Detail = strings.Join(detail, "\n\n")
	return action
}

var errPlanChanged = errors.New("the plan changed while it waited for approval; present it again")

// askAboutPlan shows the plan of ExitPlanMode, which Claude Code has read from the plan's file.
func askAboutPlan(ctx context.Context, c *call) (object, error) {
	plan, path := c.text("plan"), c.text("planFilePath")
	if strings.TrimSpace(plan) == "" {
		return nil, errors.New("the hook's input has no plan to show")
	}
	before, _ := os.ReadFile(path) // Not every plan has a file.
	if _, err := c.put(ctx, &approvaldv1.QuestionAction{Title: "Go ahead with this plan?", Detail: plan}); err != nil {
		return nil, err
	}
	if after, _ := os.ReadFile(path); string(after) != string(before) {
		return nil, errPlanChanged
	}
	return object{}, nil
}
