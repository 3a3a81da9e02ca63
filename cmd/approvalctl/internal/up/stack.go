package up

import (
	"context"
	"fmt"
	"net"
	"os"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/signals"
)

// reloadPatience bounds the wait for approvald to write a new channel's token.
const reloadPatience = 10 * time.Second

// stack is one run of `up`.
type stack struct {
	plan
	site        settings.Site
	edgeAddress string
	out, log    *cli.Printer
	asService   bool

	core, front *child
	configured  *config.Config
	workers     workers
	lock        *os.File
}

func (s *stack) run(ctx context.Context) error {
	ctx, hangUps, release := signals.Watch(ctx)
	defer release()
	defer s.stop()
	if err := s.start(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	for ctx.Err() == nil {
		select {
		case <-hangUps:
			if s.log.IsTerminal() && !term.IsTerminal(syscall.Stderr) {
				return nil // This hang-up is the terminal's own.
			}
			s.reload(ctx)
		case <-s.core.done:
			return s.core.err
		case <-s.front.done:
			return s.front.err
		case <-ctx.Done():
		}
	}
	s.log.Linef("Stopping.")
	return nil
}

// start brings edge up last, so that its /readyz speaks for the whole.
func (s *stack) start(ctx context.Context) error {
	if Running(s.state) {
		return fmt.Errorf("approvald already runs on %s; stop it (`approvalctl service status` says if it is the service), or set APPROVALD_STATE_DIR to another directory", s.state)
	}
	if err := s.claimAddress(); err != nil {
		return err
	}
	configured, err := config.Load(cli.Settings().ConfigPath(s.state))
	if err != nil {
		return cli.Exit(cli.ExitSettings, err)
	}
	s.configured = configured
	s.core = startChild(s.approvald(), s.log, false)
	if err := s.core.awaitAccepting(ctx, "unix", cli.Settings().Socket(s.state)); err != nil {
		return err
	}
	if s.lock, err = announce(s.state); err != nil {
		return err
	}
	s.workers = workers{plan: s.plan, log: s.log, running: map[string]*child{}, secrets: map[string]string{}}
	s.workers.match(configured.Channels)
	if err := os.WriteFile(s.state.EdgeOriginFile(), []byte(s.edgeOrigin()+"\n"), 0o600); err != nil {
		// On a full disk the admin still needs approvald, to read and to revoke.
		s.log.Line(cli.Red("Other commands will not know the page's address: " + err.Error()))
	}
	s.front = startChild(s.edge(), s.log, false)
	if err := s.front.awaitAccepting(ctx, "tcp", s.edgeAddress); err != nil {
		return err
	}
	s.printBanner(ctx, configured)
	return nil
}

func (s *stack) reload(ctx context.Context) {
	s.core.hangUp()
	s.front.hangUp()
	configured, err := config.Reload(cli.Settings().ConfigPath(s.state), s.configured)
	if err != nil {
		s.log.Line(cli.Red("The workers stay as they are: " + err.Error()))
		return
	}
	s.configured = configured
	ctx, cancel := context.WithTimeout(ctx, reloadPatience)
	defer cancel()
	for name, channel := range configured.Channels {
		for !exists(s.channelTokenFile(name, channel)) && ctx.Err() == nil {
			time.Sleep(pollInterval)
		}
	}
	s.workers.match(configured.Channels)
}

// stop ends approvald first, so that the cards in chats, and everyone who waits through edge, hear of the cancellation.
func (s *stack) stop() {
	if s.core != nil {
		s.core.stop()
	}
	if s.lock != nil {
		s.lock.Close()
	}
	s.workers.stop()
	if s.front != nil {
		s.front.stop()
		os.Remove(s.state.EdgeOriginFile())
	}
}

const pollInterval = 10 * time.Millisecond

// awaitAccepting waits until the child listens, and from then on has it restarted after a crash.
func (c *child) awaitAccepting(ctx context.Context, network, address string) error {
	for !accepts(network, address) {
		select {
		case <-c.done:
			return c.err
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
	c.proven.Store(true)
	return nil
}

func accepts(network, address string) bool {
	conn, err := net.DialTimeout(network, address, time.Second)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
