package shell

import "mvdan.cc/sh/v3/syntax"

// maxReaders keeps time linear where many commands share one input.
const maxReaders = 8

// noteCall links a call to its arguments and its input.
func (a *analyzer) noteCall(name string, program *Word, args []Word) {
	if wrapper := program.Call; wrapper != nil {
		wrapper.Args = wrapper.Args[:min(program.Index, len(wrapper.Args))]
	}
	call := &Call{Program: name, Args: make([]string, len(args))}
	if a.stdin.piped && a.lastCall != nil {
		a.lastCall.Next = call
	}
	a.lastCall = call
	for i := range args {
		call.Args[i], args[i].Call, args[i].Index = args[i].Value, call, i
	}
	if document := a.stdin.document; document != nil && len(document.Readers) < maxReaders {
		document.Readers = append(document.Readers, call)
	}
	if echoed := a.stdin.echoed; len(echoed) > 0 && len(echoed[0].Readers) < maxReaders {
		for i := range echoed {
			echoed[i].Readers = append(echoed[i].Readers, call)
		}
	}
}

func isOutputToFile(redirect *syntax.Redirect) bool {
	return redirect.N == nil && (redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut)
}

// noteDestination records the file that the statement just walked writes its document or its echo to.
func (a *analyzer) noteDestination(file string, document *Word) {
	if document != nil {
		document.File = file
	}
	for i := range a.echoed {
		a.echoed[i].File = file
	}
}
