package channel

import "cmp"

// runtimeSettings are the variables that every worker has, whatever its platform.
type runtimeSettings struct {
	channel, language, healthAddr string
}

func readRuntimeSettings(worker Worker) runtimeSettings {
	var env Env
	return runtimeSettings{
		channel:    env.Setting("APPROVALD_CHANNEL", worker.Platform),
		language:   env.Setting("APPROVALD_CHANNEL_LANGUAGE", string(cmp.Or(worker.Language, English))),
		healthAddr: env.Setting(healthAddrSetting, ""),
	}
}
