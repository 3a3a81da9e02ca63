package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"

	"github.com/approvald/approvald/sdk"
)

// callTimeout keeps a command from hanging on a service that is connected but silent.
const callTimeout = 30 * time.Second

// Admin connects with the token that the environment names, or else the local admin token.
// Commands that ask use sdk.Connect instead, which never reads the admin token.
func Admin() (*sdk.Client, error) {
	config, err := sdk.ConfigFromEnv("admin")
	if err != nil {
		return nil, err
	}
	return dial(config)
}

func dial(config sdk.Config) (*sdk.Client, error) {
	config.DialOptions = []grpc.DialOption{grpc.WithUserAgent("approvalctl"), grpc.WithChainUnaryInterceptor(boundCall)}
	return sdk.Dial(config)
}

// boundCall leaves alone a call that has its own deadline, longer or shorter.
func boundCall(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, callTimeout)
		defer cancel()
	}
	return invoke(ctx, method, req, reply, conn, opts...)
}

// WithAdmin makes a command's RunE from a function that needs the Admin connection, or that of the person who has signed in.
func WithAdmin(run func(cmd *cobra.Command, client *sdk.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		client, err := connectFor(cmd)
		if err != nil {
			return err
		}
		defer client.Close()
		return run(cmd, client, args)
	}
}

// CompleteFirst completes a command's first argument with what list finds through the Admin connection.
func CompleteFirst(list func(context.Context, *sdk.Client) []Candidate) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		var completions []cobra.Completion
		if client, err := connectFor(cmd); err == nil && len(args) == 0 {
			defer client.Close()
			ctx, cancel := context.WithTimeout(cmd.Context(), 3*time.Second)
			defer cancel()
			for _, found := range list(ctx, client) {
				about := Line{Plain(found.About)}.Cut(60).String()
				completions = append(completions, cobra.CompletionWithDesc(Plain(found.Value).text, about))
			}
		}
		return completions, cobra.ShellCompDirectiveNoFileComp
	}
}

// Candidate is one completion of an argument.
type Candidate struct{ Value, About string }
