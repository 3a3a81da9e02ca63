package review

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/view"
	"github.com/approvald/approvald/internal/words"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

const noteUsage = "words for the requester"

// Allow returns the command that allows a request once or for good.
func Allow() *cobra.Command {
	var note string
	var answers []string
	var always alwaysFlags
	cmd := onApproval(&cobra.Command{
		Use:   "allow ID",
		Short: "Allow a request, once or --always, or --answer a question",
		Long: `Allow a request. ID may be shortened to any start that only one recent request has;
ID= means exactly that id.

--always also stores a grant, which answers the same request from now on. It prints what
the grant will cover and, on a terminal, asks you to confirm that. With --suggested it stores
the narrowest useful grants instead, such as "go test" in this project; show prints them.

A question that has choices or takes text needs --answer: a choice's words or number, or your own
words. Repeat it where several choices may be picked.

Where a request needs several people, this is one vote, and needs a reviewer's own token. The
exit status is 0 once the vote is recorded; the request stays pending until it has enough.`,
		Example: `  approvalctl allow k7qm
  approvalctl allow k7qm --answer staging
  approvalctl allow k7qm --always --suggested --session
  approvalctl allow k7qm --always --for 8h --prefix 'python3 tools/report.py'`,
		PreRunE: always.check,
	}, func(cmd *cobra.Command, client *sdk.Client, approval *approvaldv1.Approval) error {
		// approvald refuses it with the link, which must not wait for the right flags.
		if approval.GetStepUp() && approval.GetOutcome() == nil {
			_, err := answer(cmd, client, approval, &approvaldv1.ResolveApprovalRequest{Decision: approvaldv1.Decision_DECISION_ALLOW_ONCE})
			return err
		}
		if always.wanted {
			return always.allow(cmd, client, approval, note)
		}
		given, err := readAnswers(approval, answers)
		if err != nil {
			return err
		}
		_, err = answer(cmd, client, approval, &approvaldv1.ResolveApprovalRequest{Decision: approvaldv1.Decision_DECISION_ALLOW_ONCE, Note: note, Answer: given})
		return err
	})
	cmd.Flags().StringVar(&note, "note", "", noteUsage)
	cmd.Flags().StringArrayVar(&answers, "answer", nil, "the `answer` to a question; may be repeated")
	always.register(cmd)
	cmd.MarkFlagsMutuallyExclusive("answer", "always")
	return cmd
}

// Deny returns the command that denies a request.
func Deny() *cobra.Command {
	var note string
	cmd := onApproval(&cobra.Command{
		Use:     "deny ID",
		Short:   "Deny a request, with a --note if you like",
		Example: `  approvalctl deny k7qm --note 'use an upsert'`,
	}, func(cmd *cobra.Command, client *sdk.Client, approval *approvaldv1.Approval) error {
		_, err := answer(cmd, client, approval, &approvaldv1.ResolveApprovalRequest{Decision: approvaldv1.Decision_DECISION_DENY, Note: note})
		return err
	})
	cmd.Flags().StringVar(&note, "note", "", noteUsage)
	return cmd
}

func checkOffer(approval *approvaldv1.Approval, decision approvaldv1.Decision) error {
	if view.Offers(approval, decision) {
		return nil
	}
	return fmt.Errorf("%s does not offer %s, so nothing changed; it offers %s",
		approval.GetId(), words.Of(decision), strings.Join(words.List(approval.GetPresentation().GetDecisions()), ", "))
}

