package hook

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"unicode/utf8"
)

// maxCompared is the largest file that a change is worked out for.
const maxCompared = 4 << 20

// file is what a path leads to at the time of asking.
type file struct {
	missing bool
	// known is whether text is the file's content. It is not for a large or binary file, or one on another machine.
	known bool
	text  string
	// private content is not sent to reviewers: a credential, settings, or a file outside the project.
	private bool
}

// shown reports whether reviewers can be given the true diff.
func (f file) shown() bool { return f.missing || f.known && !f.private }

// read looks at a file, and adds what it finds to the digest that has to be the same after the allow.
func (c *call) read(path string) file {
	located, certain := c.place.Locate(path)
	if !certain || c.Remote {
		return file{private: true}
	}
	fmt.Fprintf(c.seen, "%q", located)
	f := file{private: !c.place.Ordinary(path)}
	info, err := os.Stat(located)
	if err != nil {
		f.missing = errors.Is(err, fs.ErrNotExist)
		return f
	}
	if info.Mode().IsRegular() && info.Size() <= maxCompared {
		if text, err := os.ReadFile(located); err == nil && utf8.Valid(text) {
			f.known, f.text = true, string(text)
			fmt.Fprintf(c.seen, "%d:%s", len(text), text)
			return f
		}
	}
	fmt.Fprint(c.seen, info.Size(), info.ModTime().UnixNano())
	return f
}

// name is what reviewers see a path as. A file of the project is named from its root, wherever the agent stands.
func (c *call) name(path string) string {
	if name, ordinary := c.place.InProject(path); ordinary {
		return name
	}
	return path
}
