package programs

import pb "github.com/approvald/approvald/proto/approvald/v1"

const (
	credentialRead = pb.Risk_RISK_CREDENTIAL_READ
	publish        = pb.Risk_RISK_PUBLISH

	secretNames = "*secret* *token *password *api_key *private_key"
)

var packageRisks = []riskRow{
	{names: "npm pnpm yarn bun lerna changeset deno jsr", flags: flags(
		raise(publish, "publish|unpublish|deprecate"), raise(publish, "npm publish"), raise(publish, "dist-tag|owner add|rm"),
		raise(publish, "workspace|workspaces").on("publish"), raise(credentialRead, "token create"), raise(credentialRead, "config get").on("*_auth*"),
	)},
	{names: "semantic-release release-it np gh-pages", dryRun: "-d --preview --noop", flags: flags(raise(publish, ""))},
	{names: "twine setup.py conan cabal stack anaconda luarocks devpi", flags: flags(raise(publish, "").on("upload"))},
	{names: "poetry uv pdm hatch flit rye maturin vsce ovsx wasm-pack sbt ansible-galaxy", flags: flags(raise(publish, "publish|unpublish|upload"), raise(publish, "collection publish"))},
	{names: "cargo", dryRun: "-n", flags: flags(
		raise(publish, "publish|yank"), raise(publish, "workspaces|ws publish"), raise(publish, "release").with("-x --execute"), raise(publish, "owner").with("-a --add -r --remove"),
		raise(publish, "").on("publish yank").when(firstOperand("+*")), // after a toolchain
	)},
	{names: "gem nuget choco buildah oras crane ko buf", flags: flags(raise(publish, "push|yank|delete"))},
	{names: "skopeo", flags: flags(raise(publish, "copy|sync|delete").when(func(u use) bool { return anyFits("docker://*", u.args[len(u.args)-1:]) }))},
	{names: "eas", flags: flags(raise(publish, "submit|update"))},
	{names: "nx", flags: flags(raise(publish, "release"))},
	{names: "rake", flags: flags(raise(publish, "release"))},
	{names: "dotnet", flags: flags(raise(publish, "nuget push|delete"))},
	{names: "mvn mvnw", flags: flags(raise(publish, "").on("deploy deploy:* release:perform jib:build").without("-DdryRun=true"))},
	{names: "gradle gradlew", dryRun: "-m", values: "-x", flags: flags(raise(publish, "").on("publish* *:publish* uploadarchives jib").notOn("*mavenlocal"))},
	{names: "dart flutter", dryRun: "-n", flags: flags(raise(publish, "pub publish"))},
	{names: "mix", flags: flags(raise(publish, "hex.publish|hex.retire"))},
	{names: "pod", flags: flags(raise(publish, "trunk|repo push|delete"))},
	{names: "goreleaser", dryRun: "--snapshot --skip-publish", values: "--skip", flags: flags(raise(publish, "release").when(func(u use) bool { return !given("--skip", "*publish*")(u) }))},
}

var secretStoreRisks = []riskRow{
	{names: "vault bao", flags: flags(
		raise(credentialRead, "read"), raise(credentialRead, "kv get"), raise(credentialRead, "print token"),
		raise(dataLoss, "kv|secrets delete|destroy|disable"), raise(dataLoss, "kv metadata delete"), raise(dataLoss, "delete"), raise(serviceStop, "operator seal"),
	)},
	{names: "op", flags: flags(raise(credentialRead, "read"), raise(credentialRead, "item|document get"))},
	{names: "bw lpass pass gopass secret-tool chamber keyring", flags: flags(raise(credentialRead, "get|show|export|lookup|read"))},
	{names: "pass gopass", flags: flags(raise(credentialRead, "").when(firstOperand("*/*")))},
	{names: "doppler infisical", flags: flags(raise(credentialRead, "secrets|export").notOn("set delete").without("--only-names"))},
	{names: "security", flags: flags(
		raise(credentialRead, "find-generic-password|find-internet-password").with("-w -g"), raise(credentialRead, "dump-keychain|export"), raise(dataLoss, "delete-keychain"),
	)},
	{names: "gpg gpg2", flags: flags(
		raise(credentialRead, "").with("--export-secret-*"), raise(dataLoss, "").with("--delete-secret-*"),
	)},
	{names: "sops", flags: flags(raise(credentialRead, "").with("-d --decrypt"), raise(credentialRead, "decrypt"))},
	{names: "ansible-vault", flags: flags(raise(credentialRead, "view|decrypt"))},
	{names: "rails", flags: flags(raise(credentialRead, "credentials:show"))},
	{names: "printenv", flags: flags(raise(credentialRead, "").on(secretNames))},
}
