package nodes

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/approvald/approvald/internal/config"
)

func TestEveryDefaultCommandCanBeDenied(t *testing.T) {
	for _, p := range platforms {
		for _, command := range p.commands {
			assert.True(t, config.IsNodeCommand(command), command)
		}
	}
}
