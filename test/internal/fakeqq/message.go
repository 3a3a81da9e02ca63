package fakeqq

import (
	"html"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
)

// Chat is a private chat or a group. Exactly one field is set.
type Chat struct{ User, Group string }

// Private is the chat between the bot and one user_openid.
func Private(user string) Chat { return Chat{User: user} }

// Group is the chat of one group_openid.
func Group(group string) Chat { return Chat{Group: group} }

func chatOf(r *http.Request) Chat {
	return Chat{User: r.PathValue("user"), Group: r.PathValue("group")}
}

// Message is something that the bot sent.
type Message struct {
	// Index is its place among all of the bot's messages.
	Index int
	ID    string
	Chat  Chat
	// Source is the text or markdown as sent.
	Source   string
	Markdown bool
	// Text is what a reader sees: markdown rendered, and zero-width spaces gone.
	Text string
	// Elements lists the HTML elements of the rendered markdown, in order: "h2", "pre", "a", "img" and so on.
	Elements []string
	// Tags lists QQ's own live markup, such as mentions. It counts inside code blocks too, since QQ does not say otherwise.
	Tags    []string
	Buttons []Button
	// ReplyTo is the msg_id or event_id of a passive reply, and empty for a proactive message.
	ReplyTo string

	sent time.Time
}

// Button is one key of a message's keyboard.
type Button struct {
	ID, Label, VisitedLabel string
	// Data is the callback data, or the URL of a link.
	Data string
	Link bool
	// Confirm is the question of its confirmation dialog, if it has one.
	Confirm string
}

// Contains reports whether a reader sees every one of parts.
func (m Message) Contains(parts ...string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(m.Text, part) })
}

// Labels lists the labels of the buttons.
func (m Message) Labels() []string {
	var labels []string
	for _, button := range m.Buttons {
		labels = append(labels, button.Label)
	}
	return labels
}

var (
	markdown    = goldmark.New(goldmark.WithExtensions(extension.Strikethrough, extension.Table))
	htmlTag     = regexp.MustCompile(`<[^>]*>`)
	htmlElement = regexp.MustCompile(`<([a-z][a-z0-9]*|!--)`)
	liveTag     = regexp.MustCompile(`<(?:qqbot-|@|#|emoji:|faceType=)[^>]*>|@everyone`)
)

// Render reads a message's source as a client would. QQ's dialect is unpublished; CommonMark stands in for it.
func Render(source string, isMarkdown bool) Message {
	m := Message{Source: source, Markdown: isMarkdown, Text: source, Tags: liveTag.FindAllString(source, -1)}
	if isMarkdown {
		var page strings.Builder
		_ = markdown.Convert([]byte(source), &page) // Only the writer could fail.
		for _, match := range htmlElement.FindAllStringSubmatch(page.String(), -1) {
			m.Elements = append(m.Elements, match[1])
		}
		m.Text = html.UnescapeString(htmlTag.ReplaceAllString(page.String(), ""))
	}
	m.Text = strings.ReplaceAll(m.Text, "\u200b", "")
	return m
}
