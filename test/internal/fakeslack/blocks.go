package fakeslack

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf16"
)

// maxBlockUnits is about where people report msg_blocks_too_long. The fake counts rich text too, to be safe.
const maxBlockUnits = 13_200

// Button is a button on a message.
type Button struct {
	Label, Value, URL, Style string
	BlockID, ActionID        string
	// Confirm is the text of the dialog that comes before the press, if there is one.
	Confirm string
}

// node is any block, element or text object.
type node struct {
	Type     string `json:"type"`
	BlockID  string `json:"block_id"`
	ActionID string `json:"action_id"`
	// Text is a string in a text object or a rich text element, and a text object elsewhere.
	Text     json.RawMessage `json:"text"`
	Style    json.RawMessage `json:"style"`
	Value    string          `json:"value"`
	URL      string          `json:"url"`
	Fallback string          `json:"fallback"`
	Verbatim bool            `json:"verbatim"`
	Elements []node          `json:"elements"`
	Element  *node           `json:"element"`
	Label    *node           `json:"label"`
	Confirm  *node           `json:"confirm"`
}

var (
	markup      = regexp.MustCompile(`<[^<>]+>`)
	bareMention = regexp.MustCompile(`@(here|channel|everyone)|https?://\S+`)
	unescape    = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")
	escape      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
)

func invalid(format string, values ...any) error {
	return fmt.Errorf("invalid_blocks: "+format, values...)
}

func units(text string) int { return len(utf16.Encode([]rune(text))) }

// reader checks blocks, and collects what they show. It keeps the first error.
type reader struct {
	Message
	inputs []node
	size   int
	err    error
}

func readMessage(params map[string]string) (*Message, error) {
	var r reader
	r.Notification = unescape.Replace(params["text"])
	r.Live = markup.FindAllString(params["text"], -1)
	if params["parse"] != "none" || params["link_names"] != "" {
		r.Live = append(r.Live, bareMention.FindAllString(params["text"], -1)...)
	}
	if blocks := params["blocks"]; blocks != "" && blocks != "[]" {
		r.readBlocks(json.RawMessage(blocks), 50)
	} else if r.Text = r.Notification; r.Text == "" {
		return nil, errors.New("no_text")
	}
	r.require(len(r.inputs) == 0, "the fake takes inputs only in a modal")
	if r.err == nil && r.size > maxBlockUnits {
		return nil, errors.New("msg_blocks_too_long")
	}
	return &r.Message, r.err
}

func (r *reader) require(ok bool, format string, values ...any) {
	if !ok && r.err == nil {
		r.err = invalid(format, values...)
	}
}

func (r *reader) limit(what, text string, least, most int) string {
	r.size += units(text)
	r.require(units(text) >= least && units(text) <= most, "%s must have %d to %d characters", what, least, most)
	return text
}

func (r *reader) readBlocks(raw json.RawMessage, most int) {
	var blocks []node
	if json.Unmarshal(raw, &blocks) != nil {
		r.err = errors.New("invalid_blocks_format")
		return
	}
	r.blocks = raw
	r.require(len(blocks) <= most, "more than %d blocks", most)
	seen := map[string]bool{}
	for _, block := range blocks {
		r.limit("block_id", block.BlockID, 0, 255)
		r.require(block.BlockID == "" || !seen[block.BlockID], "block_id %q is repeated", block.BlockID)
		seen[block.BlockID] = true
		switch block.Type {
		case "header":
			r.Text += r.textObject("a header", block.child(), 150) + "\n"
		case "section":
			r.Text += r.textObject("a section", block.child(), 3000) + "\n"
		case "context":
			r.require(len(block.Elements) <= 10, "more than 10 elements in a context")
			for _, element := range block.Elements {
				r.Text += r.textObject("a context", &element, 3000) + "\n"
			}
		case "rich_text":
			r.richText(block)
		case "actions":
			r.actions(block)
		case "input":
			r.Text += r.textObject("a label", block.Label, 2000) + "\n"
			r.require(block.Element != nil, "an input needs an element")
			r.inputs = append(r.inputs, block)
		default:
			r.require(block.Type == "divider", "unknown block %q", block.Type)
		}
	}
}

func (n node) child() (child *node) {
	_ = json.Unmarshal(n.Text, &child)
	return child
}

func asString(raw json.RawMessage) (text string) {
	_ = json.Unmarshal(raw, &text)
	return text
}

func (r *reader) textObject(what string, object *node, most int) string {
	object = cmp.Or(object, &node{})
	text := r.limit(what, asString(object.Text), 1, most)
	if object.Type != "mrkdwn" {
		r.require(object.Type == "plain_text", "%s is no text object", what)
		return text
	}
	r.Live = append(r.Live, markup.FindAllString(text, -1)...)
	if !object.Verbatim {
		r.Live = append(r.Live, bareMention.FindAllString(text, -1)...)
	}
	return unescape.Replace(text)
}

func (r *reader) richText(block node) {
	r.rich = true
	r.require(len(block.Elements) > 0, "empty rich text")
	for _, paragraph := range block.Elements {
		r.require(paragraph.Type == "rich_text_section" || paragraph.Type == "rich_text_preformatted", "unknown paragraph %q", paragraph.Type)
		r.require(len(paragraph.Elements) > 0, "an empty paragraph")
		for _, element := range paragraph.Elements {
			switch element.Type {
			case "text":
				r.Text += r.limit("a text element", asString(element.Text), 1, 1<<30)
			case "date":
				r.Text += element.Fallback
			default:
				r.Live = append(r.Live, element.Type+" "+element.URL)
			}
		}
		r.Text += "\n"
	}
}

func (r *reader) actions(block node) {
	r.require(len(block.Elements) >= 1 && len(block.Elements) <= 25, "an actions block needs 1 to 25 elements")
	seen := map[string]bool{}
	for _, element := range block.Elements {
		r.require(element.Type == "button", "unknown element %q", element.Type)
		r.require(element.ActionID == "" || !seen[element.ActionID], "action_id %q is repeated", element.ActionID)
		seen[element.ActionID] = true
		button := Button{
			Label: r.textObject("a button", element.child(), 75), Style: asString(element.Style),
			Value: r.limit("value", element.Value, 0, 2000), URL: r.limit("url", element.URL, 0, 3000),
			BlockID: cmp.Or(block.BlockID, fmt.Sprintf("%p", r)), ActionID: r.limit("action_id", element.ActionID, 0, 255),
		}
		if element.Confirm != nil {
			button.Confirm = r.textObject("a confirmation", element.Confirm.child(), 300)
		}
		r.Buttons = append(r.Buttons, button)
	}
}
