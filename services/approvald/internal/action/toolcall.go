package action

import (
	"bytes"
	"encoding/json"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/chattext"
	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// compacted returns a checked plugin action without the white space between the tokens of its arguments. Nothing is
// decoded, so digits, escapes, the order of members and repeated names still tell two calls apart.
func compacted(plugin *pb.PluginAction) *pb.PluginAction {
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(plugin.ArgumentsJson)) != nil || compact.Len() == len(plugin.ArgumentsJson) {
		return plugin
	}
	plugin = proto.CloneOf(plugin)
	plugin.ArgumentsJson = compact.String()
	return plugin
}

// asWritten returns the action with its arguments spaced as they were sent, or nil if that is the same action.
// Ledgers up to version 41 hold keyed digests of that form, which no migration can compute anew.
func (a *Action) asWritten(raw *pb.Action) *Action {
	if a.plugin == raw.GetPlugin() {
		return nil
	}
	written := *a
	written.plugin = raw.GetPlugin()
	return &written
}

// pluginHeadline is headline, with the tool's name in place of a missing title.
func (l *limits) pluginHeadline(plugin *pb.PluginAction) (title, description string) {
	title, description = l.headline(plugin.Title, plugin.Description)
	if title == "" {
		title = chattext.Cut(sanitize.Line(strings.TrimSpace(plugin.ToolName)), maxTitleLength)
	}
	return title, description
}
