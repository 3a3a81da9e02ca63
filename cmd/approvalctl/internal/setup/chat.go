package setup

import (
	"context"
	"errors"
	"fmt"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/gate"
	"github.com/approvald/approvald/cmd/approvalctl/internal/up"
	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/internal/shell"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

const (
	pollInterval   = 100 * time.Millisecond
	workerPatience = time.Minute
	// settlePatience bounds the waits for a reload to take effect, and for the worker to finish its messages.
	settlePatience = 10 * time.Second
	testPatience   = 2 * time.Minute
	maxInviteLife  = 7 * 24 * time.Hour
)

var errGaveUp = errors.New("gave up waiting")

// chat is the part of a run that needs approvald and the worker.
type chat struct {
	*setup
	admin *sdk.Client
	// trial is nil if approvald was running already.
	trial *up.Trial
}

// connect enrols the person and sends the test card, through the approvald that runs or else through one of its own.
func (s *setup) connect(ctx context.Context) (err error) {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	c, patience := &chat{setup: s}, min(workerPatience, time.Duration(s.wait))
	var since time.Time
	if s.newWorker {
		since = time.Now().Truncate(time.Millisecond)
	}
	outsideUp := false
	if up.Running(s.state) {
		outsideUp = !up.Reload(s.state)
	} else {
		if c.trial, err = up.StartTrial(ctx, s.state, s.channel, s.worker); err != nil {
			return err
		}
		defer c.trial.Stop()
	}
	if c.admin, err = s.dial("admin"); err != nil {
		return err
	}
	defer c.admin.Close()
	if outsideUp {
		// An error comes up again in the wait.
		if attached, _ := c.attached(ctx, since); s.changed || !attached {
			c.handOver(attached)
			patience = time.Duration(s.wait)
		}
	}
	if err := c.awaitWorker(ctx, patience, since); err != nil {
		return err
	}
	if err := c.enrol(ctx); err != nil {
		return err
	}
	if s.test || s.changed && !s.noTest {
		err = c.sendTestCard(ctx)
	}
	if c.trial != nil {
		_ = c.await(ctx, settlePatience, func() (bool, error) {
			status, err := c.status(ctx)
			return status.GetBacklog() == 0, err
		})
	}
	return err
}

// dial ignores APPROVALD_ADDR and APPROVALD_TOKEN: the files that were written belong to this machine's approvald.
func (s *setup) dial(tokenName string) (*sdk.Client, error) {
	token, err := cli.Settings().Token(s.state, tokenName)
	if err != nil {
		return nil, fmt.Errorf("read the %s token: %w; run setup as the user that runs approvald", tokenName, err)
	}
	return sdk.Dial(sdk.Config{Addr: "unix:" + cli.Settings().Socket(s.state), Token: token})
}

// await returns errGaveUp if the condition has not come true in time.
func (c *chat) await(ctx context.Context, patience time.Duration, condition func() (bool, error)) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(pollInterval) {
		met, err := condition()
		switch {
		case ctx.Err() != nil:
			return errors.New("interrupted; run setup again to go on")
		case met || err != nil:
			return err
		case c.trial != nil && c.trial.Err() != nil:
			return c.trial.Err()
		case time.Now().After(deadline):
			return errGaveUp
		}
	}
}

func (c *chat) status(ctx context.Context) (*approvaldv1.ChannelStatus, error) {
	resp, err := approvaldv1.NewChannelServiceClient(c.admin.Conn()).ListChannels(ctx, &approvaldv1.ListChannelsRequest{})
	for _, status := range resp.GetChannels() {
		if status.GetName() == c.channel {
			return status, nil
		}
	}
	return nil, err
}

// handOver lists the steps that `up` would have taken.
func (c *chat) handOver(workerAttached bool) {
	c.out.Line()
	c.out.Linef("approvald runs, but not under `approvalctl up`. Send it SIGHUP now, so that it reads that file.")
	if !workerAttached {
		c.out.Linef("Then start the worker, in place of any earlier one, and keep it running. Setup waits for it.")
		c.out.Line(cli.Cyan("  " + shell.Join(sanitize.Argv(up.WorkerCommand(c.state, c.channel, c.worker)))))
	}
	c.out.Line()
}

// attached reports whether a worker that connected since then serves the channel.
func (c *chat) attached(ctx context.Context, since time.Time) (bool, error) {
	status, err := c.status(ctx)
	return status.GetConfigured() && slices.ContainsFunc(status.GetWorkers(), func(worker *approvaldv1.WorkerStatus) bool {
		return worker.GetActive() && !worker.GetAttachTime().AsTime().Before(since)
	}), err
}

