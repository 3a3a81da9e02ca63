// Command approvalctl asks for approvals, answers them, and runs and administers approvald.
package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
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
		// up
	)
	addGroup(root, "Ask:",
		// run
	)
	addGroup(root, "Answer:",
		// review
	)
	addGroup(root, "Administer:",
		// admin
	)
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
