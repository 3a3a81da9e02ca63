// Command channeltest runs the contract tests against a worker in any language. docs/contract-tests.md explains it.
package main

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"testing"

	"github.com/approvald/approvald/sdk/channel/channeltest"
)

const exitUsage = 64

func main() {
	flags := flag.NewFlagSet("channeltest", flag.ExitOnError)
	approvald := flags.String("approvald", "", "the `path` of approvald (default the one on PATH)")
	run := flags.String("run", "", "run only the tests whose names match this `pattern`")
	parallel := flags.String("parallel", "4", "how `many` tests run at a time")
	verbose := flags.Bool("v", false, "list every test")
	flags.Usage = func() {
		fmt.Fprint(flags.Output(), "Usage: channeltest [flags] FAKE [ARG...]\n\nFAKE is a program that fakes a chat platform, and names the worker to test.\n\n")
		flags.PrintDefaults()
	}
	_ = flags.Parse(os.Args[1:]) // it exits on an error
	if flags.NArg() == 0 {
		flags.Usage()
		os.Exit(exitUsage)
	}
	testing.Init()
	// So does this.
	_ = flag.CommandLine.Parse([]string{"-test.run=Contract/" + *run, "-test.parallel=" + *parallel, fmt.Sprint("-test.v=", *verbose)})
	testing.Main(regexp.MatchString, []testing.InternalTest{{Name: "Contract", F: func(t *testing.T) {
		subject := channeltest.FromProgram(t, flags.Args()...)
		subject.Approvald = *approvald
		channeltest.Run(t, subject)
	}}}, nil, nil)
}
