package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
)

var firstIndent = regexp.MustCompile(`(?m)^([ \t]+)"`)

// document is a settings file that can be edited without disturbing a byte of the rest.
type document struct {
	root                  hujson.Value
	mark, newline, indent string
}

func parseDocument(text []byte, comments bool) (*document, error) {
	d := &document{newline: "\n", indent: "  "}
	if rest, marked := bytes.CutPrefix(text, byteOrderMark); marked {
		d.mark, text = string(byteOrderMark), rest
	}
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}\n")
	}
	if bytes.Contains(text, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if match := firstIndent.FindSubmatch(text); match != nil {
		d.indent = string(match[1])
	}
	var err error
	d.root, err = hujson.Parse(text)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		// The parser wants a line break after a last // comment, which the agent does not.
		d.root, err = hujson.Parse(slices.Concat(text, []byte(d.newline)))
	}
	if err != nil {
		return nil, fmt.Errorf("it is not JSON in UTF-8 (%s)", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if !comments && !d.root.IsStandard() {
		return nil, errors.New("it has comments or a trailing comma, so the agent may ignore all of it")
	}
	// Decoding finds a repeated name, of which the agent would read another than the one edited here.
	var members map[string]any
	if err := decode(&d.root, &members); err != nil || members == nil {
		return nil, cmp.Or(err, errors.New("it is not a JSON object"))
	}
	return d, nil
}

func (d *document) bytes() []byte { return append([]byte(d.mark), d.root.Pack()...) }

func decode(value *hujson.Value, into any) error {
	standard := value.Clone()
	standard.Standardize()
	return json.Unmarshal(standard.Pack(), into)
}

// child returns the member of an object, adding it with an initial value if it is missing. depth counts from the root's 0.
func (d *document) child(parent *hujson.Value, depth int, name string, initial any) (*hujson.Value, error) {
	wanted := d.render(initial, depth+1)
	if found := parent.Find("/" + name); found != nil {
		if found.Value.Kind() != wanted.Value.Kind() {
			return nil, fmt.Errorf("%q is not of the type that the agent expects", name)
		}
		return found, nil
	}
	container := parent.Value.(*hujson.Object)
	wanted.BeforeExtra = hujson.Extra(" ")
	key := hujson.Value{BeforeExtra: d.openLine(&container.AfterExtra, depth), Value: hujson.String(name)}
	container.Members = append(container.Members, hujson.ObjectMember{Name: key, Value: wanted})
	return &container.Members[len(container.Members)-1].Value, nil
}

// push adds an element to the array at depth.
func (d *document) push(array *hujson.Value, depth int, element any) {
	container, value := array.Value.(*hujson.Array), d.render(element, depth+1)
	value.BeforeExtra = d.openLine(&container.AfterExtra, depth)
	container.Elements = append(container.Elements, value)
}

// openLine returns what goes before a new last item. A comment at the container's end stays with the item before.
func (d *document) openLine(end *hujson.Extra, depth int) hujson.Extra {
	before := string(bytes.TrimRight(*end, " \t\r\n")) + d.newline + strings.Repeat(d.indent, depth+1)
	*end = hujson.Extra(d.newline + strings.Repeat(d.indent, depth))
	return hujson.Extra(before)
}

// render is given only this package's own values, which always encode.
func (d *document) render(value any, depth int) hujson.Value {
	text, _ := json.Marshal(value, jsontext.WithIndent(d.indent), jsontext.WithIndentPrefix(strings.Repeat(d.indent, depth)))
	parsed, _ := hujson.Parse(bytes.ReplaceAll(text, []byte("\n"), []byte(d.newline)))
	return parsed
}

// prune removes the members or elements that drop selects, and reports whether that emptied the container.
func prune(container *hujson.Value, drop func(name string, value *hujson.Value) bool) (emptied bool) {
	if container == nil {
		return false
	}
	switch c := container.Value.(type) {
	case *hujson.Object:
		return pruneItems(&c.Members, &c.AfterExtra,
			func(m *hujson.ObjectMember) *hujson.Extra { return &m.Name.BeforeExtra },
			func(m *hujson.ObjectMember) bool { return drop(m.Name.Value.(hujson.Literal).String(), &m.Value) })
	case *hujson.Array:
		return pruneItems(&c.Elements, &c.AfterExtra,
			func(v *hujson.Value) *hujson.Extra { return &v.BeforeExtra },
			func(v *hujson.Value) bool { return drop("", v) })
	}
	return false
}

// pruneItems hands the comments before a removed item to whatever follows it.
func pruneItems[T any](items *[]T, end *hujson.Extra, before func(*T) *hujson.Extra, drop func(*T) bool) (emptied bool) {
	had := len(*items)
	for i := had - 1; i >= 0; i-- {
		next := end
		if i+1 < len(*items) {
			next = before(&(*items)[i+1])
		}
		if item := &(*items)[i]; drop(item) {
			comments := bytes.TrimRight(*before(item), " \t\r\n")
			if len(comments) > 0 && !bytes.HasPrefix(bytes.TrimLeft(*next, " \t\r"), []byte("\n")) {
				comments = *before(item)
			}
			*next = slices.Concat(comments, *next)
			*items = slices.Delete(*items, i, i+1)
		}
	}
	emptied = had > 0 && len(*items) == 0 && end.IsStandard()
	if emptied {
		*end = nil
	}
	return emptied
}
