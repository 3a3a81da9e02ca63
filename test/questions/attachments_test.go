package questions_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
	"github.com/approvald/approvald/test/internal/teststack"
)

func (w *world) job(dir, script string) *teststack.Process {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = filepath.Join(w.dir, dir)
	cmd.Env = w.Env("PATH=" + filepath.Dir(teststack.Binary(w.t, "approvalctl")) + ":/usr/bin:/bin")
	return teststack.Launch(w.t, cmd)
}

func TestTheDocumentedRecipeAsksInOneJobAndSpendsInAnother(t *testing.T) {
	w := start(t, "")
	manual, err := os.ReadFile(filepath.Join(teststack.Root(t), "docs", "questions.md"))
	require.NoError(t, err)
	_, section, _ := strings.Cut(string(manual), "## Ask in one job")
	jobs := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, -1)
	require.Len(t, jobs, 2)
	const plan = "+ 2 servers\n"
	w.write("first/make-plan", "#!/bin/sh\necho '+ 2 servers'\n")
	ends(t, w.job("first", jobs[0][1]), 0, "Ship this plan?")
	id, err := os.ReadFile(filepath.Join(w.dir, "first", "approval-id"))
	require.NoError(t, err)
	w.write("second/approval-id", string(id))
	w.write("second/apply-plan", "#!/bin/sh\necho applied\n")

	w.Restart()
	question := w.AwaitPending(1)[0]
	assert.Equal(t, plan, question.GetPresentation().GetAttachments()[0].GetPreview())
	ends(t, w.job("second", jobs[1][1]), 64, "plan.txt")
	w.write("second/plan.txt", "- 2 databases\n")
	changed := w.job("second", jobs[1][1])
	changed.AwaitLog("Ship this plan?")
	w.Resolve(question, pb.Decision_DECISION_ALLOW_ONCE, "")
	ends(t, changed, 77, "plan.txt has changed")
	assert.Empty(t, changed.Stdout())

	w.Kill()
	w.Start()
	w.write("second/plan.txt", plan)
	_, err = w.Dial(w.NewAgentToken("other")).Wait(t.Context(), sdk.WaitRequest{ID: question.GetId(), Attach: sdk.Files(filepath.Join(w.dir, "second/plan.txt"))})
	assert.Equal(t, pb.ErrorReason_ERROR_REASON_NOT_FOUND, sdk.Reason(err))
	ends(t, w.ctl("wait", question.GetId()), 77, "plan.txt")
	ends(t, w.job("second", jobs[1][1]), 0, "applied")
	ends(t, w.job("second", jobs[1][1]), 77, "already been used")
}

func TestLargeAndBinaryAttachments(t *testing.T) {
	w := start(t, "limits: {storage_mib_per_day: 6}")
	long := strings.Repeat("ändern: one more line of the plan\n", 4<<20/34) + "the end\n"
	w.write("plan.txt", long+"token "+secret+"\n")
	w.write("plan.bin", "\x00\x01raw-binary-marker")
	ends(t, w.ctl("ask", "Ship it?", "--id", "big", "--attach", "plan.txt", "--attach", "plan.bin", "--no-wait"), 0, "big")
	approval := w.Get("big")
	assert.Less(t, proto.Size(approval), 40<<10)
	assert.False(t, approval.GetPresentation().GetAttachments()[1].GetText())
	text, err := w.Client("admin").ReadAttachment(t.Context(), "big", 0)
	require.NoError(t, err)
	assert.True(t, strings.HasPrefix(text, long), "the whole text can be read")
	_, err = w.Dial(w.NewAgentToken("other")).ReadAttachment(t.Context(), "big", 0)
	assert.Equal(t, pb.ErrorReason_ERROR_REASON_NOT_FOUND, sdk.Reason(err))
	w.assertNotStored(secret, "raw-binary-marker")

	ends(t, w.ctl("ask", "Again?", "--attach", "plan.txt", "--no-wait"), 75, "6 MiB")
	w.write("huge", strings.Repeat("x", sdk.MaxAttachmentBytes+1))
	ends(t, w.ctl("ask", "Ship it?", "--attach", "huge"), 64, "8 MiB")
	ends(t, w.ctl("run", "--attach", "nonesuch", "--", "true"), 64, "nonesuch")
	action := sdk.Question("Ship it?")
	action.Attachments = []*pb.Attachment{{Name: "huge", Content: make([]byte, sdk.MaxAttachmentBytes+1)}}
	_, err = w.Client("agent").Submit(t.Context(), sdk.Request{Action: action})
	assert.Equal(t, "attachments", sdk.Detail(err, "limit"))
}

func TestRunBindsTheScriptThatItExecutes(t *testing.T) {
	for _, command := range []string{"./deploy.sh", "sh -e deploy.sh", "env A=1 sh deploy.sh"} {
		t.Run(command, func(t *testing.T) {
			w := start(t, "")
			run := append([]string{"run", "--"}, strings.Fields(command)...)
			w.write("deploy.sh", "#!/bin/sh\necho first\n")
			running := w.ctl(run...)
			asked := w.AwaitPending(1)[0]
			require.Len(t, asked.GetPresentation().GetAttachments(), 1)
			assert.Contains(t, asked.GetPresentation().GetAttachments()[0].GetPreview(), "echo first")
			w.write("deploy.sh", "#!/bin/sh\necho second\n")
			w.Resolve(asked, pb.Decision_DECISION_ALLOW_ALWAYS, "")
			ends(t, running, 77, "deploy.sh has changed")
			assert.Empty(t, running.Stdout())

			ends(t, w.ctl(append([]string{"run", "--require-route"}, run[1:]...)...), 75, "no reviewer")
			w.write("deploy.sh", "#!/bin/sh\necho first\n")
			ends(t, w.ctl(run...), 0, "first")
		})
	}
}
