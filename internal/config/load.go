package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/approvald/approvald/internal/timespec"
)

const maxFileBytes = 1 << 20

// Load reads the file at path. A missing file gives the default configuration.
func Load(path string) (*Config, error) {
	config, _, err := LoadWithDigests(path)
	return config, err
}

// LoadWithDigests is Load that also identifies the very bytes that it read.
func LoadWithDigests(path string) (*Config, Digests, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Default(), Digests{}, nil
	} else if err != nil {
		return nil, Digests{}, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return nil, Digests{}, err
	}
	config, err := Parse(text)
	if err != nil {
		return nil, Digests{}, fmt.Errorf("%s: %w", path, err)
	}
	return config, digestsOf(text), nil
}

// Parse reads and checks a file's content. Its errors name the line.
func Parse(text []byte) (*Config, error) {
	if len(text) > maxFileBytes {
		return nil, errors.New("the file is over the limit of 1 MiB")
	}
	config := Default()
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(config); errors.Is(err, io.EOF) {
		return config, nil
	} else if err != nil {
		return nil, explain(err)
	}
	var root, surplus yaml.Node
	if err := decoder.Decode(&surplus); err != nil && !errors.Is(err, io.EOF) {
		return nil, explain(err)
	} else if err == nil && surplus.Content[0].Tag != "!!null" {
		return nil, fmt.Errorf("line %d: a second YAML document would be ignored; remove the ---", surplus.Line)
	}
	if err := yaml.Unmarshal(text, &root); err != nil {
		return nil, explain(err)
	}
	check := checker{config: config, root: root.Content[0]}
	if err := check.all(); err != nil {
		return nil, err
	}
	return config, nil
}

// explain rewords the YAML library's messages, which speak of Go types and quote values that may be secret.
func explain(err error) error {
	message := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), "unmarshal errors:\n  ")
	for _, rule := range [][2]string{
		{`field (\S+) not found in type \S+`, `there is no setting "$1" here; check its spelling and indentation`},
		{`found character that cannot start any token`, "$0, such as a tab, a backtick or an @; indent with spaces, and quote odd values like \"@sre\""},
		{`unknown anchor '(.*)' referenced`, `$0; put a pattern that starts with * in quotes`},
		{`cannot unmarshal .* into bool`, "expected true or false"},
		{`cannot unmarshal .* into int`, "expected a whole number"},
		{`cannot unmarshal .* into \[\]\S+`, "expected a list, each entry beginning with a dash"},
		{`cannot unmarshal .* into string`, "expected a single value"},
		{`cannot unmarshal .* into \S+`, "expected indented `name: value` lines"},
	} {
		message = regexp.MustCompile(rule[0]).ReplaceAllString(message, rule[1])
	}
	return errors.New(message)
}

// List is a list of strings that may also be written as one value. Numbers keep their spelling.
type List []string

// UnmarshalYAML refuses an empty entry, which would otherwise vanish and leave a match wider than it looks.
func (l *List) UnmarshalYAML(node *yaml.Node) error {
	entries := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		entries = node.Content
	}
	*l = List{}
	for _, entry := range entries {
		var value string
		if err := entry.Decode(&value); err != nil {
			return err
		}
		value = strings.TrimSpace(value)
		if value == "" {
			return fmt.Errorf("line %d: an entry is empty; fill it in or remove it", entry.Line)
		}
		*l = append(*l, value)
	}
	return nil
}

// Duration is a length of time such as 90s, 30m, 2h or 400d.
type Duration time.Duration

// UnmarshalYAML reads the same spellings as approvalctl's flags, and 0 for none.
func (d *Duration) UnmarshalYAML(node *yaml.Node) error {
	if none, err := time.ParseDuration(node.Value); err == nil && none == 0 {
		*d = 0
		return nil
	}
	parsed, err := timespec.Duration(node.Value)
	if err != nil {
		return fmt.Errorf("line %d: expected a duration such as 90s, 30m, 2h or 7d", node.Line)
	}
	*d = Duration(parsed)
	return nil
}
