package up

import (
	"maps"
	"os"
	"slices"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/config"
)

// workers keeps one child for each configured channel.
type workers struct {
	plan    plan
	log     *cli.Printer
	running map[string]*child
}

// match starts and stops workers to fit the configuration, and gives those that were given up on another try.
func (w *workers) match(channels map[string]config.Channel) {
	for name, worker := range w.running {
		channel, configured := channels[name]
		if wanted, _ := w.plan.worker(name, channel); !configured || !wanted.equal(worker.program) || worker.gone() {
			worker.stop()
			delete(w.running, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(channels)) {
		if wanted, ours := w.plan.worker(name, channels[name]); ours && w.running[name] == nil {
			w.running[name] = startChild(wanted, w.log, true)
			go w.mourn(w.running[name])
		}
	}
}

func (w *workers) mourn(worker *child) {
	if <-worker.done; worker.err != nil {
		w.log.Line(cli.Red(worker.err.Error()))
		w.log.Linef("The rest keeps running. Correct %s and reload with: kill -HUP %d", w.plan.state.Config(), os.Getpid())
	}
}

func (w *workers) stop() {
	for _, worker := range w.running {
		worker.cancel()
	}
	w.match(nil)
}
