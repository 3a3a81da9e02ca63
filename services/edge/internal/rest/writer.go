package rest

import (
	"net/http"
	"os"
	"time"

	"github.com/approvald/approvald/services/edge/internal/unsent"
)

// boundedWriter gives each write a deadline and counts it as unsent. Between writes there is no deadline,
// since a wait or a stream may last for days.
type boundedWriter struct {
	http.ResponseWriter
	control *http.ResponseController
	share   *unsent.Share
}

func boundWrites(next http.Handler, budget *unsent.Budget) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		control := http.NewResponseController(w)
		_ = control.SetWriteDeadline(time.Time{})
		// net/http writes the end of the reply after the handler.
		defer func() { _ = control.SetWriteDeadline(unsent.Deadline(0)) }()
		share := budget.Share(func() { _ = control.SetWriteDeadline(time.Unix(1, 0)) })
		next.ServeHTTP(&boundedWriter{w, control, share}, r)
	})
}

func (w *boundedWriter) Write(data []byte) (int, error) {
	_ = w.control.SetWriteDeadline(unsent.Deadline(len(data)))
	defer w.clearDeadline()
	if len(data) > 0 && !w.share.Add(len(data)) {
		return 0, os.ErrDeadlineExceeded
	}
	defer w.share.Done(len(data))
	return w.ResponseWriter.Write(data)
}

// FlushError is what http.ResponseController calls to flush.
func (w *boundedWriter) FlushError() error {
	_ = w.control.SetWriteDeadline(unsent.Deadline(0))
	defer w.clearDeadline()
	return w.control.Flush()
}

func (w *boundedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *boundedWriter) clearDeadline() { _ = w.control.SetWriteDeadline(time.Time{}) }
