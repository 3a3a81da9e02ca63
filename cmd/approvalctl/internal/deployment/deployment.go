// Package deployment is `approvalctl deployment`, which writes the systemd and Compose files for a set of workers.
package deployment

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"github.com/spf13/cobra"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/cmd/approvalctl/internal/worker"
	"github.com/approvald/approvald/internal/settings"
	"github.com/approvald/approvald/internal/workerinfo"
)

const defaultHealthPort = 18790

//go:embed templates
var templates embed.FS

// described is a worker as the templates see it.
type described struct {
	workerinfo.Description
	Program string
	// TokenVariable tells approvald where to keep the channel's token.
	TokenVariable string
}

// project is a Compose project as its template sees it.
type project struct {
	Workers []described
	// Standby asks for PostgreSQL, a second approvald and a second edge.
	Standby bool
}

// Command returns the deployment command.
func Command() *cobra.Command {
	var dir string
	var force bool
	cmd := &cobra.Command{
		Use:   "deployment PLATFORM...",
		Short: "Write the systemd and Compose files for chat workers",
		Long: `Ask each worker, approval-PLATFORM, what it needs, and write its systemd unit and its settings file, and for all
of them together the system users and the Compose projects. A release comes with the files for its own workers.`,
		Example: "  approvalctl deployment --dir out telegram acme",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, platforms []string) error {
			var workers []described
			for _, platform := range slices.Compact(slices.Sorted(slices.Values(platforms))) {
				program, installed := worker.Program(platform)
				if !installed || platform == "init" || platform == "approvald" {
					return cli.Usagef("there is no worker for %q: put %s beside approvalctl, or on PATH", platform, program)
				}
				description, err := worker.Command{Argv: []string{program}}.Describe(cmd.Context(), platform)
				if err != nil {
					return err
				}
				description.Language, description.HealthPort = cmp.Or(description.Language, "en"), cmp.Or(description.HealthPort, defaultHealthPort)
				workers = append(workers, described{description, program, settings.TokenVariable(settings.ChannelTokenName(platform))})
			}
			files, err := render(workers)
			if err != nil {
				return err
			}
			return write(cli.Stdout(cmd), dir, files, force)
		},
	}
	cmd.Flags().StringVar(&dir, "dir", ".", "the `directory` to write to")
	cmd.Flags().BoolVar(&force, "force", false, "replace files that differ, except those in env/")
	return cmd
}

// render returns each file's content by its path.
func render(workers []described) (map[string][]byte, error) {
	parsed, err := template.ParseFS(templates, "templates/*")
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	add := func(path, name string, data any) {
		var text bytes.Buffer
		err = errors.Join(err, parsed.ExecuteTemplate(&text, name+".tmpl", data))
		files[path] = text.Bytes()
	}
	add("compose.yaml", "compose.yaml", project{Workers: workers})
	add("compose.standby.yaml", "compose.yaml", project{Workers: workers, Standby: true})
	add("env.example", "env.example", workers)
	add("systemd/sysusers.conf", "sysusers.conf", workers)
	for _, w := range workers {
		add("systemd/"+w.Program+".service", "worker.service", w)
		add("env/"+w.Platform+".env", "worker.env", w)
	}
	return files, err
}

// write changes nothing if it would have to replace a file without leave.
func write(out *cli.Printer, dir string, files map[string][]byte, force bool) error {
	var changed []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(dir, name)
		switch old, err := os.ReadFile(path); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case bytes.Equal(old, files[name]), strings.HasPrefix(name, "env/"): // those are the operator's to edit
			continue
		case !force:
			return fmt.Errorf("%s exists and differs, so nothing was written; give another --dir, or --force to replace it", path)
		}
		changed = append(changed, name)
	}
	for _, name := range changed {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, files[name], 0o644); err != nil {
			return err
		}
		out.Linef("Wrote %s.", path)
	}
	if len(changed) == 0 {
		out.Linef("The files in %s are up to date.", dir)
	}
	return nil
}
