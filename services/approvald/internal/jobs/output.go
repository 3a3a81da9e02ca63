package jobs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

// explain words a failure for a run's record.
func explain(failure *fault.Error, env map[string]string) string {
	if said := failure.Metadata["node_message"]; said != "" {
		return failure.Message + ": " + strings.Join(strings.Fields(maskEnv(said, env)), " ")
	}
	return failure.Message + ". " + failure.NextStep
}

func outcomeOf(result *pb.RunApprovedResponse, env map[string]string) outcome {
	// Masked whole, because a cut could part a secret from what gives it away.
	output := []rune(sanitize.Prose(maskEnv(strings.TrimSpace(strings.TrimRight(result.Stdout, "\n")+"\n"+result.Stderr), env)))
	if len(output) > maxSummaryLength {
		output = append([]rune("…"), output[len(output)-maxSummaryLength+1:]...)
	}
	o := outcome{status: statusError, summary: string(output), exitCode: result.ExitCode}
	switch {
	case result.TimedOut:
		o.problem = "the command took longer than its timeout"
	case result.Error != "" || result.ExitCode == nil:
		o.problem = chattext.Cut("the command failed: "+cmp.Or(sanitize.Line(maskEnv(result.Error, env)), "it has no exit status"), maxSummaryLength)
	case *result.ExitCode != 0:
		o.problem = fmt.Sprint("the command exited with status ", *result.ExitCode)
	default:
		o.status = statusOK
	}
	return o
}

// maskEnv hides the values of a job's variables where a command has printed them. Short ones, such as "1" or "true",
// are no secret and occur by chance.
func maskEnv(text string, env map[string]string) string {
	const shortestSecret = 8
	var secrets []string
	for _, value := range env {
		// Each line counts too, since output is trimmed, and a command may print only part of a key or change its line ends.
		for _, part := range append(strings.Split(value, "\n"), value) {
			part = strings.TrimSpace(part)
			if len(part) >= shortestSecret {
				secrets = append(secrets, part)
			}
		}
	}
	// Longest first, so that one value within another leaves no rest of that other.
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	for _, secret := range secrets {
		text = strings.ReplaceAll(text, secret, maskedValue)
	}
	return text
}
