package programs

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

const (
	upload = pb.Risk_RISK_UPLOAD

	curlBodies = "-d --data --data-binary --data-ascii --data-urlencode --json -F --form"
	curlValues = curlBodies + " -T --upload-file --data-raw --form-string -H --header -X --request -o --output -u --user -A --user-agent -e --referer -b --cookie -c --cookie-jar " +
		"-w --write-out -m --max-time --connect-timeout --retry -x --proxy -E --cert --key --cacert -D --url --resolve --connect-to"
)

var transferRisks = []riskRow{
	{names: "curl", values: curlValues, reads: curlFiles, writes: valuesOf("-o --output"), flags: flags(
		raise(upload, "").when(func(u use) bool { return sendsFiles(u, curlFiles(u)) }),
		raise(dataLoss, "").when(func(u use) bool { return given("-X --request", "delete")(u) && leavesMachine(u) }),
		raise(dataLoss, "").on("*/_delete_by_query* *:9200/_all").when(given("-X --request", "post delete")),
	)},
	{
		names: "wget wget2", values: "-O --output-document -o --post-file --body-file --post-data --header --method",
		reads: valuesOf("--post-file --body-file"), writes: valuesOf("-O --output-document"),
		flags: flags(raise(upload, "").when(func(u use) bool { return sendsFiles(u, u.values("--post-file --body-file")) })),
	},
	{names: "http https xh", values: "-a --auth -o", flags: flags(
		raise(upload, "").when(httpieSendsFiles), raise(dataLoss, "DELETE").notOn(":* localhost* *//localhost* *127.0.0.1*"),
	)},
	{names: "nc ncat netcat telnet", values: "-w -q -p -i -s -e -c", dryRun: "-z", flags: flags(
		raise(upload, "").when(func(u use) bool { return (u.Streams || u.Has("-e -c --exec --sh-exec")) && !firstOperandIsLoopback(u) }),
	)},
	{names: "socat", flags: flags(raise(upload, "").on("tcp* openssl* udp*").notOn("*:localhost:* *:127.*").when(func(u use) bool {
		return u.Streams || u.hasOperand("file:* open:* exec:* system:*")
	}))},
	{names: "ssh", values: "-i -p -o -l -F -J", wraps: true, flags: flags(raise(upload, "").when(func(u use) bool { return u.Streams && !firstOperandIsLoopback(u) }))},
	{names: "scp", values: "-i -P -o -F -J -l -c", reads: sources, writes: targets, flags: flags(raise(upload, "").when(copiesOut))},
	{
		names: "rsync", values: "-e --rsh --exclude --include --exclude-from --include-from --files-from -f --filter --port --chmod --bwlimit", dryRun: "-n --list-only",
		reads: sources, writes: targets,
		flags: flags(raise(upload, "").when(copiesOut), raise(recursiveDelete, "").with("--delete --delete-*")),
	},
	{names: "sftp ftp lftp smbclient", flags: flags(raise(upload, "").when(statements(putsFiles)))},
	{names: "rclone", values: "--config --exclude --include --transfers", dryRun: "-n", flags: flags(
		raise(upload, "copy|copyto|move|moveto|sync|rcat").when(copiesOut), raise(dataLoss, "purge|delete|deletefile"),
		raise(recursiveDelete, "sync"), raise(credentialRead, "config show|dump"),
	)},
	{names: "mail mailx mutt sendmail", flags: flags(raise(upload, "").when(func(u use) bool { return u.Streams || u.Has("-a -A --attach") }))},
	{names: "openssl", values: "-connect", flags: flags(raise(upload, "s_client").when(func(u use) bool { return u.Streams }))},
	{names: "tftp", flags: flags(raise(upload, "").on("put"))},
	{names: "ncftpput", flags: flags(raise(upload, ""))},
	{names: "croc wormhole", flags: flags(raise(upload, "send"))},
	{names: "pastebinit", flags: flags(raise(upload, ""))},
	{names: "huggingface-cli hf", flags: flags(raise(upload, "upload"))},
}

// curlFiles returns the files that curl sends. Standard input is "-".
func curlFiles(u use) []string {
	list := u.values("-T --upload-file")
	for _, body := range u.values(curlBodies) {
		if file, ok := strings.CutPrefix(body, "@"); ok {
			list = append(list, file)
		}
	}
	for _, field := range u.values("-F --form") {
		if _, value, _ := strings.Cut(field, "="); strings.HasPrefix(value, "@") || strings.HasPrefix(value, "<") {
			file, _, _ := strings.Cut(value[1:], ";")
			list = append(list, file)
		}
	}
	for _, field := range u.values("--data-urlencode") {
		if name, file, found := strings.Cut(field, "@"); found && !strings.Contains(name, "=") {
			list = append(list, file)
		}
	}
	return list
}

// sendsFiles leaves out standard input that the line spells out, since the reviewer sees all of that.
func sendsFiles(u use, files []string) bool {
	isFile := func(file string) bool { return file != "-" || u.Streams }
	return (u.Embeds || slices.ContainsFunc(files, isFile)) && leavesMachine(u)
}

func httpieSendsFiles(u use) bool {
	items := u.operands()
	if firstOperand("get post put patch delete")(u) {
		items = items[1:]
	}
	if len(items) == 0 || strings.HasPrefix(items[0], ":") || isLoopback(items[0]) {
		return false
	}
	return u.Streams || u.Embeds || slices.ContainsFunc(items[1:], func(item string) bool {
		name, _, found := strings.Cut(item, "@")
		return found && !strings.ContainsAny(strings.TrimRight(name, ":="), ":=")
	})
}

func leavesMachine(u use) bool {
	addresses := slices.Concat(u.operands(), u.values("--url -x --proxy --resolve --connect-to"))
	return len(addresses) == 0 || slices.ContainsFunc(addresses, func(address string) bool { return !isLoopback(address) })
}

func firstOperandIsLoopback(u use) bool {
	return len(u.Operands) > 0 && isLoopback(u.args[u.Operands[0]])
}

// isLoopback takes a URL, with or without its scheme. An expansion in it is taken for a port's number.
func isLoopback(address string) bool {
	if !strings.Contains(address, "://") {
		address = "//" + address
	}
	parsed, err := url.Parse(strings.ReplaceAll(address, ":\xff", ":0"))
	if err != nil {
		return false
	}
	ip, err := netip.ParseAddr(parsed.Hostname())
	return parsed.Hostname() == "localhost" || (err == nil && (ip.IsLoopback() || ip.IsUnspecified()))
}

// copiesOut tests for a copy from this machine to a host:path or a URL.
func copiesOut(u use) bool {
	operands := u.operands()
	if len(operands) == 0 {
		return false
	}
	last := len(operands) - 1
	return isRemote(operands[last]) && (u.Streams || slices.ContainsFunc(operands[:last], func(source string) bool { return !isRemote(source) }))
}

func isRemote(place string) bool {
	host, _, found := strings.Cut(place, ":")
	return found && host != "" && !strings.Contains(host, "/") && !isLoopback(host)
}

func putsFiles(script string) bool {
	commands := strings.FieldsFunc(script, func(r rune) bool { return r == ';' || r == '\n' })
	return slices.ContainsFunc(commands, func(command string) bool {
		command = strings.TrimSpace(command)
		return strings.HasPrefix(command, "put ") || strings.HasPrefix(command, "mput ") || strings.HasPrefix(command, "mirror -R")
	})
}
