package teststack

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// lenient records errors instead of failing.
type lenient struct {
	testing.TB
	errors []string
}

func (l *lenient) Errorf(format string, args ...any) {
	l.errors = append(l.errors, fmt.Sprintf(format, args...))
}

func TestAChildsRaceReportFailsTheTestAndTheChildEndsWithIt(t *testing.T) {
	var inner *lenient
	var child *Process
	t.Run("a test with a child", func(t *testing.T) {
		inner = &lenient{TB: t}
		child = Launch(inner, exec.Command("sh", "-c", `echo 'WARNING: DATA RACE' > "${GORACE#*log_path=}.$$"; echo reported; sleep 600`))
		child.AwaitLog("reported")
	})
	assert.True(t, child.Exited())
	require.Len(t, inner.errors, 1)
	assert.Contains(t, inner.errors[0], "WARNING: DATA RACE")
}
