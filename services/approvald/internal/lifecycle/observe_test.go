package lifecycle

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func TestAConsumeDuringAStopIsLogged(t *testing.T) {
	f := newFixture(t)
	f.decide(f.ask(f.agent, command("ls"), withID("a")), allowOnce)
	require.NoError(t, f.Stop())
	_, err := f.Consume(t.Context(), f.agent, &pb.ConsumeApprovalRequest{Id: "a", Action: command("ls")})
	require.NoError(t, err)
	assert.Equal(t, 1, f.logs.FilterMessage("approval consumed").Len())
}
