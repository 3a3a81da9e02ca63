package admin

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// An id may be given by its start. minIDPrefix keeps that from meaning a request that has replaced the one seen.
const (
	minIDPrefix   = 8
	shownDeviceID = 12
)

// Devices returns the commands that pair and manage browsers, gateway clients and nodes.
func Devices() *cobra.Command {
	var reviewer, role string
	approve := deviceCommand("approve REQUEST", "Let in a device that waits", requestCandidates,
		func(ctx context.Context, devices approvaldv1.DeviceServiceClient, id string, _ []string) (proto.Message, string, error) {
			resp, err := devices.ApprovePairing(ctx, &approvaldv1.ApprovePairingRequest{RequestId: id, Reviewer: reviewer})
			return resp, "Paired " + deviceName(resp.GetDevice()) + " with " + rights(resp.GetDevice()) + ".", err
		})
	approve.Flags().StringVar(&reviewer, "reviewer", "", "also enrol it as the reviewer of this `name`")
	reject := deviceCommand("reject REQUEST", "Turn down a device that waits", requestCandidates,
		func(ctx context.Context, devices approvaldv1.DeviceServiceClient, id string, _ []string) (proto.Message, string, error) {
			resp, err := devices.RejectPairing(ctx, &approvaldv1.RejectPairingRequest{RequestId: id})
			return resp, "Rejected. The device may ask again.", err
		})
	rename := deviceCommand("rename DEVICE LABEL", "Give a device a name of your own", deviceCandidates,
		func(ctx context.Context, devices approvaldv1.DeviceServiceClient, id string, rest []string) (proto.Message, string, error) {
			resp, err := devices.RenameDevice(ctx, &approvaldv1.RenameDeviceRequest{DeviceId: id, Label: rest[0], Reviewer: reviewer})
			return resp, "Renamed to " + resp.GetDevice().GetLabel() + ".", err
		})
	rename.Flags().StringVar(&reviewer, "reviewer", "", "also enrol it as the reviewer of this `name`, if it has none")
	remove := deviceCommand("remove DEVICE", "Forget a device and close its connections", deviceCandidates,
		func(ctx context.Context, devices approvaldv1.DeviceServiceClient, id string, _ []string) (proto.Message, string, error) {
			resp, err := devices.RemoveDevice(ctx, &approvaldv1.RemoveDeviceRequest{DeviceId: id})
			return resp, "Removed. Its connections are closed and its tokens are void.", err
		})
	rotate := deviceCommand("rotate DEVICE", "Replace a device's token; it fetches the new one with the shared token", deviceCandidates,
		func(ctx context.Context, devices approvaldv1.DeviceServiceClient, id string, _ []string) (proto.Message, string, error) {
			resp, err := devices.RotateDeviceToken(ctx, &approvaldv1.RotateDeviceTokenRequest{DeviceId: id, Role: role})
			return resp, "The old " + role + " token is void. A device without the shared token has to pair again.", err
		})
	revoke := deviceCommand("revoke DEVICE", "Void a device's token, but keep it listed", deviceCandidates,
		func(ctx context.Context, devices approvaldv1.DeviceServiceClient, id string, _ []string) (proto.Message, string, error) {
			resp, err := devices.RevokeDeviceToken(ctx, &approvaldv1.RevokeDeviceTokenRequest{DeviceId: id, Role: role})
			return resp, "The " + role + " token is revoked.", err
		})
	for _, cmd := range []*cobra.Command{rotate, revoke} {
		cmd.Flags().StringVar(&role, "role", "operator", "the token's `role`: operator or node")
	}
	list := &cobra.Command{Use: "list", Short: "List waiting and paired devices", Args: cli.Args(), RunE: cli.WithAdmin(listDevices)}
	devices := group("devices", "List, pair and remove browsers, gateway clients and nodes",
		list, approve, reject, rename, remove, rotate, revoke, setupCodeCommand())
	devices.Args, devices.RunE = cobra.NoArgs, list.RunE
	cli.AddJSONFlag(devices)
	return devices
}

type (
	deviceChange     func(ctx context.Context, devices approvaldv1.DeviceServiceClient, id string, rest []string) (resp proto.Message, done string, err error)
	deviceCandidater func(*approvaldv1.ListDevicesResponse) []cli.Candidate
)

// deviceCommand makes a command whose first argument is one of the candidates.
func deviceCommand(use, short string, candidates deviceCandidater, change deviceChange) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cli.Args(strings.Fields(use)[1:]...),
		ValidArgsFunction: cli.CompleteFirst(func(ctx context.Context, client *sdk.Client) []cli.Candidate {
			listed, _ := deviceClient(client).ListDevices(ctx, &approvaldv1.ListDevicesRequest{})
			return candidates(listed)
		}),
		RunE: cli.WithAdmin(func(cmd *cobra.Command, client *sdk.Client, args []string) error {
			listed, err := deviceClient(client).ListDevices(cmd.Context(), &approvaldv1.ListDevicesRequest{})
			if err != nil {
				return err
			}
			id, err := expandID(args[0], candidates(listed))
			if err != nil {
				return err
			}
			resp, done, err := change(cmd.Context(), deviceClient(client), id, args[1:])
			if err != nil {
				return err
			}
			if cli.WantsJSON(cmd) {
				return cli.Stdout(cmd).JSON(resp)
			}
			cli.Stdout(cmd).Line(cli.Plain(done))
			return nil
		}),
	}
}

