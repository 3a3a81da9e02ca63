package review

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/view"
	"github.com/approvald/approvald/internal/shell"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// alwaysFlags are the flags of `allow` that shape a grant.
type alwaysFlags struct {
	wanted, yes                       bool
	suggested, session, project, tool bool
	lifetime                          cli.Duration
	prefix                            string
}

func (f *alwaysFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.wanted, "always", false, "also store a grant for this request")
	flags.BoolVar(&f.suggested, "suggested", false, "grant what approvald suggests, in the whole project")
	flags.Var(&f.lifetime, "for", "end the grant after this long, such as 8h or 7d")
	flags.BoolVar(&f.session, "session", false, "limit the grant to the session that asked")
	flags.StringVar(&f.prefix, "prefix", "", "widen the grant to commands that begin with these `words`")
	flags.BoolVar(&f.tool, "tool", false, "widen the grant to every call of this tool")
	flags.BoolVar(&f.project, "project", false, "let a --prefix or --tool grant reach the whole project")
	flags.BoolVarP(&f.yes, "yes", "y", false, "store the grant without asking")
	cmd.MarkFlagsMutuallyExclusive("suggested", "prefix", "tool")
}

func (f *alwaysFlags) check(cmd *cobra.Command, _ []string) error {
	for _, name := range []string{"suggested", "for", "session", "prefix", "tool", "project"} {
		if cmd.Flags().Changed(name) && !f.wanted {
			return fmt.Errorf("--%s shapes a grant, so it needs --always", name)
		}
	}
	if cmd.Flags().Changed("prefix") && strings.TrimSpace(f.prefix) == "" {
		return errors.New("--prefix needs at least the program's name")
	}
	if f.project && !f.suggested && !f.tool && f.prefix == "" {
		return errors.New("--project needs --prefix or --tool: an exact grant stays in its directory")
	}
	return nil
}

func (f *alwaysFlags) terms(approval *approvaldv1.Approval) (*approvaldv1.GrantTerms, error) {
	terms := &approvaldv1.GrantTerms{SessionOnly: f.session, WholeTool: f.tool, Suggested: f.suggested, WholeProject: f.project && !f.suggested}
	unsuggested := approval.GetPresentation().GetGrantOffer().GetSuggestion() == nil
	if f.suggested && unsuggested && approval.GetStatus() == approvaldv1.Status_STATUS_PENDING {
		return nil, fmt.Errorf("nothing can be suggested for %s, so nothing changed; allow it once, or leave out --suggested to grant exactly this request", approval.GetId())
	}
	if f.lifetime > 0 {
		terms.Lifetime = durationpb.New(time.Duration(f.lifetime))
	}
	if f.prefix == "" {
		return terms, nil
	}
	offered := approval.GetPresentation().GetGrantOffer().GetPrefixArguments()
	if len(offered) == 0 {
		return nil, cli.Usagef("%s is not a simple command, so it cannot be granted by --prefix", approval.GetId())
	}
	prefix, simple := shell.SimpleCommand(f.prefix)
	if !simple || !slices.Equal(prefix, offered[:min(len(prefix), len(offered))]) {
		return nil, cli.Usagef("--prefix must be whole words from the start of: %s", shell.Join(offered))
	}
	terms.PrefixLength = int32(len(prefix))
	return terms, nil
}

func (f *alwaysFlags) allow(cmd *cobra.Command, client *sdk.Client, approval *approvaldv1.Approval, note string) error {
	if err := checkOffer(approval, approvaldv1.Decision_DECISION_ALLOW_ALWAYS); err != nil {
		return err
	}
	terms, err := f.terms(approval)
	if err != nil {
		return err
	}
	req := &approvaldv1.ResolveApprovalRequest{Decision: approvaldv1.Decision_DECISION_ALLOW_ALWAYS, Note: note}
	// A requester without grants keeps its own list, which no terms can shape.
	stored := approval.GetPresentation().GetGrantOffer() != nil
	if !stored && proto.Size(terms) > 0 {
		return cli.Usagef("the requester of %s keeps its own allowlist, so only a plain --always is possible", approval.GetId())
	}
	if stored {
		req.Grant = terms
	}
	if approval.GetStatus() == approvaldv1.Status_STATUS_PENDING {
		if err := f.confirm(cmd, client, approval, terms); err != nil {
			return err
		}
	}
	resp, err := answer(cmd, client, approval, req)
	if err != nil || !stored {
		return err
	}
	if !resp.GetApplied() {
		return checkSameGrant(cmd, client, resp.GetApproval().GetOutcome().GetGrantId(), terms)
	}
	for _, id := range resp.GetApproval().GetOutcome().GetGrantIds() {
		cli.Stderr(cmd).Line(cli.Plain("End the grant with: "), cli.Suggest("grants", "revoke", id))
	}
	return nil
}

func (f *alwaysFlags) confirm(cmd *cobra.Command, client *sdk.Client, approval *approvaldv1.Approval, terms *approvaldv1.GrantTerms) error {
	summary, err := view.PreviewGrant(cmd.Context(), client, approval, terms)
	if err != nil {
		return err
	}
	cli.Stderr(cmd).Paragraph(cli.Plain(""), summary)
	if !f.yes && cli.Interactive(cmd) && !cli.Confirm(cmd, "Allow always?") {
		return errors.New("not confirmed, so nothing changed")
	}
	return nil
}

// checkSameGrant tells a repeat of this very answer from a rival's allow-always, which may cover something else.
func checkSameGrant(cmd *cobra.Command, client *sdk.Client, id string, terms *approvaldv1.GrantTerms) error {
	for grant, err := range client.ListGrants(cmd.Context(), nil) {
		if err != nil {
			return err
		}
		if grant.GetId() != id {
			continue
		}
		if !proto.Equal(cmp.Or(grant.GetTerms(), &approvaldv1.GrantTerms{}), terms) {
			return fmt.Errorf("your terms were not recorded; grant %s says: %s", id, grant.GetSummary())
		}
		return nil
	}
	return fmt.Errorf("grant %s has ended, and no new one was stored", id)
}
