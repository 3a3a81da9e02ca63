package service

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/approvald/approvald/cmd/approvalctl/internal/atomicfile"
	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/up"
)

const (
	// A manager has launchPatience to start the process, which has startPatience to serve.
	launchPatience = 3 * time.Second
	startPatience  = 2 * time.Minute
	// stopSeconds lets `up` stop approvald, the workers and edge in turn.
	stopSeconds  = 70
	pollInterval = 100 * time.Millisecond
)

// Available reports whether the service can be installed here.
func Available() bool {
	m, err := userManager()
	_, programErr := lastingProgram()
	return err == nil && programErr == nil && m.reachable() == nil
}

// Install returns once the service serves. flags holds settings that win over the environment's.
func Install(out *cli.Printer, flags map[string]string) error {
	m, err := userManager()
	if err != nil {
		return err
	}
	program, err := lastingProgram()
	if err != nil {
		return err
	}
	before, earlier, err := installed(m)
	if err != nil {
		return err
	}
	env, err := earlier.updated(cli.Settings().Environment(), flags)
	if err != nil {
		return cli.Exit(cli.ExitSettings, err)
	}
	if err := m.reachable(); err != nil {
		return fmt.Errorf("this user has no service manager (%w); log in directly, not through su or sudo, or run `approvalctl up` under a supervisor of your own", err)
	}
	if pid := m.pid(); env.listening() && (pid == 0 || pid != up.PID(env.state())) {
		return fmt.Errorf("approvald already runs on %s, outside the service; stop it (Ctrl-C in the terminal of `approvalctl up`), and install again", env.state())
	}
	text := m.render(program, env)
	if bytes.Equal(text, before) && serves(m, env) == nil {
		if err := m.enable(); err != nil {
			return err
		}
		out.Linef("The service is installed already.")
	} else {
		if err := start(m, text, env); err != nil {
			return undo(m, before, err)
		}
		out.Linef("Installed the service, and started it.")
	}
	describe(out, m, env)
	out.Line(cli.Plain("To sign in on the page: "), cli.Suggest("invite", up.UserName(), "--admin"))
	return nil
}

func start(m manager, text []byte, env environment) error {
	if err := load(m, text); err != nil {
		return err
	}
	started, first := time.Now(), 0
	for {
		pid := m.pid()
		first = cmp.Or(first, pid)
		err := serves(m, env)
		if err == nil {
			return nil
		}
		ended := pid != first || first == 0 && time.Since(started) > launchPatience
		if ended || time.Since(started) > startPatience {
			log, _ := m.logs(10, false).Output()
			return fmt.Errorf("the service did not start: %w. Its log ends with:\n%s", err, bytes.TrimSpace(log))
		}
		time.Sleep(pollInterval)
	}
}

func load(m manager, text []byte) error {
	if err := atomicfile.Write(m.file(), text); err != nil {
		return err
	}
	if err := m.enable(); err != nil {
		return err
	}
	return m.restart()
}

// undo leaves no service behind that would fail at every login.
func undo(m manager, before []byte, cause error) error {
	outcome, restore := "Nothing was installed.", m.remove
	if before != nil {
		outcome, restore = "The service has its earlier settings again.", func() error { return load(m, before) }
	}
	if err := restore(); err != nil {
		return errors.Join(cause, err)
	}
	return fmt.Errorf("%w\n%s", cause, outcome)
}

// lastingProgram returns approvalctl's path, unless that will be gone after a reboot or a clean-up.
func lastingProgram() (string, error) {
	program, err := cli.Program()
	if err != nil {
		return "", err
	}
	if isTemporary(program) || isTemporary(resolved(program)) {
		return "", fmt.Errorf("%s is in a temporary place; put the programs somewhere that lasts, such as ~/.local/bin, and run that approvalctl", resolved(program))
	}
	if !isPlainText(program) {
		return "", fmt.Errorf("the path %q holds a control character or is not UTF-8; move the programs", program)
	}
	return program, nil
}

func isTemporary(path string) bool {
	within := func(dir string) bool {
		return strings.HasPrefix(path, dir+"/") || strings.HasPrefix(path, resolved(dir)+"/")
	}
	// `go run` builds into such a directory.
	if strings.Contains(path, "/go-build") {
		return true
	}
	// The service's own definition lasts no longer than the home directory does.
	if home, err := os.UserHomeDir(); err == nil && within(home) {
		return false
	}
	return within(filepath.Clean(os.TempDir())) || within("/tmp") || within("/var/tmp") || within("/dev/shm") || within("/run/user")
}

func resolved(path string) string {
	target, _ := filepath.EvalSymlinks(path)
	return cmp.Or(target, path)
}
