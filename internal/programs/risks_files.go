package programs

import (
	"path"
	"slices"
	"strings"

	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// ReadRisks returns the flags for reading a file. A relative path starts from dir, which may be empty.
func ReadRisks(dir, file string) []pb.Risk {
	if holdsCredentials(Resolve(dir, file)) {
		return []pb.Risk{pb.Risk_RISK_CREDENTIAL_READ}
	}
	return nil
}

// WriteRisks returns the flags for writing to a file.
func WriteRisks(dir, file string) []pb.Risk {
	file = Resolve(dir, file)
	switch {
	case isStartup(file):
		return []pb.Risk{pb.Risk_RISK_PERSISTENCE}
	case isAccounts(file):
		return []pb.Risk{pb.Risk_RISK_PRIVILEGE_CHANGE}
	case isDisk(file):
		return []pb.Risk{pb.Risk_RISK_DISK_WRITE}
	case matches(databaseState(), file):
		return []pb.Risk{dataLoss}
	case matches(networkSettings(), file):
		return []pb.Risk{firewallChange}
	case file == "/proc/sysrq-trigger":
		return []pb.Risk{serviceStop}
	case (strings.HasPrefix(file, "/dev/tcp/") || strings.HasPrefix(file, "/dev/udp/")) && !isLoopback(file[len("/dev/tcp/"):]):
		return []pb.Risk{pb.Risk_RISK_UPLOAD}
	}
	return nil
}

// Resolve returns the path that file has when it is named in dir. A leading expansion is taken for the home directory.
func Resolve(dir, file string) string {
	if rest, expands := strings.CutPrefix(file, "\xff/"); expands {
		return "~/" + rest
	}
	if dir == "" || file == "" || len(dir) > longestPath || file[0] == '/' || file[0] == '~' {
		return file
	}
	return path.Join(dir, file)
}

// files picks the paths among a call's arguments.
type files func(use) []string

func (f files) of(u use) []string {
	if f == nil {
		return nil
	}
	return f(u)
}

func everyOperand(u use) []string { return u.operands() }

// afterPattern leaves out the pattern or script, unless an option gave that.
func afterPattern(u use) []string {
	if len(u.Operands) == 0 || len(u.values("-e -f --regexp --expression --file")) > 0 {
		return u.operands()
	}
	return u.operands()[1:]
}

// foundAndShown picks the names that find looks for, if it hands them to a program that shows or copies files.
func foundAndShown(u use) []string {
	if !u.Has("-exec -execdir") || !u.hasOperand("cat head tail grep base64 cp tar") || anyFits("! -not -prune", u.args) {
		return nil
	}
	return u.values("-name -iname -path")
}

func editedInPlace(u use) []string {
	if u.hasOrAbbreviates("-i --in-place") {
		return u.operands()
	}
	return nil
}

func sources(u use) []string {
	if len(u.Operands) == 0 || len(u.values("-t --target-directory")) > 0 {
		return u.operands()
	}
	return u.operands()[:len(u.Operands)-1]
}

// targets allows for the last operand being either a file or a directory.
func targets(u use) []string {
	from := sources(u)
	to := slices.Concat(u.values("-t --target-directory"), u.operands()[len(from):])
	if len(to) == 0 {
		return nil
	}
	target := to[0][strings.IndexByte(to[0], ':')+1:] // without a host
	list := []string{target}
	if hasExtension := strings.LastIndexByte(path.Base(target), '.') > 0; !hasExtension && len(target) <= longestPath {
		for _, source := range from {
			list = append(list, path.Join(target, path.Base(source)))
		}
	}
	return list
}

func valuesOf(options string) files { return func(u use) []string { return u.values(options) } }

// assigned picks the value of an operand such as dd's of=FILE.
func assigned(prefix string) files {
	return func(u use) (list []string) {
		for _, operand := range u.operands() {
			if file, ok := strings.CutPrefix(operand, prefix); ok {
				list = append(list, file)
			}
		}
		return list
	}
}

var fileRisks = []riskRow{
	{names: "cat tac nl head tail less more bat batcat strings xxd od hexdump base64 base32 cut sort uniq rev paste fold column diff gzip bzip2 xz zcat pbcopy xclip get-content", reads: everyOperand},
	{names: "tar zip 7z", values: "--exclude -x", reads: everyOperand},
	{
		names: "grep egrep fgrep rg ag ack", dryRun: "-q --quiet -c --count -l -L --files --files-with-matches", reads: afterPattern,
		values: "-e -f --regexp --file -A -B -C -m -g --glob -t --type --include --exclude --exclude-dir",
	},
	{names: "awk gawk mawk", values: "-f -F -v", reads: afterPattern, flags: flags(raise(pb.Risk_RISK_INLINE_CODE, "").on("*system(*"))},
	{names: "find", values: "-name -iname -path", reads: foundAndShown},
	{names: "jq yq", reads: afterPattern},
	{names: "sed gsed", values: "-e -f --expression --file", writes: editedInPlace, reads: func(u use) []string {
		if editedInPlace(u) != nil {
			return nil
		}
		return afterPattern(u)
	}},
	{names: "perl", values: "-e -E", writes: editedInPlace},
	{names: "cp", values: "-t --target-directory", reads: sources, writes: targets},
	{names: "mv ln install", values: "-t --target-directory -m -o -g", writes: targets},
	{names: "tee sponge truncate shred vi vim nvim nano emacs ed sudoedit", writes: everyOperand},
	{names: "dd", reads: assigned("if="), writes: assigned("of=")},
	{names: "openssl", values: "-in", dryRun: "-pubout -noout", reads: func(u use) []string {
		if firstOperand("x509 req crl verify")(u) { // these print only what is public
			return nil
		}
		return u.values("-in")
	}},
	{names: "rm", writes: everyOperand, flags: flags(raise(pb.Risk_RISK_RECURSIVE_DELETE, "").with("-r -R --recursive"))},
	{names: "rimraf", flags: flags(raise(pb.Risk_RISK_RECURSIVE_DELETE, ""))},
	{names: "shred srm wipe", flags: flags(raise(pb.Risk_RISK_DATA_LOSS, ""))},
	{names: "truncate", values: "-s --size", flags: flags(raise(pb.Risk_RISK_DATA_LOSS, "").when(given("-s --size", "0")))},
}

// launchers run a program that an operand names. The shell package knows the wrappers whose grammar is certain.
var launchers = []riskRow{
	{names: "npx bunx pnpx uvx", values: "-p --package --from --with", launches: "."},
	{names: "python python2 python3 php ruby", values: "-W -X -c -d", launches: "."},
	{names: "pnpm yarn bun", values: "--filter -F -C --dir --cwd", launches: ". exec dlx x run"},
	{names: "npm", values: "-w --workspace --prefix --package", launches: "exec x"},
	{names: "uv poetry pipenv pipx pdm hatch conda bundle heroku railway", values: "--with --project --directory --env-file -p --python -n -a --app", launches: "run exec"},
	{names: "gcloud vagrant", values: "--command -c", scripts: valuesOf("--command -c")},
	{names: "fly flyctl", values: "--command -C", scripts: valuesOf("--command -C")},
	{names: "az", values: "--scripts", scripts: valuesOf("--scripts")},
	{names: "ansible", values: "-a --args", scripts: valuesOf("-a --args")},
	{names: "git", values: "-x --exec", scripts: gitScripts},
	{names: "aws-vault doppler op infisical mise direnv dotenv dotenvx chamber", values: "-e -f", launches: ". run exec x", wraps: true},
}
