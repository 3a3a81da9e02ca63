package cli

// Linked is an approval, or a link to one.
type Linked interface {
	GetUrl() string
	GetUrlPath() string
}

// Link returns the address of an approval's page: the public one, or else that of the edge
// that `up` runs on this machine. It is empty if there is neither.
func Link(approval Linked) string {
	state, err := Settings().StateDir()
	if addr := Settings().Addr; approval.GetUrl() != "" || err != nil || addr != "" && addr != "unix:"+Settings().Socket(state) {
		return approval.GetUrl()
	}
	origin := state.EdgeOrigin()
	if origin == "" {
		return ""
	}
	return origin + approval.GetUrlPath()
}
