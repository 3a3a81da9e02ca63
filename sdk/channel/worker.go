package channel

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"go.uber.org/zap"

	"github.com/approvald/approvald/internal/chatcard"
	"github.com/approvald/approvald/internal/settings"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// Worker describes a worker program.
type Worker struct {
	// Platform is the first part of the channel's name, such as "telegram".
	Platform string
	// Title is the platform's name for people, such as "Telegram". It defaults to Platform.
	Title string
	// Settings are the platform's own. With them, `approvalctl setup` can set the worker up.
	Settings []Setting
	// Instructions say how to make a bot and where to find its credentials. setup shows them before it asks.
	Instructions string
	// HealthPort is the port that the deployment files suggest for the worker's health and metrics.
	HealthPort int
	// Usage is added to --help after Settings, one setting a line: two spaces, the name, and what it is.
	Usage string
	// CommandPrefix replaces the slash of a command, where the platform keeps that for itself: "!" gives "!pending",
	// and "/approvald " gives "/approvald pending". Cards and help then spell commands that way.
	CommandPrefix string
	// Language is used unless APPROVALD_CHANNEL_LANGUAGE says otherwise. It defaults to English.
	Language Language
	// CallbackBytes is the most that the platform lets a button carry: at least 60, or 0 for no limit.
	// A button names its approval by the exact id if that fits, and otherwise by the whole resolution ref.
	CallbackBytes int
	// Replies says that the channel fills in [Message.RepliesTo], so that cards mention denying by reply.
	Replies bool
	// GrantChoices makes Allow always lead to a choice between the suggested grants and the exact one, which comes as
	// a reply with buttons. Without it, Allow always stores the exact grant, and the choice can only be typed.
	GrantChoices bool
	// Open reads the platform's settings and checks its credentials. It must not start to listen, since this
	// worker may be a standby. It is retried with back-off unless its error is [Misconfigured], and meanwhile
	// the worker is running but reports the error as its problem.
	// Its context lasts as long as the worker. If the channel is an io.Closer, it is closed at the end.
	// The "check" command calls it once, without approvald.
	Open func(ctx context.Context, env *Env) (Channel, error)
}

func (w Worker) format() chatcard.Format {
	return chatcard.Format{Language: string(w.Language), Traits: &approvaldv1.WorkerTraits{
		CallbackBytes: int32(w.CallbackBytes), Replies: w.Replies, GrantChoices: w.GrantChoices, CommandPrefix: w.CommandPrefix,
	}}
}

// Language is the language of cards and replies.
type Language string

// The languages that cards come in.
const (
	English Language = "en"
	Chinese Language = "zh"
)

// Env is what a worker is given to open its channel.
type Env struct {
	// Language is the one in use, for any words that the channel adds itself.
	Language Language
	// Log blanks every value that Secret has returned or that Conceal was given.
	Log *zap.Logger
	// Metrics takes the channel's own collectors.
	Metrics prometheus.Registerer

	secrets secrets
}

// Setting returns an environment variable without the space around it, or fallback if that leaves nothing.
func (e *Env) Setting(name, fallback string) string {
	if value := strings.TrimSpace(os.Getenv(name)); value != "" {
		return value
	}
	return fallback
}

// Secret returns the variable name, or the content of the file that name_FILE points to, trimmed.
// The value is blanked in logs and in reported errors. If neither is set, the error is [Misconfigured].
func (e *Env) Secret(name string) (string, error) {
	value, err := e.OptionalSecret(name)
	if err == nil && value == "" {
		err = Misconfigured(fmt.Errorf("%[1]s is not set: set it, or set %[1]s_FILE to a file that holds it", name))
	}
	return value, err
}

// OptionalSecret is like Secret, but returns "" if neither variable is set.
func (e *Env) OptionalSecret(name string) (string, error) {
	value, err := settings.Secret(name)
	if err != nil {
		return "", Misconfigured(fmt.Errorf("read %s: %w", name, err))
	}
	e.Conceal(value)
	return value, nil
}

// Conceal blanks one more value in logs and reported errors, such as an access token that the platform issued.
func (e *Env) Conceal(secret string) { e.secrets.add(secret) }
