package channel

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/logging"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/signals"
	"github.com/approvald/approvald/internal/version"
	"github.com/approvald/approvald/sdk"
)

const exitUsage = 64

const usage = `Usage: %[1]s [serve | health | describe | check | version]

Brings approvald's requests to %[2]s. Settings come from the environment,
and each secret NAME can also come from the file that NAME_FILE points to.

%[3]s
  APPROVALD_CHANNEL              which local token to use: %[2]s (default) or %[2]s/ACCOUNT
  APPROVALD_CHANNEL_LANGUAGE     en or zh (default %[4]s)
  APPROVALD_CHANNEL_HEALTH_ADDR  HOST:PORT for /healthz, /readyz and /metrics, and for "health"
  APPROVALD_STATE_DIR            where a local approvald keeps its socket and tokens
  APPROVALD_ADDR                 approvald's address, if it runs elsewhere
  APPROVALD_TOKEN                the channel token, if approvald runs elsewhere
  APPROVALD_CA_FILE              the CA of approvald's certificate
  APPROVALD_LOG_LEVEL            debug, info (default), warn or error
  APPROVALD_LOG_FORMAT           json (default) or text
`

// Main is the whole of a worker's main function, and does not return. Without arguments it serves until SIGINT or
// SIGTERM. "health" asks a running worker whether it is ready. "describe" prints the worker's settings and "check"
// tries them, both for `approvalctl setup`. "version" and "--help" print what they say.
// The exit status is 78 for a [Misconfigured] error, 64 for wrong arguments and 1 for anything else that fails.
func Main(worker Worker) {
	program := filepath.Base(os.Args[0])
	help := fmt.Sprintf(usage, program, worker.Platform, worker.settingsHelp(), cmp.Or(worker.Language, English))
	var err error
	switch strings.Join(os.Args[1:], " ") {
	case "", "serve":
		// SIGHUP is meant for approvald, but reaches workers too when it is sent to their process group.
		stopping, _ := signals.WatchService()
		err = Run(stopping, worker)
	case "health":
		var role string
		if role, err = checkHealth(readRuntimeSettings(worker).healthAddr); err == nil {
			fmt.Println(role)
		}
	case "describe":
		err = worker.describe()
	case "check":
		err = worker.check()
	case "version", "--version":
		fmt.Println(program, version.String())
	case "help", "--help", "-h":
		fmt.Print(help)
	default:
		fmt.Fprint(os.Stderr, help)
		os.Exit(exitUsage)
	}
	if err == nil {
		os.Exit(0)
	}
	logging.PrintError(program, err)
	if IsMisconfigured(err) {
		os.Exit(settings.ExitBadSettings)
	}
	os.Exit(1)
}

// Run serves until ctx ends, for a program that has a main function of its own. It reads the same settings as
// [Main]. It returns an error only if it is [Misconfigured], and that error's text holds no secret.
func Run(ctx context.Context, worker Worker) error {
	env := &Env{}
	if err := run(ctx, worker, env); err != nil {
		return Misconfigured(fmt.Errorf("%s", env.secrets.blank(err.Error())))
	}
	return nil
}

func run(ctx context.Context, worker Worker, env *Env) (err error) {
	if err := worker.format().Check(); err != nil {
		return err
	}
	chosen := readRuntimeSettings(worker)
	// Operators write locales too, such as zh-CN and en_US.UTF-8.
	primary, _, _ := strings.Cut(strings.ReplaceAll(strings.ToLower(chosen.language), "_", "-"), "-")
	if !chattext.Supported(primary) {
		return fmt.Errorf("APPROVALD_CHANNEL_LANGUAGE is %q; use en or zh", chosen.language)
	}
	worker.Language, env.Language = Language(primary), Language(primary)
	if env.Log, err = logging.NewTo(blankingWriter{os.Stderr, &env.secrets}, worker.Platform); err != nil {
		return err
	}
	defer func() { _ = env.Log.Sync() }()
	client, err := connect(chosen.channel, env)
	if err != nil {
		return err
	}
	defer client.Close()

	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(prometheus.NewCounterFunc(
		prometheus.CounterOpts{Name: "approvald_log_lines_dropped_total", Help: "Log lines that standard error did not take."},
		func() float64 { return float64(logging.DroppedLines()) }))
	env.Metrics = registry
	r := newRuntime(worker, env, client)
	if chosen.healthAddr != "" {
		server, err := serveHealth(chosen.healthAddr, &r.state, registry)
		if err != nil {
			return err
		}
		defer server.Close()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go feedWatchdog(ctx, &r.state)
	return r.run(ctx)
}

func connect(name string, env *Env) (*sdk.Client, error) {
	if err := config.CheckChannelName(name); err != nil {
		return nil, fmt.Errorf("APPROVALD_CHANNEL: %w", err)
	}
	clientConfig, err := sdk.ConfigFromEnv(settings.ChannelTokenName(name))
	if sdk.IsUnreachable(err) {
		return nil, fmt.Errorf("%w. List %s under channels in approvald's configuration file, and start or reload approvald", err, name)
	}
	if err != nil {
		return nil, err
	}
	env.Conceal(clientConfig.Token)
	return sdk.Dial(clientConfig)
}
