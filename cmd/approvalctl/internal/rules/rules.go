// Package rules is `approvalctl rules`, which helps to write the rules of config.yaml.
package rules

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// Command returns the rules command.
func Command() *cobra.Command {
	cmd := &cobra.Command{Use: "rules", Short: "Try rules out, and have some proposed"}
	commands := []*cobra.Command{testCommand(), suggestCommand()}
	cmd.AddCommand(commands...)
	cli.AddJSONFlag(commands...)
	return cmd
}

func suggestCommand() *cobra.Command {
	req := &approvaldv1.SuggestRulesRequest{}
	cmd := &cobra.Command{
		Use:   "suggest",
		Short: "Print allow rules for what people always allow",
		Args:  cli.Args(),
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, _ []string) error {
			resp, err := client.Rules().SuggestRules(cmd.Context(), req)
			switch {
			case err != nil:
				return err
			case cli.WantsJSON(cmd):
				return cli.Stdout(cmd).JSON(resp)
			case len(resp.GetRules()) == 0:
				cli.Stderr(cmd).Linef("There is nothing to propose: whatever people allowed %d times or more is covered, was also denied, or is not safe to cover.", max(req.GetMinAllows(), 1))
				return nil
			}
			printRules(cli.Stdout(cmd), resp.GetRules())
			cli.Stderr(cmd).Linef("Add those that you agree with to config.yaml, and reload approvald.")
			return nil
		}),
	}
	cli.AddTimeFlag(cmd, &req.Since, "history", "look only this far back, such as 7d")
	cmd.Flags().Uint32Var(&req.MinAllows, "min", 3, "how often people must have allowed something")
	return cmd
}

// printRules quotes every value, since an agent chose the words and they go into the configuration.
func printRules(out *cli.Printer, rules []*approvaldv1.SuggestedRule) {
	out.Linef("rules:")
	for _, rule := range rules {
		var match []string
		add := func(name string, values ...string) {
			for _, value := range values {
				match = append(match, fmt.Sprintf("%s: [%s]", name, strconv.Quote(value)))
			}
		}
		add("agents", rule.GetAgentId())
		add("commands", rule.GetCommands()...)
		add("tools", rule.GetTools()...)
		add("domains", rule.GetDomains()...)
		add("under", rule.GetUnder())
		out.Linef("  - name: %q  # allowed %d times", rule.GetName(), rule.GetAllows())
		out.Linef("    match: {%s}", strings.Join(match, ", "))
		out.Linef("    decision: allow")
	}
}
