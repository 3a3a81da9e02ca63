package programs

import (
	"slices"
	"strings"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

const (
	forcePush = pb.Risk_RISK_FORCE_PUSH
	lostWork  = pb.Risk_RISK_LOST_WORK

	gitValues = "-C -c --git-dir --work-tree --namespace --config-env"
	ghValues  = "-R --repo -X --method -t --title -b --body -f -F -H -q --jq --visibility"
)

var versionControlRisks = []riskRow{
	{names: "git", values: gitValues + " -o -e --push-option --repo --receive-pack --exec --exclude", dryRun: "-n", flags: flags(
		raise(forcePush, "push").with("-f --force --force-with-lease --mirror"),
		raise(forcePush, "push").on("+*"),
		raise(lostWork, "push").with("-d --delete --prune"),
		raise(lostWork, "push").on(":?*"),
		raise(pb.Risk_RISK_RECURSIVE_DELETE, "clean").with("-d"),
		raise(lostWork, "clean").with("-f --force"),
		raise(lostWork, "rm").with("-f --force").without("--cached"),
		raise(lostWork, "reflog expire|delete"),
		raise(lostWork, "prune"),
	)},
	{names: "git", values: gitValues + " -b -B --orphan -s --source", flags: flags(
		raise(lostWork, "reset").with("--hard"),
		raise(lostWork, "checkout|switch").with("-f --force --discard-changes"),
		raise(lostWork, "checkout").without("--ours --theirs -b -B -p --patch").when(namesPaths),
		raise(lostWork, "restore").without("-S --staged --ours --theirs -p --patch"),
		raise(lostWork, "restore").with("-W --worktree"),
		raise(lostWork, "branch").with("-D -f --force"),
		raise(lostWork, "stash drop|clear"),
		raise(lostWork, "filter-branch|filter-repo").without("--analyze"),
		raise(lostWork, "gc").when(given("--prune", "now all")),
		raise(lostWork, "checkout-index").with("-f --force"),
		raise(lostWork, "read-tree").with("--reset"),
		raise(lostWork, "rebase").with("--skip"),
		raise(lostWork, "update-ref").with("-d"),
		raise(lostWork, "worktree remove").with("-f --force"),
		raise(lostWork, "submodule deinit").with("-f --force"),
		raise(credentialRead, "credential fill"),
		raise(persistence, "config").on("core.hookspath core.fsmonitor core.sshcommand credential.helper init.templatedir").without("--get --unset").notOn("get unset").when(atLeast(2)),
		raise(persistence, "config").on("!*"),
	)},
	{names: "git-filter-repo bfg", dryRun: "--analyze", flags: flags(raise(lostWork, ""))},
	{names: "hg", flags: flags(raise(lostWork, "strip|purge|revert|rollback").without("-n -p --print"), raise(lostWork, "update|up").with("-C --clean"))},
	{names: "svn", flags: flags(raise(lostWork, "revert"), raise(lostWork, "delete|del|rm").on("*://*"))},
	{names: "jj", flags: flags(raise(lostWork, "abandon"))},
	{names: "gh glab", values: ghValues, flags: flags(
		raise(infrastructureDelete, "repo|release|secret|variable|issue|project|codespace|gist|ssh-key|run|cache|label delete|delete-asset|remove|archive"),
		raise(infrastructureDelete, "api").when(given("-X --method", "delete")),
		raise(forcePush, "repo sync").with("--force"),
		raise(publish, "release create|upload").without("-d --draft"),
		raise(publish, "repo edit").when(given("--visibility", "public")),
		raise(publish, "repo create").with("--public"),
		raise(upload, "gist|snippet create"),
		raise(credentialRead, "auth token"),
		raise(credentialRead, "auth status").with("-t --show-token"),
		raise(persistence, "ssh-key add"),
		raise(persistence, "repo deploy-key add"),
		raise(pb.Risk_RISK_PRIVILEGE_CHANGE, "pr merge").with("--admin"),
	)},
}

// gitScripts returns what "rebase --exec" and "submodule foreach" run.
func gitScripts(u use) []string {
	foreach := slices.Index(u.args, "foreach")
	switch {
	case u.hasOperand("rebase"):
		return u.values("-x --exec")
	case foreach < 0 || !u.hasOperand("submodule"):
		return nil
	}
	command := u.args[foreach+1:]
	return []string{strings.Join(command[max(0, slices.IndexFunc(command, isOperand)):], " ")}
}

// namesPaths tells a checkout of files, which overwrites their changes, from a checkout of a branch.
func namesPaths(u use) bool {
	dashes := slices.Index(u.args, "--")
	return (dashes >= 0 && dashes+1 < len(u.args)) || len(u.Operands) > 1 ||
		u.hasOperand(`. .. ./* ../* */ :/* *\** *.go *.py *.ts *.tsx *.rs *.rb *.java *.c *.json *.yaml *.yml *.toml *.lock *.md *.sum *.mod`)
}
