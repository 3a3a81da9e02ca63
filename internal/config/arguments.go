package config

import (
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"github.com/approvald/approvald/internal/commandline"
)

// toolArguments is what approvald itself reads in a tool's arguments, whatever its requester says of them.
type toolArguments struct {
	url string
	// files are the values under the usual names for a path, made absolute.
	files []string
	// hosts are those of the addresses anywhere in the arguments, unless the tool only writes them into a file.
	hosts []string
}

var (
	pathArgument = regexp.MustCompile(`(?i)^(source|destination|src|dest|cwd|(\w*[_-])?(file_?(name|path)?|path|dir|directory|folder)s?)$`)
	addressHost  = regexp.MustCompile(`://(?:[^\s/@]*@)?([\w.-]+)`)
)

func (c *Call) arguments() *toolArguments {
	if c.named != nil {
		return c.named
	}
	c.named = &toolArguments{}
	var fields map[string]any
	_ = json.Unmarshal([]byte(c.Action.GetPlugin().GetArgumentsJson()), &fields) // Not every call has an object for arguments.
	for name, value := range fields {
		// Of two spellings, the one that the requester did not state counts.
		if text, _ := value.(string); strings.EqualFold(name, "url") && (c.named.url == "" || text != c.Action.GetWorkspace().GetUrl()) {
			c.named.url = text
		}
		c.named.read(commandline.PlaceOf(c.Action), name, value)
	}
	if len(c.Action.GetWorkspace().GetWrites()) > 0 {
		c.named.hosts = nil
	}
	return c.named
}

func (a *toolArguments) read(at commandline.Place, name string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for name, field := range value {
			a.read(at, name, field)
		}
	case []any:
		for _, item := range value {
			a.read(at, name, item)
		}
	case string:
		for _, match := range addressHost.FindAllStringSubmatch(value, -1) {
			a.hosts = append(a.hosts, strings.TrimRight(strings.ToLower(match[1]), "."))
		}
		if !pathArgument.MatchString(name) {
			return
		}
		if rest, inHome := strings.CutPrefix(value, "~"); inHome {
			value = "/" + at.Home + rest
		}
		switch {
		case path.IsAbs(value):
			a.files = append(a.files, path.Clean(value))
		case len(at.Dir)*len(a.files) < maxJoinedBytes:
			a.files = append(a.files, path.Join(at.Dir, value))
		default:
			a.files = append(a.files, "") // It lies under no directory, so no allow rule covers it.
		}
	}
}

// maxJoinedBytes keeps memory linear where many short names follow a long directory.
const maxJoinedBytes = 4 << 20