func deviceClient(client *sdk.Client) approvaldv1.DeviceServiceClient {
	return approvaldv1.NewDeviceServiceClient(client.Conn())
}

// expandID completes the start of an id. Text that matches nothing goes to approvald, which says so.
func expandID(text string, candidates []cli.Candidate) (string, error) {
	prefix := strings.ToLower(strings.TrimSpace(text))
	if len(prefix) < minIDPrefix {
		return "", cli.Usagef("give at least the first %d characters of the id", minIDPrefix)
	}
	var found string
	for _, candidate := range candidates {
		if !strings.HasPrefix(candidate.Value, prefix) {
			continue
		}
		if found != "" {
			return "", fmt.Errorf("several ids begin with %s; `devices --json` shows them in full", prefix)
		}
		found = candidate.Value
	}
	return cmp.Or(found, prefix), nil
}

func requestCandidates(listed *approvaldv1.ListDevicesResponse) (found []cli.Candidate) {
	for _, request := range listed.GetPending() {
		found = append(found, cli.Candidate{Value: request.GetId(), About: clientName(request.GetDescription())})
	}
	return found
}

func deviceCandidates(listed *approvaldv1.ListDevicesResponse) (found []cli.Candidate) {
	for _, device := range listed.GetDevices() {
		found = append(found, cli.Candidate{Value: device.GetId(), About: deviceName(device)})
	}
	return found
}

func clientName(d *approvaldv1.DeviceDescription) string {
	return cmp.Or(d.GetDisplayName(), d.GetClientId()) + " (" + d.GetPlatform() + ")"
}

func deviceName(device *approvaldv1.Device) string {
	return cmp.Or(device.GetLabel(), clientName(device.GetDescription()))
}

// rights lists the scopes by their short names, and the node role.
func rights(holder interface {
	GetRoles() []string
	GetScopes() []string
}) string {
	var held []string
	for _, role := range holder.GetRoles() {
		if role != "operator" {
			held = append(held, role)
		}
	}
	for _, scope := range holder.GetScopes() {
		held = append(held, strings.TrimPrefix(scope, "operator."))
	}
	return cmp.Or(strings.Join(held, ","), "no scope")
}

func listDevices(cmd *cobra.Command, client *sdk.Client, _ []string) error {
	resp, err := deviceClient(client).ListDevices(cmd.Context(), &approvaldv1.ListDevicesRequest{})
	out := cli.Stdout(cmd)
	switch {
	case err != nil:
		return err
	case cli.WantsJSON(cmd):
		return out.JSON(resp)
	case len(resp.GetPending())+len(resp.GetDevices()) == 0:
		cli.Stderr(cmd).Line(cli.Plain("No device is paired or waiting. Sign a browser in with: "), cli.Suggest("invite", "NAME"))
		return nil
	}
	var paired, waiting [][]cli.Span
	for _, device := range resp.GetDevices() {
		paired = append(paired, []cli.Span{
			cli.Cyan(device.GetId()[:shownDeviceID]), cli.Plain(cmp.Or(device.GetReviewer(), "-")), cli.Plain(rights(device)),
			presence(device), cli.Plain(deviceName(device)),
		})
	}
	for _, request := range resp.GetPending() {
		credential := cli.Plain("yes")
		if request.GetAnonymous() {
			credential = cli.Yellow("none")
		}
		waiting = append(waiting, []cli.Span{
			cli.Cyan(request.GetId()), cli.Yellow(rights(request)), cli.Plain(cmp.Or(request.GetRemoteIp(), "this machine")),
			credential, cli.Plain(clientName(request.GetDescription())),
		})
	}
	if len(paired) > 0 {
		out.Table([]string{"DEVICE", "REVIEWER", "HOLDS", "LAST SEEN", "NAME"}, paired)
	}
	if len(waiting) > 0 {
		if len(paired) > 0 {
			out.Line()
		}
		out.Table([]string{"REQUEST", "WANTS", "FROM", "CREDENTIAL", "CALLS ITSELF"}, waiting)
		cli.Stderr(cmd).Line(cli.Plain("Approve only a request whose id the device itself shows: "), cli.Suggest("devices", "approve", "REQUEST"))
	}
	return nil
}

func presence(device *approvaldv1.Device) cli.Span {
	if device.GetConnected() {
		return cli.Green("connected")
	}
	for _, token := range device.GetTokens() {
		if token.GetRevokeTime() == nil {
			return cli.Plain(cli.Time(device.GetLastSeenTime()))
		}
	}
	return cli.Dim("revoked")
}
