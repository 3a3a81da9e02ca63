// Command approvalctl asks for approvals, answers them, and runs and administers approvald.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/admin"
	"github.com/approvald/approvald/cmd/approvalctl/internal/audit"
	"github.com/approvald/approvald/cmd/approvalctl/internal/backup"
	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/deployment"
	"github.com/approvald/approvald/cmd/approvalctl/internal/doctor"
	"github.com/approvald/approvald/cmd/approvalctl/internal/hook"
	"github.com/approvald/approvald/cmd/approvalctl/internal/jobs"
	"github.com/approvald/approvald/cmd/approvalctl/internal/login"
	"github.com/approvald/approvald/cmd/approvalctl/internal/mcp"
	"github.com/approvald/approvald/cmd/approvalctl/internal/review"
	"github.com/approvald/approvald/cmd/approvalctl/internal/rules"
	"github.com/approvald/approvald/cmd/approvalctl/internal/run"
	"github.com/approvald/approvald/cmd/approvalctl/internal/service"
	"github.com/approvald/approvald/cmd/approvalctl/internal/setup"
	"github.com/approvald/approvald/cmd/approvalctl/internal/up"
	"github.com/approvald/approvald/cmd/approvalctl/internal/watch"
	"github.com/approvald/approvald/internal/version"
)

func main() {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:     "approvalctl",
		Short:   "Put a person between an agent and a dangerous action",
		Version: version.String(),
	}
	addGroup(root, "Start:",
		setup.Command(),
		up.Command(),
		service.Command(),
		deployment.Command(),
	)
	addGroup(root, "Ask:",
		run.Command(),
		run.Ask(),
		run.Wait(),
		run.Notify(),
		jobs.Inbox(),
		hook.Command(),
		mcp.Command(),
	)
	addGroup(root, cli.AnswerGroup,
		login.Command(),
		login.Logout(),
		watch.Command(),
		review.Pending(),
		review.Show(),
		review.Allow(),
		review.Deny(),
		review.Cancel(),
		review.History(),
	)
	addGroup(root, "Administer:",
		admin.Invite(),
		admin.Invites(),
		admin.Devices(),
		admin.Grants(),
		rules.Command(),
		admin.Nodes(),
		jobs.Command(),
		admin.Passkeys(),
		admin.Reviewers(),
		admin.Token(),
		audit.Command(),
		doctor.Command(),
		backup.Command(),
		backup.Restore(),
		backup.Ledger(),
	)
	root.AddCommand(run.Watchdog())
	os.Exit(cli.Execute(root))
}

// addGroup lists commands under one heading of the help. Making a command must not read or connect to anything.
func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}
