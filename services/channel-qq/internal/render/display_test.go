package render

import (
	"html"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/approvald/approvald/services/channel-qq/qq"
)

// displayed is a message as a client shows it: its text, the HTML elements of its markdown, and QQ's own live tags.
type displayed struct {
	Text           string
	Elements, Tags []string
}

var (
	commonMark  = goldmark.New(goldmark.WithExtensions(extension.Strikethrough, extension.Table))
	htmlTag     = regexp.MustCompile(`<[^>]*>`)
	htmlElement = regexp.MustCompile(`<([a-z][a-z0-9]*|!--)`)
	activeTag   = regexp.MustCompile(`<(?:qqbot-|@|#|emoji:|faceType=)[^>]*>|@everyone`)
)

// display lets CommonMark stand in for QQ's unpublished dialect.
func display(message qq.Message) displayed {
	d := displayed{Text: message.Text, Tags: activeTag.FindAllString(message.Text, -1)}
	if message.Markdown {
		var page strings.Builder
		_ = commonMark.Convert([]byte(message.Text), &page) // Only the writer could fail.
		d.Text, d.Elements = html.UnescapeString(htmlTag.ReplaceAllString(page.String(), "")), htmlElement.FindAllString(page.String(), -1)
	}
	d.Text = strings.ReplaceAll(d.Text, "\u200b", "")
	return d
}
