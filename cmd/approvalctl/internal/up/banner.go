package up

import (
	"cmp"
	"context"
	"maps"
	"os/user"
	"slices"
	"strings"
	"time"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/config"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

func (s *stack) printBanner(ctx context.Context, configured *config.Config) {
	if s.asService {
		s.out.Linef("approvald is up, with edge at %s.", s.edgeOrigin())
		return
	}
	lines := []cli.Line{nil, {cli.Green("approvald is up.")}, nil}
	row := func(label string, spans ...cli.Span) {
		lines = append(lines, append(cli.Line{cli.Dim("  " + label + strings.Repeat(" ", 9-len(label)))}, spans...))
	}
	row("Page", cli.Cyan(cmp.Or(s.site.Origin, s.edgeOrigin())+s.site.BasePath+"/"))
	if invite, err := s.firstInvite(ctx); sdk.IsUnreachable(err) && cli.Settings().HasDatabase() {
		row("Standby", cli.Plain("another approvald is active; edge and the workers reach it if APPROVALD_ADDR names both"))
	} else if err != nil {
		row("Sign in", cli.Red("no invite: "+sdk.Message(err)))
	} else if invite != nil {
		lifetime := cli.Brief(time.Until(invite.GetInvite().GetExpireTime().AsTime()))
		row("Sign in", cli.Bold(invite.GetCode()), cli.Plain("  (works once, for "+lifetime+", as admin "+invite.GetInvite().GetReviewer()+")"))
	}
	if len(configured.Channels) > 0 {
		row("Chats", cli.Plain(strings.Join(slices.Sorted(maps.Keys(configured.Channels)), ", ")))
	}
	row("State", cli.Plain(string(s.state)))
	lines = append(lines, nil, cli.Line{cli.Plain("Try it in a second terminal, and answer on the page or in a third:")}, nil)
	row("Ask", cli.Suggest("run", "--", "echo", "hello"))
	row("Answer", cli.Suggest("watch"))
	s.out.Lines(append(lines, nil,
		cli.Line{cli.Yellow("This is no security boundary:"), cli.Plain(" any program that runs as you can read the admin")},
		cli.Line{cli.Plain("token. The systemd and compose set-ups keep it from agents. Ctrl-C stops.")}, nil))
}

// firstInvite invites the user as an admin, unless a browser is enrolled already.
func (s *stack) firstInvite(ctx context.Context) (*approvaldv1.CreateInviteResponse, error) {
	token, err := cli.Settings().Token(s.state, "admin")
	if err != nil {
		return nil, err
	}
	client, err := sdk.Dial(sdk.Config{Addr: "unix:" + cli.Settings().Socket(s.state), Token: token})
	if err != nil {
		return nil, err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	known, err := client.Admin().ListReviewers(ctx, &approvaldv1.ListReviewersRequest{})
	if err != nil {
		return nil, err
	}
	for _, reviewer := range known.GetReviewers() {
		if slices.ContainsFunc(reviewer.GetIdentities(), func(id *approvaldv1.Identity) bool { return id.GetDeviceId() != "" }) {
			return nil, nil
		}
	}
	return client.Admin().CreateInvite(ctx, &approvaldv1.CreateInviteRequest{Reviewer: UserName(), Admin: true})
}

// UserName returns the reviewer's name that stands for whoever runs the command.
func UserName() string {
	if current, err := user.Current(); err == nil {
		if name, err := config.ReviewerName(current.Username); err == nil {
			return name
		}
	}
	return "admin"
}
