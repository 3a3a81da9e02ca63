package doctor

import "github.com/approvald/approvald/cmd/approvalctl/internal/hook"

// hooks says nothing on a machine without agents.
func (c check) hooks() {
	for _, found := range hook.Inspect() {
		level := fine
		if found.Broken {
			level = problem
		} else if found.NextStep != "" {
			level = warning
		}
		c.report(level, found.NextStep, "%s", found.Message)
	}
}
