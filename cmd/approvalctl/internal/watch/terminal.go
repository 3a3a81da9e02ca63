package watch

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"golang.org/x/term"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/view"
	"github.com/approvald/approvald/internal/chattext"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

const (
	// The alternate screen, with no cursor and with pastes marked.
	enterScreen = "\x1b[?1049h\x1b[?25l\x1b[?2004h"
	leaveScreen = "\x1b[?2004l\x1b[?25h\x1b[?1049l"
	// frameInterval paces the redrawing, so that a flood of requests costs no more than a trickle.
	frameInterval = 50 * time.Millisecond
)

// session connects the model to the terminal and to approvald. Only its loop touches the model.
type session struct {
	ctx    context.Context
	client *sdk.Client
	out    *cli.Printer
	model  model
	steps  chan func()
	drawn  string
	bell   bool
	err    error
	// onShow is the request whose attachments were last looked at.
	onShow *approvaldv1.Approval
	// unsubscribe ends the present subscription.
	unsubscribe context.CancelFunc
}

func interact(ctx context.Context, client *sdk.Client, out *cli.Printer) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	cooked, err := term.MakeRaw(syscall.Stdin)
	if err != nil {
		return err
	}
	fmt.Print(enterScreen)
	defer func() {
		fmt.Print(leaveScreen)
		_ = term.Restore(syscall.Stdin, cooked)
	}()
	s := &session{ctx: ctx, client: client, out: out, steps: make(chan func())}
	s.model.service = s
	s.subscribe()
	return s.loop()
}

func (s *session) loop() error {
	// Room for keys typed ahead, so that each is timed when it was pressed.
	keys := make(chan key, 4096)
	go readKeys(os.Stdin, keys)
	frames := time.NewTicker(frameInterval)
	defer frames.Stop()
	for s.err == nil {
		select {
		case k, open := <-keys:
			if !open || !s.model.press(k) {
				return nil
			}
			s.draw()
		case step := <-s.steps:
			step()
		case <-frames.C:
			// A key that is still queued may take the answer back.
			if len(keys) == 0 {
				s.model.sendHeld(time.Now())
			}
			s.draw()
			s.readAttachments()
			if s.model.partial && len(s.model.pending) == 0 {
				// Only a new replay brings what the last one had no room for.
				s.unsubscribe()
				s.model.partial, s.model.live = false, false
				s.subscribe()
			}
		case <-s.ctx.Done():
			return nil
		}
	}
	return s.err
}

func (s *session) draw() {
	columns, rows := s.out.Size()
	var screen strings.Builder
	for i, line := range s.model.frame(columns, rows, time.Now()) {
		fmt.Fprintf(&screen, "\x1b[%d;1H\x1b[K%s", i+1, s.out.Render(line))
	}
	// A resize may have spoilt a screen whose text is the same.
	if frame := fmt.Sprint(columns, rows, screen.String()); frame != s.drawn {
		s.drawn = frame
		fmt.Print(screen.String(), "\x1b[J")
	}
	if s.bell {
		s.bell = false
		fmt.Print("\a")
	}
}

// do runs step in the loop.
func (s *session) do(step func()) {
	select {
	case s.steps <- step:
	case <-s.ctx.Done():
	}
}

func (s *session) subscribe() {
	ctx, cancel := context.WithCancel(s.ctx)
	s.unsubscribe = cancel
	go s.follow(ctx)
}

func (s *session) follow(ctx context.Context) {
	for update, err := range s.client.Subscribe(ctx, &approvaldv1.SubscribeApprovalsRequest{Notices: true, Updates: true}) {
		s.do(func() {
			if ctx.Err() != nil {
				return
			}
			s.err = err
			s.model.apply(update, time.Now())
			s.bell = s.bell || update.Notice != nil || update.Event.GetApproval().GetStatus() == approvaldv1.Status_STATUS_PENDING && !update.Event.GetQuiet()
		})
	}
}

func (s *session) resolve(req *approvaldv1.ResolveApprovalRequest) {
	go func() {
		resp, err := s.client.Resolve(s.ctx, req)
		s.do(func() { s.model.resolved(resp, err) })
	}()
}

// readAttachments fetches what a request that has come on show has only the start of.
func (s *session) readAttachments() {
	approval := s.model.current
	if approval != s.onShow && chattext.ShowsOnlyStart(approval.GetPresentation()) {
		go func() {
			whole, err := view.WithAttachments(s.ctx, s.client, approval)
			s.do(func() { s.model.attachmentsRead(approval, whole, err) })
		}()
	}
	s.onShow = approval
}

func (s *session) preview(approval *approvaldv1.Approval, terms *approvaldv1.GrantTerms) {
	go func() {
		summary, err := view.PreviewGrant(s.ctx, s.client, approval, terms)
		s.do(func() { s.model.previewed(terms, summary, err) })
	}()
}
