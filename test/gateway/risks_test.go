package gateway_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/approvald/approvald/internal/risk"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func TestTheServerSendsTheWordsForEachFlag(t *testing.T) {
	w := start(t)
	drop := execAction(&pb.ExecAction{Command: "psql -c 'DROP TABLE carts'"})
	assert.Equal(t, "Flagged by approvald: destroys data.", w.shownTo(w.app("openclaw-ios"), drop, "warningText"))

	read := w.stack.Open(&pb.Action{Kind: &pb.Action_Plugin{Plugin: &pb.PluginAction{
		Title: "Read", Description: "Reads a file. 👩\u200d🚀", ToolName: "Read", ArgumentsJson: `{"file_path": "/home/dev/.ssh/id_rsa"}`,
	}}})
	assert.Equal(t, []string{"reads credentials"}, risk.Summaries(read.GetRiskDescriptions(), "en"))
	assert.Equal(t, []string{"会读取凭据"}, risk.Summaries(read.GetRiskDescriptions(), "zh"))
}