func (c *chat) awaitWorker(ctx context.Context, patience time.Duration, since time.Time) error {
	err := c.await(ctx, patience, func() (bool, error) { return c.attached(ctx, since) })
	if errors.Is(err, errGaveUp) {
		return fmt.Errorf("the %s worker has not connected; look at its log, and run setup again", c.channel)
	}
	return err
}

func (c *chat) enrolled(ctx context.Context) (bool, error) {
	resp, err := c.admin.Admin().ListReviewers(ctx, &approvaldv1.ListReviewersRequest{})
	return slices.ContainsFunc(resp.GetReviewers(), func(reviewer *approvaldv1.Reviewer) bool {
		return reviewer.GetName() == c.name &&
			slices.ContainsFunc(reviewer.GetIdentities(), func(id *approvaldv1.Identity) bool { return id.GetChannel() == c.channel })
	}), err
}

func (c *chat) enrol(ctx context.Context) error {
	enrolled, err := c.enrolled(ctx)
	if err == nil && !enrolled {
		c.changed, err = true, c.invite(ctx)
	}
	if err == nil {
		c.done("%s is enrolled in %s.", c.name, c.platform.Title)
	}
	return err
}

func (c *chat) invite(ctx context.Context) error {
	lifetime := min(time.Duration(c.wait), maxInviteLife)
	invite, err := c.admin.Admin().CreateInvite(ctx, &approvaldv1.CreateInviteRequest{Reviewer: c.name, Lifetime: durationpb.New(lifetime)})
	if err != nil {
		return err
	}
	c.out.Line()
	c.out.Line(cli.Plain("Send this code to "+c.bot.Name+" in a private chat:  "), cli.Bold(invite.GetCode()))
	if c.bot.InviteLink != "" {
		c.out.Line(cli.Plain("Or open this link and press Start:  "), cli.Cyan(c.bot.InviteLink+invite.GetCode()))
	}
	c.out.Line()
	if err = c.await(ctx, lifetime, func() (bool, error) { return c.enrolled(ctx) }); err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), settlePatience)
		defer cancel()
		// If this fails, the code still expires.
		_, _ = c.admin.Admin().RevokeInvite(ctx, &approvaldv1.RevokeInviteRequest{Id: invite.GetInvite().GetId()})
	}
	if errors.Is(err, errGaveUp) {
		return cli.Exit(cli.ExitNoAnswer, errors.New("the bot did not get the code in time; run setup again for a new one"))
	}
	return err
}

// sendTestCard succeeds if the card is answered, either way, or at least was delivered.
func (c *chat) sendTestCard(ctx context.Context) error {
	agent, err := c.dial("agent")
	if err != nil {
		return err
	}
	defer agent.Close()
	plugin := gate.Plugin("Test card from approvalctl setup", "Allow or deny it. Nothing runs either way.")
	plugin.Severity = approvaldv1.Severity_SEVERITY_INFO
	var (
		answer  *approvaldv1.Approval
		refusal error
	)
	// There is no route until approvald has reloaded.
	err = c.await(ctx, settlePatience, func() (bool, error) {
		answer, refusal = agent.Ask(ctx, sdk.Request{
			Action:  &approvaldv1.Action{Kind: &approvaldv1.Action_Plugin{Plugin: plugin}},
			Timeout: min(testPatience, time.Duration(c.wait)), OnceOnly: true,
			OnPending: func(*approvaldv1.Approval) {
				c.out.Linef("A test card is on its way. Answer it in %s.", c.platform.Title)
			},
		})
		if refused, ok := errors.AsType[*sdk.RefusedError](refusal); ok {
			answer = refused.Approval
		}
		return answer.GetOutcome().GetReason() != approvaldv1.Reason_REASON_NO_ROUTE, nil
	})
	switch outcome := answer.GetOutcome(); {
	case err != nil && !errors.Is(err, errGaveUp):
		return err
	case outcome.GetReason() == approvaldv1.Reason_REASON_USER:
		c.done("%s answered the test card.", outcome.GetResolver().GetName())
		return nil
	case outcome.GetReason() != approvaldv1.Reason_REASON_TIMEOUT:
		return fmt.Errorf("the test card: %w", refusal)
	}
	status, err := c.status(ctx)
	if err != nil {
		return err
	}
	if status.GetLastSuccessTime().AsTime().Before(answer.GetCreateTime().AsTime()) {
		return fmt.Errorf("the test card was not delivered (last error: %q); open the chat with the bot, and run setup with --test", status.GetLastError())
	}
	c.out.Line(cli.Yellow("The test card was sent, but nobody answered it."))
	return nil
}
