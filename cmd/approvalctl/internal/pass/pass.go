// Package pass recognises the tool calls that only read, so that a hook that sees every call need not ask about them.
// Whatever it does not know does not pass.
package pass

import (
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/shell"
)

// Command reports whether shell text is one plain read: a listed program, with listed options only and literal
// arguments only, that reads no credentials.
func (p *Place) Command(text string) bool {
	const longest = 4096
	if len(text) > longest {
		return false
	}
	argv, simple := shell.SimpleCommand(text)
	if !simple || p.dir == "" || p.Secret(".") {
		return false
	}
	name, args := argv[0], argv[1:]
	if name == "git" && len(args) > 0 && args[0] == "--no-pager" {
		args = args[1:]
	}
	if name == "git" && len(args) > 0 {
		name, args = "git "+args[0], args[1:]
	}
	r, listed := readers[name]
	if !listed || strings.Contains(argv[0], " ") {
		return false
	}
	call, known := r.parse(args)
	if !known || r.noOperands && len(call.operands) > 0 {
		return false
	}
	if r.searches && !call.has("-e", "--regexp", "--files") && len(call.operands) > 0 {
		call.operands = call.operands[1:]
	}
	if slices.ContainsFunc(slices.Concat(call.operands, call.values), p.namesSecret) {
		return false
	}
	if subcommand, isGit := strings.CutPrefix(name, "git "); isGit && !p.gitSpares(subcommand, args, call) {
		return false
	}
	return r.spares == nil || r.spares(p, call)
}

// namesSecret also looks behind a colon, for git's REVISION:PATH.
func (p *Place) namesSecret(argument string) bool {
	return p.Secret(argument) || p.Secret(argument[strings.LastIndexByte(argument, ':')+1:])
}

// call is a command line taken apart.
type call struct{ options, values, operands []string }

func (c call) has(options ...string) bool {
	return slices.ContainsFunc(options, func(option string) bool { return slices.Contains(c.options, option) })
}

// parse reports false for an option that the reader does not list.
func (r reader) parse(args []string) (c call, known bool) {
	words := strings.Fields(r.words)
	for len(args) > 0 {
		arg := args[0]
		args = args[1:]
		name, value, attached := strings.Cut(arg, "=")
		wantsValue := false
		switch {
		case arg == "--" && !r.expression:
			c.operands = append(c.operands, args...)
			return c, true
		case arg == "-" || !strings.HasPrefix(arg, "-"):
			c.operands = append(c.operands, arg)
		case slices.Contains(words, name+"=") && attached, slices.Contains(words, name+":") && attached:
			c.options, c.values = append(c.options, name), append(c.values, value)
		case slices.Contains(words, arg+":"), slices.Contains(words, arg) && !strings.ContainsAny(arg, ":="):
			c.options, wantsValue = append(c.options, arg), slices.Contains(words, arg+":")
		default:
			if wantsValue, known = c.addLetters(arg[1:], r.letters); !known {
				return c, false
			}
		}
		if wantsValue {
			// A value that looks like an option is refused, in case some version of the program reads it as one.
			if len(args) == 0 || strings.HasPrefix(args[0], "-") && !startsWithDigit(args[0][1:]) {
				return c, false
			}
			c.values, args = append(c.values, args[0]), args[1:]
		}
	}
	return c, true
}

// addLetters reads a cluster of short options, such as the "rnA3" of -rnA3.
func (c *call) addLetters(cluster, letters string) (wantsValue, known bool) {
	for i, letter := range cluster {
		if letter == ':' || !strings.ContainsRune(letters, letter) {
			return false, false
		}
		c.options = append(c.options, "-"+string(letter))
		if strings.Contains(letters, string(letter)+":") {
			value := cluster[i+1:]
			c.values = append(c.values, value)
			return value == "", true
		}
	}
	return false, true
}

func startsWithDigit(text string) bool { return text != "" && text[0] >= '0' && text[0] <= '9' }
