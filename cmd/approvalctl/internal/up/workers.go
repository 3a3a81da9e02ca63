package up

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
)

// workers keeps one child for each configured channel.
type workers struct {
	plan    plan
	log     *cli.Printer
	running map[string]*child
	// secrets holds what each worker's secret files held when it was started.
	secrets map[string]string
}

// match starts and stops workers to fit the configuration, and gives those that were given up on another try.
func (w *workers) match(channels map[string]config.Channel) {
	for name, worker := range w.running {
		channel, configured := channels[name]
		if wanted, _ := w.plan.worker(name, channel); !configured || !wanted.equal(worker.program) || worker.gone() || w.secrets[name] != digestSecrets(channel) {
			worker.stop()
			delete(w.running, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(channels)) {
		wanted, ours := w.plan.worker(name, channels[name])
		if !ours && channels[name].Command == nil {
			platform, _ := config.SplitChannel(name)
			w.log.Linef("approval-%s is not installed here, so the %s worker has to run elsewhere.", platform, name)
		}
		if ours && w.running[name] == nil {
			w.secrets[name] = digestSecrets(channels[name])
			w.running[name] = startChild(wanted, w.log, true)
			go w.reportFailure(w.running[name])
		}
	}
}

// digestSecrets lets a reload notice a credential that was replaced in its file.
func digestSecrets(channel config.Channel) string {
	digest := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(channel.Env)) {
		if strings.HasSuffix(name, "_TOKEN_FILE") || strings.HasSuffix(name, "_SECRET_FILE") {
			secret, _ := settings.ReadSecret(channel.Env[name]) // The worker reports a file that it cannot read.
			fmt.Fprintln(digest, secret)
		}
	}
	return string(digest.Sum(nil))
}

// reportFailure waits for a worker to end for good, and says why unless it was told to stop.
func (w *workers) reportFailure(worker *child) {
	<-worker.done
	if worker.err != nil {
		w.log.Line(cli.Red(worker.err.Error()))
		w.log.Linef("The rest keeps running. Correct %s and reload with: kill -HUP %d", cli.Settings().ConfigPath(w.plan.state), os.Getpid())
	}
}

func (w *workers) stop() {
	for _, worker := range w.running {
		worker.cancel()
	}
	w.match(nil)
}
