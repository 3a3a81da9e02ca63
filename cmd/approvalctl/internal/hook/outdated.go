package hook

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/shell"
)

// invocation is a handler's command, taken apart.
type invocation struct {
	// launcher is the program, after any `env NAME=VALUE`. It is empty if a shell has to work it out.
	launcher, args []string
	// tail is the text from the word "hook" on.
	tail string
}

func (d *dialect) invocation(command string) (in invocation) {
	match := d.commandPattern().FindStringIndex(command)
	if match == nil {
		return in
	}
	start := strings.LastIndex(command[:match[1]], "hook")
	in.tail = command[start:]
	in.launcher, _ = shell.SimpleCommand(command[:start])
	args, _, _ := strings.Cut(command[match[1]:], " || ")
	in.args, _ = shell.SimpleCommand("hook " + args)
	return in
}

// outdated compares a file's handlers with what `hook install` writes, given the flags that they were installed with.
func (d *dialect) outdated(f agentFile) []Finding {
	flags, differences := d.closestInstall(f)
	step := d.reinstall(f, flags...)
	self, _ := cli.Program()
	var other string
	for _, h := range f.handlers {
		launcher := d.invocation(h.Command).launcher
		if len(launcher) == 0 {
			continue
		}
		program := launcher[len(launcher)-1]
		path, err := exec.LookPath(program)
		if err != nil {
			return []Finding{{true, fmt.Sprintf("The %s hook in %s runs %s, which is gone or cannot be run.", d.title, f.path, program), step}}
		}
		if !sameFile(path, self) {
			other = path
		}
	}
	switch {
	case differences > 0:
		return []Finding{{false, fmt.Sprintf("The %s hook in %s is outdated: this release installs another.", d.title, f.path), step}}
	case other != "":
		return []Finding{{false, fmt.Sprintf("The %s hook in %s runs another approvalctl, %s.", d.title, f.path, other), step}}
	}
	return nil
}

// closestInstall returns the flags with which `hook install` comes closest to a file's handlers.
func (d *dialect) closestInstall(f agentFile) (flags []string, differences int) {
	if d.screens && slices.ContainsFunc(f.handlers, func(h placedHandler) bool {
		return h.event == d.events[0].name && !slices.Contains(d.invocation(h.Command).args, "--screen")
	}) {
		return d.compareInstall(f, "--every-call")
	}
	return d.compareInstall(f)
}

// compareInstall counts the handlers that an install would add or remove. It takes the flags that the handlers
// themselves show, and extra for those that only decide which events are installed.
func (d *dialect) compareInstall(f agentFile, extra ...string) (flags []string, differences int) {
	o, parser := &InstallOptions{Options: DefaultOptions()}, &cobra.Command{FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true}}
	o.addInstallFlags(parser)
	for _, h := range f.handlers {
		_ = parser.ParseFlags(slices.Concat(d.invocation(h.Command).args, extra)) // A bad flag shows as a difference.
	}
	parser.Flags().Visit(func(flag *pflag.Flag) {
		flags = append(flags, strings.TrimSuffix("--"+flag.Name+"="+flag.Value.String(), "=true"))
	})
	wanted, _ := d.handlers(*o)
	for _, h := range f.handlers {
		if want, ok := wanted[h.event]; ok && d.sameHandler(h.handler, want) {
			delete(wanted, h.event)
		} else {
			differences++
		}
	}
	return flags, differences + len(wanted)
}

// sameHandler ignores the program's path and the connection settings, which belong to the shell that installed it.
func (d *dialect) sameHandler(a, b handler) bool {
	a.Command, b.Command = d.invocation(a.Command).tail, d.invocation(b.Command).tail
	return a == b
}

// reinstall words the step that installs a file's hook again, with its connection settings.
func (d *dialect) reinstall(f agentFile, flags ...string) string {
	var argv []string
	if launcher := d.invocation(f.handlers[0].Command).launcher; len(launcher) > 1 && launcher[0] == "env" {
		argv = launcher[:len(launcher)-1]
	}
	return "Run `" + shell.Join(slices.Concat(argv, []string{"approvalctl", "hook", "install", d.name}, f.place, flags)) + "`."
}