// answer resolves the approval, prints what the ledger then holds, and fails unless that is the decision of req.
func answer(cmd *cobra.Command, client *sdk.Client, approval *approvaldv1.Approval, req *approvaldv1.ResolveApprovalRequest) (*approvaldv1.ResolveApprovalResponse, error) {
	resp := &approvaldv1.ResolveApprovalResponse{Approval: approval}
	if approval.GetStatus() == approvaldv1.Status_STATUS_PENDING {
		if err := checkOffer(approval, req.GetDecision()); err != nil {
			return nil, err
		}
		req.Id, req.Kind = approval.GetId(), approval.GetKind()
		var err error
		if resp, err = client.Resolve(cmd.Context(), req); err != nil {
			if _, unconfirmed := errors.AsType[*sdk.UnconfirmedError](err); unconfirmed {
				err = fmt.Errorf("%w\n`approvalctl show %s` tells what the ledger holds", err, approval.GetId())
			}
			return nil, err
		}
	}
	if resp.GetVoted() {
		return resp, reportVote(cmd, resp)
	}
	outcome := resp.GetApproval().GetOutcome()
	// After a lost reply, the decision that was sent may well be this command's own.
	maybeOwn := approval.GetOutcome() == nil && outcome.GetDecision() == req.GetDecision()
	if err := report(cmd, resp, !resp.GetApplied() && !maybeOwn); err != nil {
		return nil, err
	}
	if outcome.GetDecision() != req.GetDecision() {
		return nil, fmt.Errorf("your %s was not recorded", words.Of(req.GetDecision()))
	}
	if !resp.GetApplied() && !sameAnswer(req.GetAnswer(), outcome.GetAnswer()) {
		return nil, errors.New("another answer came first, so yours was not recorded")
	}
	if resp.GetNoteMasked() {
		cli.Stderr(cmd).Paragraph(cli.Yellow("Part of your note looked like a secret. The requester gets: "), outcome.GetNote())
	} else if !resp.GetApplied() && req.GetNote() != "" && req.GetNote() != outcome.GetNote() {
		cli.Stderr(cmd).Linef("Your note was not recorded.")
	}
	return resp, nil
}

func reportVote(cmd *cobra.Command, resp *approvaldv1.ResolveApprovalResponse) error {
	if resp.GetNoteMasked() {
		cli.Stderr(cmd).Line(cli.Yellow("Part of your note looked like a secret, and was masked."))
	}
	out := cli.Stdout(cmd)
	if cli.WantsJSON(cmd) {
		return out.JSON(resp)
	}
	out.Line(view.Voted(resp.GetApproval())...)
	out.Line(out.Fit(cli.Plain("  " + view.Row(resp.GetApproval())))...)
	return nil
}

type settlement interface {
	proto.Message
	GetApproval() *approvaldv1.Approval
}

func report(cmd *cobra.Command, resp settlement, already bool) error {
	out, approval := cli.Stdout(cmd), resp.GetApproval()
	if cli.WantsJSON(cmd) {
		return out.JSON(resp)
	}
	verb := " "
	if already {
		verb = " was already "
	}
	out.Line(append(cli.Line{cli.Cyan(approval.GetId()), cli.Plain(verb)}, view.Outcome(approval)...)...)
	out.Line(out.Fit(cli.Plain("  " + view.Row(approval)))...)
	return nil
}

// Cancel returns the command that withdraws a request.
func Cancel() *cobra.Command {
	return onApproval(&cobra.Command{Use: "cancel ID", Short: "Withdraw a request without answering it"}, cancel)
}

func cancel(cmd *cobra.Command, client *sdk.Client, approval *approvaldv1.Approval) error {
	resp, err := client.Approvals().CancelApproval(cmd.Context(), &approvaldv1.CancelApprovalRequest{Id: approval.GetId()})
	if err != nil {
		return err
	}
	if err := report(cmd, resp, !resp.GetApplied()); err != nil {
		return err
	}
	switch recorded := resp.GetApproval(); {
	case recorded.GetStatus() == approvaldv1.Status_STATUS_CANCELLED:
		return nil
	case recorded.GetStatus() == approvaldv1.Status_STATUS_ALLOWED && recorded.GetOutcome().GetConsumeTime() == nil:
		return errors.New("it is too late to cancel, but the allow was unused and can no longer be used")
	}
	return errors.New("it is too late to cancel")
}
