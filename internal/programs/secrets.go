package programs

import (
	"slices"
	"strings"
)

// Secret says where a program takes a secret: in an option's value, an operand, or its standard input.
type Secret struct {
	Options  string // the options whose value it is
	Attached bool   // the value must follow with no blank, as in mysql -pVALUE
	Operand  int    // its position among the operands: 1 for the first, -1 for the last
	Onward   bool   // the operands after that one too
	Input    bool
	Form     Form
	With     string // it is a secret only if one of these arguments or options is given
	Without  string // and none of these
}

// Form says which part of a value is the secret.
type Form uint8

// The forms of a secret.
const (
	Whole      Form = iota
	Word            // all of it, if it is one word; more may be meant for another program
	Random          // all of it, if it looks random; this place also takes ordinary values
	Pair            // NAME=secret
	RandomPair      // NAME=secret, if the value looks random
	Login           // user:secret
	SambaLogin      // user%secret
	SlashLogin      // user/secret@database
	PassSource      // pass:secret, beside file:path and env:NAME
	RedisRule       // >secret
	Cookies         // a=secret; b=c
	Setting         // NAME=value, a secret if the name says so
)

func option(list string) Secret   { return Secret{Options: list} }
func attached(list string) Secret { return Secret{Options: list, Attached: true} }
func operand(n int) Secret        { return Secret{Operand: n} }
func operandsFrom(n int) Secret   { return Secret{Operand: n, Onward: true} }
func input() Secret               { return Secret{Input: true} }

func (s Secret) as(form Form) Secret        { s.Form = form; return s }
func (s Secret) with(list string) Secret    { s.With = list; return s }
func (s Secret) without(list string) Secret { s.Without = list; return s }

func secrets(list ...Secret) []Secret { return list }

// Input stands in Place.Arg for standard input.
const Input = -1

// Place is where one call has a secret.
type Place struct {
	Arg   int // an index of its arguments, or Input
	Start int // where the value begins in that argument
	Form  Form
}

// SecretPlaces returns where the call, which was matched with args, has secrets.
func (c Call) SecretPlaces(args []string) []Place {
	given := func(list string) bool {
		return c.Has(list) || slices.ContainsFunc(args, func(arg string) bool {
			return Listed(list, arg) || Listed(list, arg[strings.IndexByte(arg, '=')+1:])
		})
	}
	var places []Place
	for _, secret := range c.Secrets {
		if (secret.With != "" && !given(secret.With)) || (secret.Without != "" && given(secret.Without)) {
			continue
		}
		if secret.Input {
			places = append(places, Place{Arg: Input, Form: secret.Form})
		}
		for _, option := range c.Options {
			if option.Arg >= 0 && Listed(secret.Options, option.Name) {
				places = append(places, Place{option.Arg, option.Start, secret.Form})
			}
		}
		for i, arg := range c.Operands {
			if i+1 == secret.Operand || i-len(c.Operands) == secret.Operand || (secret.Onward && i >= secret.Operand) {
				places = append(places, Place{Arg: arg, Form: secret.Form})
			}
		}
	}
	return places
}
