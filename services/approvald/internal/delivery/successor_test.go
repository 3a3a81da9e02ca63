package delivery_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func TestTheCardOfAReplacedRequestLeadsToItsSuccessor(t *testing.T) {
	for name, editedFirst := range map[string]bool{"already edited": true, "being edited": false} {
		t.Run(name, func(t *testing.T) {
			run(t, func(w *world) {
				k := w.attach("chat", "w1")
				w.ask("solo", "j1")
				k.sent(k.expect("post j1 a1"), "m1")
				w.crash()
				w.start()
				k = w.attach("chat", "w1")
				edit := k.expect("finalize j1 a1")
				if editedFirst {
					k.finalized(edit, pb.Finalization_FINALIZATION_REPLACED)
				}
				again := request("solo", "j1", "touch j1")
				again.AskAgain = true
				successor := w.send(again).GetApproval().GetId()
				if !editedFirst {
					k.finalized(edit, pb.Finalization_FINALIZATION_REPLACED)
				}
				tasks := k.drain()
				time.Sleep(2 * time.Second)
				tasks = append(tasks, k.drain()...)

				require.Equal(w, []string{"post " + successor + " a1", "finalize j1 a1"}, describe(tasks))
				assert.Contains(w, tasks[0].GetCard().GetFallbackText(), "Replaces: j1")
				assert.Equal(w, `"m1"`, tasks[1].GetReceipt().GetLocator())
				assert.Contains(w, tasks[1].GetCard().GetFallbackText(), "Asked again as: "+successor)
				assert.Contains(w, tasks[1].GetCard().GetSummary(), successor)
			})
		})
	}
}
