package browser_test

import (
	"fmt"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

const busyConfig = `groups: {sre: [ana, ben], security: [cy]}
routes:
  - {match: {commands: make deploy}, approvals: {sre: 2, security: 1}}
  - {match: {commands: terraform apply}, reviewers: ana, step_up: passkey}
  - {reviewers: [ana, ben]}
rules:
  - {name: tests, match: {agents: ["claude-*"], commands: [go test, go vet], under: [/srv/shop]}, decision: allow}
  - {name: migrations, match: {tools: [Edit, Write], under: [/srv/shop/migrations]}, decision: ask}
  - {name: no-force, match: {risks: [force-push]}, decision: deny, reason: Open a pull request instead.}
`

// work fills the history with a little of everything, and returns a request that a rule denied.
func (s *site) work() *pb.Approval {
	s.allowAlways(shell("npm run build"), &pb.GrantTerms{PrefixLength: 3})
	for i := range 6 {
		s.ask(shell(fmt.Sprint("go test ./part", i)))
		s.ask(shell(fmt.Sprint("npm run build -- --page ", i)))
		s.Resolve(s.ask(shell(fmt.Sprint("npm test -- cart", i))), allowOnce, "")
	}
	for range 2 {
		s.Resolve(s.ask(riskyCommand()), deny, "Pin the version first.")
	}
	return s.ask(shell("git push --force origin main"))
}
