package cli

import (
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/approvald/approvald/internal/settings"
)

// ProcessSettings is what approvalctl takes from its environment.
type ProcessSettings struct {
	settings.Shared
	// DumbTerminal and NoColour follow the conventions for TERM and NO_COLOR.
	DumbTerminal, NoColour bool

	environment []string
}

// Settings reads the environment at its first call.
var Settings = sync.OnceValue(func() ProcessSettings {
	return ProcessSettings{
		Shared:       settings.ReadShared(),
		DumbTerminal: os.Getenv("TERM") == "dumb",
		NoColour:     os.Getenv("NO_COLOR") != "",
		environment:  os.Environ(),
	}
})

// Environment returns every NAME=VALUE pair, to pass on to a child.
func (s ProcessSettings) Environment() []string { return slices.Clone(s.environment) }

// Variable returns another program's setting, such as edge's address or a worker's token.
func (s ProcessSettings) Variable(name string) string {
	for _, pair := range s.environment {
		if value, found := strings.CutPrefix(pair, name+"="); found {
			return value
		}
	}
	return ""
}
