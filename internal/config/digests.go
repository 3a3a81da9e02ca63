package config

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Digests identify the content of a configuration file. They are empty if there is no file.
type Digests struct {
	// File is the SHA-256 of its bytes, as sha256sum prints it.
	File string
	// Sections has a digest for each top-level key, which comments and layout do not change.
	Sections map[string]string
}

func digestsOf(text []byte) Digests {
	digests := Digests{File: fmt.Sprintf("%x", sha256.Sum256(text)), Sections: map[string]string{}}
	var sections map[string]any
	_ = yaml.Unmarshal(text, &sections) // Parse has judged the file
	for name, section := range sections {
		digests.Sections[name] = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%#v", section)))
	}
	return digests
}

// ChangedSince returns the sections that were added, changed or removed, sorted.
func (d Digests) ChangedSince(was Digests) (names []string) {
	for _, sections := range []map[string]string{d.Sections, was.Sections} {
		for name := range sections {
			if d.Sections[name] != was.Sections[name] {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
