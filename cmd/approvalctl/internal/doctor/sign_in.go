package doctor

import (
	"context"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// signIn says nothing where no provider is configured.
func (c check) signIn(ctx context.Context, client *sdk.Client) {
	provider, err := approvaldv1.NewSignInServiceClient(client.Conn()).CheckProvider(ctx, &approvaldv1.CheckProviderRequest{})
	switch {
	case err != nil:
		c.failed(err)
	case provider.GetIssuer() == "":
	case provider.GetProblem() != "":
		c.report(problem, provider.GetNextStep(), "Nobody can sign in through %s, though those who have can still answer: %s.", provider.GetIssuer(), provider.GetProblem())
	case provider.GetLastSignInTime() == nil:
		c.report(fine, "", "%s answers and knows the client. Nobody has signed in yet; it must allow the redirect to %s.", provider.GetIssuer(), provider.GetRedirectUrl())
	default:
		c.report(fine, "", "%s answers and knows the client. The last sign-in was on %s.", provider.GetIssuer(), cli.Time(provider.GetLastSignInTime()))
	}
}

// removedPeople points out lines that would let somebody back in as soon as they are reinstated.
func (c check) removedPeople(ctx context.Context, client *sdk.Client) {
	people, err := client.Admin().ListReviewers(ctx, &approvaldv1.ListReviewersRequest{})
	if err != nil {
		c.failed(err)
	}
	for _, person := range people.GetRemoved() {
		if person.GetRemoval().GetStillConfigured() {
			c.report(warning, "Delete those lines or, if they are back, run `approvalctl reviewers reinstate NAME`.",
				"The configuration names %s, who has been removed and cannot answer.", person.GetName())
		}
	}
}
