package pass

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// Tool describes a tool call that reads and writes these files on this machine.
func (p *Place) Tool(reads, writes []string) *approvaldv1.Workspace {
	w := p.Workspace()
	for _, path := range reads {
		w.Reads = append(w.Reads, p.resolve(path))
	}
	for _, path := range writes {
		w.Writes = append(w.Writes, p.resolve(path))
	}
	return w
}

// URL returns the address that a tool's arguments name as "url", if any. The tool is taken to fetch it.
func URL(arguments jsontext.Value) string {
	var fields struct {
		URL string `json:"url"`
	}
	if json.Unmarshal(arguments, &fields) != nil {
		return ""
	}
	return fields.URL
}
