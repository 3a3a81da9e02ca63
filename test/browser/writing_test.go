package browser_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

func TestTypedEscapesStayLiteralAndAMaskedNoteIsAnnounced(t *testing.T) {
	s := newSite(t, siteOptions{})
	approval := s.ask(plugin(&pb.PluginAction{Title: "Edit", Description: "A file", Detail: "\tlet a = '\\u{9}\\u{200B}';\u200b"}))
	b := s.reviewer("ana", s.pathOf(approval))
	b.awaitState("pending")
	assert.Contains(t, b.text(".code pre"), `let a = '\u{9}\u{200B}';`)
	assert.Equal(t, 1, b.count(".code .tab"))
	assert.Equal(t, 1, b.count(".code .hidden-character"))

	b.click("Add a note")
	b.fill("textarea", "use DEPLOY_KEY=green-7")
	b.click("Deny")
	b.awaitState("denied")
	assert.Contains(t, b.text(".outcome"), "use DEPLOY_KEY=***")
	assert.Contains(t, b.text(".outcome"), "looked like a secret")
}
