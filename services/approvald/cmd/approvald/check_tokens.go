package main

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/settings"
)

// checkTokens fails for a token file that a reload would refuse. A missing one would be generated.
func checkTokens(given settings.Shared, state settings.State, channels map[string]config.Channel) error {
	names, chosenFiles := slices.Clone(settings.BuiltInTokens), map[string]string{}
	for _, channel := range slices.Sorted(maps.Keys(channels)) {
		name := settings.ChannelTokenName(channel)
		names, chosenFiles[name] = append(names, name), channels[channel].TokenFile
	}
	holders := map[string]string{}
	for _, name := range names {
		secret, err := given.Token(state, name)
		if chosenFiles[name] != "" {
			secret, err = settings.ReadSecret(chosenFiles[name])
		}
		switch {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return fmt.Errorf("the %s token: %w", name, err)
		case holders[secret] != "":
			return fmt.Errorf("the %s token has the same secret as the %s token; give each its own", name, holders[secret])
		}
		holders[secret] = name
	}
	return nil
}
