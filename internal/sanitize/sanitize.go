package sanitize

import (
	"strings"

	"github.com/approvald/approvald/internal/shell"
)

// mask is what is shown in place of a secret.
const mask = "***"

// Line masks the secrets in s and escapes it to one line.
func Line(s string) string { return escape(maskText(s, reading{}), false) }

// Prose is Line for text that keeps its lines, and that may be a diff. Every kind of line break becomes LF.
// Text that merely looks like an escape has its backslash escaped.
func Prose(s string) string {
	return escape(escapeTyped(maskText(unifyBreaks(s), reading{commands: true})), true)
}

func unifyBreaks(s string) string {
	for _, lineBreak := range [...]string{"\r\n", "\r", "\u2028", "\u2029"} {
		s = strings.ReplaceAll(s, lineBreak, "\n")
	}
	return s
}

// Argv masks and escapes each argument of a command. An argument that is a shell script is read as one.
func Argv(argv []string) []string {
	if argv == nil {
		return nil
	}
	size := 0
	for _, arg := range argv {
		size += len(arg)
	}
	masked := maskWords(shell.AnalyzeArgv(argv), size)
	shown := make([]string, len(argv))
	for i, arg := range argv {
		if masked != nil {
			uncover(arg, masked[:len(arg)])
			arg, masked = applyMasks(arg, masked[:len(arg)]), masked[len(arg):]
		}
		shown[i] = Escape(arg)
	}
	return shown
}

func maskText(s string, how reading) string { return maskRegions(s, findSecrets(s, how)) }

func maskRegions(s string, secrets []region) string {
	if len(secrets) == 0 {
		return s
	}
	masked := make([]bool, len(s))
	for _, secret := range secrets {
		for i := secret.start; i < secret.end; i++ {
			masked[i] = true
		}
	}
	uncover(s, masked)
	return applyMasks(s, masked)
}

// applyMasks replaces each run of masked bytes.
func applyMasks(s string, masked []bool) string {
	var b strings.Builder
	for i := range len(s) {
		if !masked[i] {
			b.WriteByte(s[i])
		} else if i == 0 || !masked[i-1] {
			b.WriteString(mask)
		}
	}
	return b.String()
}
