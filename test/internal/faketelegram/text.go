package faketelegram

import (
	"encoding/json"
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Lengths are counted in UTF-16 units, the strictest reading of Telegram's limits.
const (
	maxTextUnits    = 4096
	maxCaptionUnits = 1024
	maxAnswerUnits  = 200
	maxRawTextBytes = 32768
	// Formatting beyond this many entities is dropped without an error.
	maxEntities = 100
)

// Entity is a formatted or tappable stretch of text, counted in UTF-16 units.
type Entity struct {
	Type     string `json:"type"`
	Offset   int    `json:"offset"`
	Length   int    `json:"length"`
	URL      string `json:"url,omitempty"`
	Language string `json:"language,omitempty"`
	UnixTime int64  `json:"unix_time,omitempty"`
}

// Marked returns the text of each entity of the given types, such as "pre" or "bold". Telegram itself adds "url",
// "mention", "hashtag" and "bot_command" to whatever looks like one outside "code" and "pre".
func (m Message) Marked(types ...string) []string {
	text := utf16.Encode([]rune(m.Text))
	var marked []string
	for _, e := range m.Entities {
		if slices.Contains(types, e.Type) {
			marked = append(marked, string(utf16.Decode(text[e.Offset:e.Offset+e.Length])))
		}
	}
	return marked
}

func units(text string) int { return len(utf16.Encode([]rune(text))) }

func parseText(req *request, textField, entitiesField string) (string, []Entity, *apiError) {
	text := req.params[textField]
	if len(text) > maxRawTextBytes {
		return "", nil, badRequest("text is too long")
	}
	if !utf8.ValidString(text) {
		return "", nil, badRequest("text must be encoded in UTF-8")
	}
	var entities []Entity
	var failure *apiError
	switch strings.ToLower(req.params["parse_mode"]) {
	case "":
		entities, failure = parseEntities(req.params[entitiesField], text)
	case "html":
		text, entities, failure = parseHTML(text)
	default:
		failure = badRequest("unsupported parse_mode") // Telegram also has Markdown, which this fake leaves out
	}
	if failure != nil {
		return "", nil, failure
	}
	text, entities = rewrite(text, entities[:min(len(entities), maxEntities)])
	return text, autoLink(text, entities), nil
}

func parseEntities(raw, text string) ([]Entity, *apiError) {
	var entities []Entity
	if raw != "" && json.Unmarshal([]byte(raw), &entities) != nil {
		return nil, badRequest("can't parse entities JSON object")
	}
	encoded := utf16.Encode([]rune(text))
	splitsPair := func(at int) bool { return at < len(encoded) && encoded[at]&0xFC00 == 0xDC00 }
	for _, e := range entities {
		switch end := e.Offset + e.Length; {
		case e.Offset < 0 || e.Length < 0 || end > len(encoded):
			return nil, badRequest("can't parse entities: Entity beginning at UTF-16 offset %d ends after the end of the text", e.Offset)
		case splitsPair(e.Offset) || splitsPair(end):
			return nil, badRequest("can't parse entities: Entity beginning at UTF-16 offset %d ends in a middle of a UTF-16 symbol", e.Offset)
		case e.Type == "text_link" && linkProblem(e.URL) != "":
			return nil, badRequest("entity URL '%s' is invalid: %s", e.URL, linkProblem(e.URL))
		}
	}
	return entities, nil
}

var (
	tagTypes = map[string]string{
		"b": "bold", "strong": "bold", "i": "italic", "em": "italic", "u": "underline", "ins": "underline",
		"s": "strikethrough", "strike": "strikethrough", "del": "strikethrough", "a": "text_link", "code": "code",
		"pre": "pre", "blockquote": "blockquote", "span": "spoiler", "tg-spoiler": "spoiler",
		"tg-emoji": "custom_emoji", "tg-time": "date_time",
	}
	tagPattern       = regexp.MustCompile(`<(/?)([^\s>]*)([^>]*)>?`)
	hrefPattern      = regexp.MustCompile(`href="([^"]*)"`)
	referencePattern = regexp.MustCompile(`&(lt|gt|amp|quot|#[0-9]+|#x[0-9a-fA-F]+);`)
)

func parseHTML(source string) (string, []Entity, *apiError) {
	type openTag struct {
		name   string
		entity Entity
	}
	var (
		text     string
		entities []Entity
		open     []openTag
		at       int
	)
	decode := func(s string) string { return referencePattern.ReplaceAllStringFunc(s, html.UnescapeString) }
	for _, m := range tagPattern.FindAllStringSubmatchIndex(source, -1) {
		text, at = text+decode(source[at:m[0]]), m[1]
		isEnd, name, attributes := m[3] > m[2], strings.ToLower(source[m[4]:m[5]]), source[m[6]:m[7]]
		switch {
		case !isEnd && tagTypes[name] == "":
			return "", nil, badRequest("can't parse entities: Unsupported start tag %q at byte offset %d", name, m[0])
		case !isEnd:
			entity := Entity{Type: tagTypes[name], Offset: units(text)}
			if href := hrefPattern.FindStringSubmatch(attributes); href != nil {
				entity.URL = decode(href[1])
			}
			open = append(open, openTag{name, entity})
		case len(open) == 0 || open[len(open)-1].name != name:
			return "", nil, badRequest("can't parse entities: Unexpected end tag at byte offset %d", m[0])
		default:
			entity := open[len(open)-1].entity
			open, entity.Length = open[:len(open)-1], units(text)-entity.Offset
			if entity.Type != "text_link" || linkProblem(entity.URL) == "" {
				entities = append(entities, entity)
			}
		}
	}
	if len(open) > 0 {
		return "", nil, badRequest("can't parse entities: Can't find end tag corresponding to start tag %q", open[len(open)-1].name)
	}
	return text + decode(source[at:]), entities, nil
}

// rewrite makes the changes that Telegram makes without saying so, and moves the entities along.
func rewrite(text string, entities []Entity) (string, []Entity) {
	firstEntity := units(text)
	for _, e := range entities {
		firstEntity = min(firstEntity, e.Offset)
	}
	isMark := func(r rune) bool { return r == 0x200E || r == 0x200F }
	in := utf16.Encode([]rune(text))
	var out []uint16
	moved := make([]int, len(in)+1)
	for i, unit := range in {
		moved[i] = len(out)
		switch r := rune(unit); {
		case r == '\r', r >= 0x2028 && r <= 0x202E, r == 0x030A, r == 0x0333, r == 0x033F:
		case r <= ' ' && len(out) == 0 && i < firstEntity:
		case r < ' ' && r != '\n':
			out = append(out, ' ')
		case isMark(r) && i+1 < len(in) && isMark(rune(in[i+1])):
			out = append(out, 0x200C)
		default:
			out = append(out, unit)
		}
	}
	moved[len(in)] = len(out)
	text = strings.TrimRight(string(utf16.Decode(out)), " \n")

	var kept []Entity
	for _, e := range entities {
		start, end := moved[e.Offset], min(moved[e.Offset+e.Length], units(text))
		e.Offset, e.Length = start, end-start
		if e.Length > 0 {
			kept = append(kept, e)
		}
	}
	return text, kept
}

var autoLinks = []struct {
	kind    string
	pattern *regexp.Regexp
}{
	{"bot_command", regexp.MustCompile(`(?:^|[^\w/<>])(/\w{1,64}(?:@\w+)?)(?:$|[^\w/<>])`)},
	{"mention", regexp.MustCompile(`\B(@\w{2,32})`)},
	{"hashtag", regexp.MustCompile(`\B(#\w*[a-zA-Z]\w*)`)},
	{"url", regexp.MustCompile(`\b((?:https?://)?(?:[a-z0-9-]+\.)+[a-z]{2,}(?:[:/]\S*)?)`)},
}

func autoLink(text string, entities []Entity) []Entity {
	for _, link := range autoLinks {
		for _, m := range link.pattern.FindAllStringSubmatchIndex(text, -1) {
			found := Entity{Type: link.kind, Offset: units(text[:m[2]]), Length: units(text[m[2]:m[3]])}
			if !slices.ContainsFunc(entities, func(e Entity) bool {
				return (e.Type == "code" || e.Type == "pre") && e.Offset < found.Offset+found.Length && found.Offset < e.Offset+e.Length
			}) {
				entities = append(entities, found)
			}
		}
	}
	return entities
}
