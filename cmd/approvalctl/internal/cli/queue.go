package cli

import "github.com/approvald/approvald/internal/logging"

// Queued returns a printer like p that never waits for its output, for a command that must go on while nobody reads.
// Call flush before exiting.
func (p *Printer) Queued() (queued *Printer, flush func()) {
	queued = new(*p)
	queue := logging.NewQueue(p.w, func(dropped int) { queued.Linef("%d lines were dropped, because they could not be written.", dropped) })
	queued.w = queue
	return queued, func() { _ = queue.Sync() }
}
