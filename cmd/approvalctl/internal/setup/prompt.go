package setup

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"
)

var errNoAnswer = errors.New("no answer; run setup again to go on")

// prompter asks questions on the terminal.
type prompter struct {
	lines *bufio.Reader
	out   io.Writer
}

// line asks until the answer is valid. An empty one means the suggestion.
func (p *prompter) line(question, suggestion string, valid func(string) bool) (string, error) {
	if suggestion != "" {
		question += " [" + suggestion + "]"
	}
	for {
		fmt.Fprint(p.out, question, " ")
		answer, err := p.lines.ReadString('\n')
		if err != nil {
			return "", errNoAnswer
		}
		answer = cmp.Or(strings.TrimSpace(answer), suggestion)
		if answer != "" && (valid == nil || valid(answer)) {
			return answer, nil
		}
	}
}

// agrees suggests yes, but takes the end of the input for no.
func (p *prompter) agrees(question string) bool {
	answer, _ := p.line(question, "yes", func(answer string) bool {
		return slices.Contains([]string{"y", "yes", "n", "no"}, strings.ToLower(answer))
	})
	return strings.HasPrefix(strings.ToLower(answer), "y")
}

func (p *prompter) secret(question string) (string, error) {
	fmt.Fprint(p.out, question, " (it is not shown): ")
	typed, err := term.ReadPassword(int(os.Stdin.Fd()))
	fmt.Fprintln(p.out)
	secret := strings.TrimSpace(string(typed))
	if err != nil || secret == "" {
		return "", errNoAnswer
	}
	return secret, nil
}
