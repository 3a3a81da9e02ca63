package sanitize

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// ShownArguments is a tool's arguments as reviewers see them.
type ShownArguments struct {
	Text      string
	HasHidden bool // as MayDisguise reports of the values, however JSON spelled them
}

// Arguments masks and indents JSON, and shows each string's value in place of the escapes that it was sent with.
// Numbers keep their digits, and members their order. The caller limits how deep the document is.
func Arguments(document string) (ShownArguments, error) {
	if document == "" {
		return ShownArguments{}, nil
	}
	decoder := jsontext.NewDecoder(strings.NewReader(document), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	root, err := readNode(decoder)
	if err != nil {
		return ShownArguments{}, fmt.Errorf("reading arguments: %w", err)
	}
	w := argumentWriter{indents: root.indentSize(0) <= len(document)+freeIndentBytes}
	w.write(root, place{}, 0)
	return ShownArguments{Text: escape(escapeTyped(w.String()), true), HasHidden: w.hasHidden}, nil
}

// freeIndentBytes is how far indentation may outweigh the document, as in a long array of numbers, before it is left out.
const freeIndentBytes = 64 << 10

// node is a JSON value.
type node struct {
	name     string // in its object
	kind     jsontext.Kind
	text     string // a string's value, or another scalar as it was written
	children []node
}

func (n node) indentSize(depth int) (size int) {
	for _, child := range n.children {
		size += 2*(depth+2) + child.indentSize(depth+1)
	}
	return size
}

func readNode(decoder *jsontext.Decoder) (node, error) {
	n := node{kind: decoder.PeekKind()}
	if n.kind != '{' && n.kind != '[' {
		raw, err := decoder.ReadValue()
		n.text = string(raw)
		if err == nil && n.kind == '"' {
			n.text = unquote(n.text)
		}
		return n, err
	}
	if _, err := decoder.ReadToken(); err != nil {
		return n, err
	}
	for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		var name node
		child, err := readNode(decoder)
		if err == nil && n.kind == '{' {
			name = child
			child, err = readNode(decoder)
		}
		if err != nil {
			return n, err
		}
		child.name = name.text
		n.children = append(n.children, child)
	}
	_, err := decoder.ReadToken()
	return n, err
}

// unquote keeps the spelling of a string that has no value in UTF-8, such as half a surrogate pair.
func unquote(quoted string) string {
	value, err := jsontext.AppendUnquote(nil, []byte(quoted))
	if err != nil {
		return quoted[1 : len(quoted)-1]
	}
	return string(value)
}

type argumentWriter struct {
	strings.Builder
	indents   bool
	hasHidden bool
}

func (w *argumentWriter) newLine(depth int) {
	if w.indents {
		w.WriteString("\n" + strings.Repeat("  ", depth))
	}
}

var jsonEscaper = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`)

func (w *argumentWriter) quote(value, shown string) {
	w.hasHidden = w.hasHidden || MayDisguise(value)
	w.WriteString(`"` + jsonEscaper.Replace(shown) + `"`)
}

func (w *argumentWriter) write(n node, at place, depth int) {
	switch {
	case n.kind == '"':
		w.quote(n.text, maskRegions(n.text, secretsInArgument(n.text, at)))
	case n.kind == '0' && at.secrecy >= likely && worthMasking(n.text):
		w.WriteString(mask)
	case n.kind == '{':
		w.container(n, memberPlaces(n, at), depth, "{}")
	case n.kind == '[':
		w.container(n, itemPlaces(n, at), depth, "[]")
	default:
		w.WriteString(n.text)
	}
}

func (w *argumentWriter) container(n node, places []place, depth int, brackets string) {
	uses := map[string]int{}
	for _, child := range n.children {
		uses[child.name]++
	}
	w.WriteString(brackets[:1])
	for i, child := range n.children {
		if i > 0 {
			w.WriteString(",")
		}
		w.newLine(depth + 1)
		if n.kind == '{' {
			w.quote(child.name, maskText(child.name, reading{}))
			if uses[child.name] > 1 { // parsers disagree about which one counts
				w.WriteString(" (repeated)")
			}
			w.WriteString(":")
			if w.indents {
				w.WriteString(" ")
			}
		}
		w.write(child, places[i], depth+1)
	}
	if len(n.children) > 0 {
		w.newLine(depth)
	}
	w.WriteString(brackets[1:])
}
