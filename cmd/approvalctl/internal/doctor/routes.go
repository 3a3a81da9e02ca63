package doctor

import (
	"context"
	"fmt"
	"slices"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/worker"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// workers returns the configured channels.
func (c check) workers(ctx context.Context, client *sdk.Client) (configured []string) {
	resp, err := approvaldv1.NewChannelServiceClient(client.Conn()).ListChannels(ctx, &approvaldv1.ListChannelsRequest{})
	if err != nil {
		c.failed(err)
	}
	for _, channel := range resp.GetChannels() {
		name, workers := channel.GetName(), channel.GetWorkers()
		if channel.GetConfigured() {
			configured = append(configured, name)
		}
		switch failedAt := channel.GetLastErrorTime(); {
		case !channel.GetConfigured():
			if len(workers) > 0 {
				c.report(warning, "Add it under channels in the configuration, or stop the worker.", "%s has a worker, but is not configured and gets no cards.", name)
			}
		case len(workers) == 0:
			c.report(problem, c.startWorker(name), "%s has no worker. Messages that wait: %d.", name, channel.GetBacklog())
		case workers[0].GetProblem() != "":
			c.report(problem, "Read the worker's log, and check its network and the bot's credentials.", "The worker of %s cannot hear its platform: %s", name, workers[0].GetProblem())
		case failedAt != nil && failedAt.AsTime().After(channel.GetLastSuccessTime().AsTime()):
			c.report(warning, "Check that the bot may write in that chat.", "The last message to %s failed at %s: %s", name, cli.Time(failedAt), channel.GetLastError())
		default:
			c.report(fine, "", "%s has a worker.", name)
		}
	}
	c.otherwise("No chat channel is configured.")
	return configured
}

func (c check) startWorker(channel string) string {
	if program, installed := worker.Program(channel); installed && c.packaged() {
		return fmt.Sprintf("Run `sudo systemctl enable --now %s`. If it stops again, `journalctl -u %[1]s` says why.", program)
	}
	return "Start its worker, or read its log to see why it stopped. If the channel is not needed, remove it from the configuration."
}

func (c check) routes(status *approvaldv1.GetStatusResponse, channels []string) {
	var used []string
	covered := false
	for i, route := range status.GetRoutes() {
		c.slips(status, i+1)
		if covered {
			continue
		}
		covered, used = route.GetCatchAll(), append(used, route.GetChannels()...)
		c.route(i+1, route)
		if len(route.GetChannels()) == 0 {
			c.withoutChat(status, fmt.Sprintf("Route %d", i+1), "Give the route a channel")
		}
	}
	if len(status.GetRoutes()) == 0 {
		c.withoutChat(status, "There is no route, so every request", c.addChat(status))
	} else if !covered {
		c.report(warning, "End the routes with one that has no match.", "A request that matches no route goes to no chat, and only admins can answer a token's.")
	}
	for _, channel := range channels {
		if !slices.Contains(used, channel) {
			c.report(warning, "Add it to a route's channels.", "No route names %s, so it gets no cards.", channel)
		}
	}
	c.otherwise("Every request has a way to a reviewer.")
}

func (c check) addChat(status *approvaldv1.GetStatusResponse) string {
	if status.GetConfigPath() == c.state.Path("config.yaml") {
		return "Add a chat with `approvalctl setup`"
	}
	return "Add a channel and a route to " + status.GetConfigPath()
}

func (c check) route(number int, route *approvaldv1.RouteStatus) {
	level := warning
	if len(route.GetAnswerableChannels()) == 0 {
		level = problem
	}
	for _, channel := range route.GetChannels() {
		if !slices.Contains(route.GetAnswerableChannels(), channel) {
			c.report(level, "List a reviewer in the route, and have them send the bot the code from `approvalctl invite NAME`.",
				"Nobody can answer route %d in %s: none of its reviewers has an account there.", number, channel)
		}
	}
}

// withoutChat judges requests that only the page and the terminal can show.
func (c check) withoutChat(status *approvaldv1.GetStatusResponse, subject, remedy string) {
	switch {
	case status.GetPushSubscriptions() > 0:
	case status.GetInboxes() > 0:
		c.report(warning, remedy+", or switch on notifications on the page.", "%s reaches people only while a page or terminal stays open.", subject)
	default:
		c.report(problem, remedy+", switch on notifications on the page, or keep the page or `approvalctl watch` open.",
			"%s reaches nobody just now, and a hook's request is denied at once.", subject)
	}
}
