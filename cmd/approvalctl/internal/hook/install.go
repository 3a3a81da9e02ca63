package hook

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
)

// InstallOptions say which hook goes where.
type InstallOptions struct {
	Options
	// EveryCall gates even the harmless-looking calls that the agent would not have asked about.
	EveryCall bool
	project   bool
	file      string
}

func installCommand() *cobra.Command {
	o := &InstallOptions{Options: DefaultOptions()}
	cmd := o.command("install", "Add the hook to an agent's settings", Install)
	cmd.Long = `Add the hook to the settings of claude, codex, gemini or cursor, or of all that are found. The rest of the
file stays as it is, and a second run changes nothing.

In every mode of the agent, a call with a risk flag, or one that meets a deny or ask rule, is then
judged by approvald. Any other call reaches you only if the agent would have prompted for it.
Cursor cannot say which those are, so there you are asked about all but plain reads.`
	o.addInstallFlags(cmd)
	return cmd
}

func (o *InstallOptions) addInstallFlags(cmd *cobra.Command) {
	o.addFlags(cmd)
	cmd.Flags().BoolVar(&o.EveryCall, "every-call", false, "gate every command, edit and MCP call, whatever the agent's own permissions say")
}

func uninstallCommand() *cobra.Command {
	return new(InstallOptions).command("uninstall", "Remove the hook from an agent's settings", uninstall)
}

func (o *InstallOptions) command(verb, short string, apply func(*cli.Printer, string, InstallOptions) error) *cobra.Command {
	cmd := &cobra.Command{
		Use: verb + " [AGENT...]", Short: short, ValidArgs: Agents(),
		Args: func(_ *cobra.Command, agents []string) error {
			if o.file != "" && len(agents) != 1 {
				return errors.New("--file needs exactly one AGENT")
			}
			return CheckAgents(agents)
		},
		RunE: func(cmd *cobra.Command, agents []string) error {
			if len(agents) == 0 {
				agents = Found()
			}
			if len(agents) == 0 {
				return cli.Usagef("found no agent's settings; name one of %s", strings.Join(Agents(), ", "))
			}
			var errs []error
			for _, agent := range agents {
				errs = append(errs, apply(cli.Stdout(cmd), agent, *o))
			}
			return errors.Join(errs...)
		},
	}
	cmd.Flags().BoolVar(&o.project, "project", false, "use the settings of the project in this directory instead of yours")
	cmd.Flags().StringVar(&o.file, "file", "", "use this settings `file`, such as a managed one")
	cmd.MarkFlagsMutuallyExclusive("project", "file")
	return cmd
}

// CheckAgents refuses a name that is not among Agents.
func CheckAgents(names []string) error {
	for _, name := range names {
		if dialectNamed(name) == nil {
			return fmt.Errorf("unknown agent %q; want one of %s", name, strings.Join(Agents(), ", "))
		}
	}
	return nil
}

// Found returns the agents that have a settings directory for this user.
func Found() (names []string) {
	for _, d := range dialects {
		if dir, err := d.settings.userDir(); err == nil {
			if _, err := os.Stat(dir); err == nil {
				names = append(names, d.name)
			}
		}
	}
	return names
}

// Installed reports whether the user's settings of one of Agents have the hook, with whatever flags.
func Installed(agent string) bool {
	d := dialectNamed(agent)
	path, _ := InstallOptions{}.path(d.settings)
	text, _ := os.ReadFile(path)
	doc, err := parseDocument(text, d.settings.comments)
	if err != nil {
		return false
	}
	before := doc.bytes()
	d.removeAllBut(doc, nil)
	return !bytes.Equal(before, doc.bytes())
}

func (o InstallOptions) path(form settingsForm) (string, error) {
	switch {
	case o.file != "":
		return o.file, nil
	case o.project:
		return filepath.Abs(filepath.Join(form.dir, form.projectFile))
	}
	dir, err := form.userDir()
	return filepath.Join(dir, form.userFile), err
}

// Install adds the hook for one of Agents, and says what it did.
func Install(out *cli.Printer, agent string, o InstallOptions) error {
	d := dialectNamed(agent)
	path, err := o.path(d.settings)
	if err != nil {
		return err
	}
	wanted, err := d.handlers(o)
	if err != nil {
		return err
	}
	doc, changed, err := d.rewrite(path, wanted)
	if err != nil {
		return err
	}
	if changed {
		out.Linef("Installed the %s hook in %s.", d.title, path)
		out.Linef("  %s", d.settings.advice)
	} else {
		out.Linef("The %s hook is already in %s.", d.title, path)
	}
	if o.promptWhenDown {
		out.Linef("  %s", d.downAdvice())
	}
	if setting := switchedOff(doc); setting != "" {
		out.Line(cli.Red("  It will not run: " + setting + " in that file switches all hooks off."))
	}
	if os.Getenv("APPROVALD_TOKEN") != "" {
		out.Linef("  APPROVALD_TOKEN was not written there. The agent needs it too; or install again with APPROVALD_TOKEN_FILE.")
	}
	return nil
}

func uninstall(out *cli.Printer, agent string, o InstallOptions) error {
	d := dialectNamed(agent)
	path, err := o.path(d.settings)
	if err != nil {
		return err
	}
	_, changed, err := d.rewrite(path, nil)
	switch {
	case err != nil:
		return err
	case changed:
		out.Linef("Removed the %s hook from %s.", d.title, path)
	default:
		out.Linef("There is no %s hook in %s.", d.title, path)
	}
	return nil
}
