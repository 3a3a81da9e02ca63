package push

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/approvald/approvald/internal/quorum"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/approval"
)

func TestAMessageCountsThePlacesFilledAndNamesNoVoter(t *testing.T) {
	shown := job{record: &approval.Record{
		Kind: pb.Kind_KIND_EXEC, Status: approval.Pending, Presentation: &pb.Presentation{RequesterName: "ci"},
		Quorum: &approval.Quorum{Need: quorum.Need{Total: 2, Groups: map[string]int{"sre": 1, "security": 1}}},
		Votes:  []approval.Vote{{Person: "ana", Groups: []string{"sre"}}, {Person: "ben", Groups: []string{"sre"}}},
	}}.message()
	assert.Equal(t, "ci wants to run a command. It needs 2 people, and has 1.", shown.Body)
	assert.Equal(t, "ci 请求运行命令。需要 2 人同意，已有 1 人。", shown.BodyZh)
}
