package setup

import (
	"bytes"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"go.yaml.in/yaml/v3"

	"github.com/approvald/approvald/internal/config"
)

const newFileHeader = `# approvald's channels and routes. The first route that matches a request says who is asked, and where.
# After a change, send SIGHUP to "approvalctl up".
`

// addition is what the configuration must hold afterwards.
type addition struct {
	channel, reviewer string
	// env holds the worker's settings. An empty one is removed.
	env map[string]string
}

// editor changes a YAML tree, and notes whether it did.
type editor struct {
	changed bool
	err     error
}

// apply returns a valid configuration file with the addition, and with everything else that it had.
// It returns the very same text if nothing is missing.
func (a addition) apply(original []byte) ([]byte, error) {
	before, err := config.Parse(original)
	if err != nil {
		return nil, err
	}
	text, marked := strings.CutPrefix(string(original), "\ufeff")
	windows := strings.Contains(text, "\r\n")
	text = strings.ReplaceAll(text, "\r\n", "\n")
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return nil, err
	}
	kept := ""
	// The library drops the comments of a file that has nothing else.
	if document.IsZero() || document.Content[0].Tag == "!!null" && document.Content[0].Value == "" {
		document = yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
		kept = strings.TrimRight(text, "\n") + "\n"
		if strings.TrimSpace(text) == "" {
			kept = newFileHeader
		}
	}
	var e editor
	e.add(document.Content[0], a, before)
	if e.err != nil || !e.changed {
		return original, e.err
	}
	edited := bytes.NewBufferString(kept)
	encoder := yaml.NewEncoder(edited)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(&document), encoder.Close()); err != nil {
		return nil, err
	}
	after, err := config.Parse(edited.Bytes())
	if err != nil {
		return nil, err
	}
	result := edited.String()
	spaced := restoreSpacing(text, result)
	if same, err := config.Parse([]byte(spaced)); err == nil && reflect.DeepEqual(same, after) {
		result = spaced
	}
	if windows {
		result = strings.ReplaceAll(result, "\n", "\r\n")
	}
	if marked {
		result = "\ufeff" + result
	}
	return []byte(result), nil
}

// restoreSpacing undoes what the library does to blank lines and to the alignment of comments.
func restoreSpacing(original, edited string) string {
	shape := func(line string) string {
		return line[:len(line)-len(strings.TrimLeft(line, " "))] + strings.Join(strings.Fields(line), " ") + "\n"
	}
	// shapes returns the text without its spacing, and each line of that as it was, behind the blank lines before it.
	shapes := func(text string) (bare string, lines []string) {
		var all, blanks strings.Builder
		for line := range strings.Lines(text) {
			blanks.WriteString(strings.TrimSuffix(line, "\n") + "\n")
			if strings.TrimSpace(line) != "" {
				all.WriteString(shape(line))
				lines = append(lines, blanks.String())
				blanks.Reset()
			}
		}
		return all.String(), lines
	}
	bareOriginal, lines := shapes(original)
	bareEdited, _ := shapes(edited)
	var result strings.Builder
	done := 0
	copyUpTo := func(offset int, keep bool) {
		count := strings.Count(bareOriginal[done:offset], "\n")
		if keep {
			result.WriteString(strings.Join(lines[:count], ""))
		}
		lines, done = lines[count:], offset
	}
	for _, edit := range udiff.Lines(bareOriginal, bareEdited) {
		copyUpTo(edit.Start, true)
		copyUpTo(edit.End, false)
		result.WriteString(edit.New)
	}
	copyUpTo(len(bareOriginal), true)
	return result.String()
}

func (e *editor) add(root *yaml.Node, a addition, before *config.Config) {
	for _, name := range slices.Sorted(maps.Keys(a.env)) {
		if a.env[name] != before.Channels[a.channel].Env[name] {
			channel := e.member(e.member(root, "channels", yaml.MappingNode), a.channel, yaml.MappingNode)
			e.set(e.member(channel, "env", yaml.MappingNode), name, a.env[name])
		}
	}
	// A second route for everything would never match, so the first one is extended.
	index := slices.IndexFunc(before.Routes, func(r config.Route) bool { return len(r.Match.Kinds)+len(r.Match.Agents)+len(r.Match.Risks) == 0 })
	var route config.Route
	if index >= 0 {
		route = before.Routes[index]
	}
	var node *yaml.Node
	for _, list := range []struct {
		name, value string
		has         []string
	}{{"reviewers", a.reviewer, route.Reviewers}, {"channels", a.channel, route.Channels}} {
		if slices.Contains(list.has, list.value) {
			continue
		}
		if node == nil {
			node = e.route(e.member(root, "routes", yaml.SequenceNode), index)
		}
		entries := e.member(node, list.name, yaml.SequenceNode)
		if len(entries.Content) == 0 {
			entries.Style = yaml.FlowStyle
		}
		entries.Content, e.changed = append(entries.Content, scalar(list.value)), true
	}
}

// route returns the route at index, or a new last one. The index does not count empty entries.
func (e *editor) route(routes *yaml.Node, index int) *yaml.Node {
	written := slices.DeleteFunc(slices.Clone(routes.Content), func(n *yaml.Node) bool { return n.Tag == "!!null" })
	if index >= 0 && index < len(written) {
		return written[index]
	}
	node := &yaml.Node{Kind: yaml.MappingNode}
	routes.Content = append(routes.Content, node)
	return node
}

func scalar(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

// find returns the index of a name in a mapping's content, or -1.
func (e *editor) find(mapping *yaml.Node, name string) int {
	e.refuseShared(mapping)
	found := -1
	for i := 0; i < len(mapping.Content); i += 2 {
		e.refuseShared(mapping.Content[i])
		if mapping.Content[i].Value == name {
			found = i
			e.refuseShared(mapping.Content[i+1])
		}
	}
	return found
}

// refuseShared fails the edit of something that the file uses in several places.
func (e *editor) refuseShared(node *yaml.Node) {
	if node.Kind == yaml.AliasNode || node.Anchor != "" || node.Tag == "!!merge" {
		e.err = errors.New("the channel or the route to change uses a YAML anchor, alias or merge; write it out, or make the change by hand")
	}
}

// member returns a mapping's value as a node of the given kind. It adds one that is missing or empty.
func (e *editor) member(mapping *yaml.Node, name string, kind yaml.Kind) *yaml.Node {
	i := e.find(mapping, name)
	if i < 0 {
		i, mapping.Content = len(mapping.Content), append(mapping.Content, scalar(name), &yaml.Node{Kind: kind})
	}
	key, value := mapping.Content[i], mapping.Content[i+1]
	if value.Kind == yaml.ScalarNode && value.Tag != "!!null" {
		*value = yaml.Node{Kind: kind, Style: yaml.FlowStyle, LineComment: value.LineComment, Content: []*yaml.Node{scalar(value.Value)}}
	} else if len(value.Content) == 0 {
		key.LineComment += value.LineComment
		*value = yaml.Node{Kind: kind}
	}
	return value
}

func (e *editor) set(mapping *yaml.Node, name, value string) {
	e.changed = true
	switch i := e.find(mapping, name); {
	case i < 0:
		mapping.Content = append(mapping.Content, scalar(name), scalar(value))
	case value == "":
		mapping.Content = slices.Delete(mapping.Content, i, i+2)
	default:
		mapping.Content[i+1].SetString(value)
	}
}
