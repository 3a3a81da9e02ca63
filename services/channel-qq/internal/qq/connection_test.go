package qq

import (
	"testing"

	"github.com/approvald/approvald/internal/httptransport/transporttest"
)

func TestASilentlyDeadConnectionIsLeftWithinAMinute(t *testing.T) {
	transporttest.LeavesADeadConnection(t, NewClient(Config{}).http)
}
