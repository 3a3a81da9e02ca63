package channel

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/workerinfo"
)

const checkTimeout = 20 * time.Second

// Setting describes one of a worker's own environment variables, for --help, `approvalctl setup` and the deployment files.
type Setting struct {
	// Name begins with APPROVALD_ and the platform. It ends in _TOKEN or _SECRET if, and only if, it is Secret.
	Name string
	// Title is what the platform calls it, such as "bot token".
	Title string
	// Help is one line.
	Help string
	// Secret values are read with [Env.Secret], never shown, and kept in files of their own.
	Secret bool
	// Required settings are asked for by setup, in order.
	Required bool
	// APIPath, if set, makes `setup --api-url URL` set this to the URL followed by the path.
	APIPath string
}

// Bot is the account that a channel has signed in to.
type Bot struct {
	// Name completes "Send this code to …".
	Name string
	// InviteLink, followed by an invite code, opens the chat and sends the code. It may be empty.
	InviteLink string
}

// BotReporter is an optional part of a [Channel]. It lets `approvalctl setup` name the bot.
type BotReporter interface {
	Bot() Bot
}

func (w Worker) describe() error {
	description := workerinfo.Description{
		Platform: w.Platform, Title: cmp.Or(w.Title, w.Platform), Language: string(w.Language), HealthPort: w.HealthPort,
		Instructions: strings.Trim(w.Instructions, "\n"), Settings: []workerinfo.Setting{},
	}
	for _, setting := range w.Settings {
		description.Settings = append(description.Settings, workerinfo.Setting(setting))
	}
	if err := description.Check(); err != nil {
		return fmt.Errorf("the worker's description is wrong: %w", err)
	}
	return printJSON(description)
}

// check opens the channel once, without approvald.
func (w Worker) check() error {
	ctx, cancel := context.WithTimeout(context.Background(), checkTimeout)
	defer cancel()
	env := &Env{Language: cmp.Or(w.Language, English), Log: zap.NewNop(), Metrics: prometheus.NewRegistry()}
	opened, err := w.Open(ctx, env)
	if err != nil {
		blanked := errors.New(env.secrets.blank(err.Error()))
		if IsMisconfigured(err) {
			return Misconfigured(blanked)
		}
		return blanked
	}
	if closer, ok := opened.(io.Closer); ok {
		defer closer.Close()
	}
	var bot Bot
	if reporter, ok := opened.(BotReporter); ok {
		bot = reporter.Bot()
	}
	return printJSON(workerinfo.Bot(bot))
}

func printJSON(value any) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// settingsHelp lists the worker's own settings for --help.
func (w Worker) settingsHelp() string {
	const column = 30
	var lines strings.Builder
	for _, setting := range w.Settings {
		name := setting.Name
		if len(name) >= column {
			name += "\n" + strings.Repeat(" ", column+2)
		}
		fmt.Fprintf(&lines, "  %-*s %s\n", column, name, cmp.Or(setting.Help, setting.Title))
	}
	return strings.Trim(lines.String()+strings.Trim(w.Usage, "\n"), "\n")
}
