// Package worker finds the programs that serve chats, and asks them what they need.
package worker

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/workerinfo"
)

const (
	programPrefix = "approval-"
	// patience is longer than a worker gives its platform, so that the worker's own message comes first.
	patience   = 30 * time.Second
	maxMessage = 1000
)

// Program returns the name of a platform's worker, and whether it is beside approvalctl or on PATH.
func Program(platform string) (name string, installed bool) {
	_, err := cli.Locate(programPrefix + platform)
	return programPrefix + platform, err == nil && platform != "edge" && config.CheckName(platform) == nil
}

// Installed returns the platforms that have a worker, by the programs' names alone: it runs none.
func Installed() []string {
	self, _ := os.Executable() // without it, PATH remains
	var platforms []string
	for _, dir := range append(filepath.SplitList(cli.Settings().Variable("PATH")), filepath.Dir(self)) {
		entries, _ := os.ReadDir(dir) // PATH often names directories that do not exist
		for _, entry := range entries {
			if platform, found := strings.CutPrefix(entry.Name(), programPrefix); found {
				platforms = append(platforms, platform)
			}
		}
	}
	slices.Sort(platforms)
	return slices.DeleteFunc(slices.Compact(platforms), func(platform string) bool {
		_, installed := Program(platform)
		return !installed
	})
}

// Command is how a worker is run.
type Command struct{ Argv, Env []string }

// Describe asks a platform's worker for its settings.
func (c Command) Describe(ctx context.Context, platform string) (workerinfo.Description, error) {
	var description workerinfo.Description
	err := c.ask(ctx, "describe", &description)
	switch {
	case err != nil:
	case description.Platform != platform:
		err = fmt.Errorf("it is for %q", description.Platform)
	default:
		err = description.Check()
	}
	if err != nil {
		return description, fmt.Errorf("the %s worker did not describe itself: %w. Upgrade it, or configure it by hand, as its own docs say", platform, err)
	}
	return description, nil
}

// RefusedError is a setting that is wrong, so that asking for another can help.
type RefusedError struct{ error }

// Check has the worker try its settings on its platform. Its error holds none of the secrets.
func (c Command) Check(ctx context.Context, secrets ...string) (workerinfo.Bot, error) {
	var bot workerinfo.Bot
	err := c.ask(ctx, "check", &bot, secrets...)
	return bot, err
}

func (c Command) ask(ctx context.Context, verb string, reply any, secrets ...string) error {
	path, err := cli.Locate(c.Argv[0])
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, append(slices.Clone(c.Argv[1:]), verb)...)
	cmd.Env, cmd.WaitDelay = c.Env, time.Second
	out, err := cmd.Output()
	failed, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return fmt.Errorf("`%s %s` gave no answer within %s", c.Argv[0], verb, patience)
	case exited && failed.ExitCode() == cli.ExitSettings:
		return RefusedError{lastMessage(failed, secrets)}
	case exited && failed.ExitCode() == cli.ExitUsage:
		return fmt.Errorf("it has no command %q", verb)
	case exited:
		return lastMessage(failed, secrets)
	case err != nil:
		return err
	case json.Unmarshal(bytes.TrimPrefix(out, []byte("\ufeff")), reply) != nil:
		return fmt.Errorf("`%s %s` did not print the JSON object that it should", c.Argv[0], verb)
	}
	return nil
}

func lastMessage(failed *exec.ExitError, secrets []string) error {
	text := strings.TrimSpace(string(failed.Stderr))
	for _, secret := range secrets {
		text = strings.ReplaceAll(text, secret, "***")
	}
	if text == "" {
		return failed
	}
	return errors.New(chattext.Cut(text[strings.LastIndexByte(text, '\n')+1:], maxMessage))
}
