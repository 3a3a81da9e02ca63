package audit

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/approvald/approvald/cmd/approvalctl/internal/cli"
	"github.com/approvald/approvald/internal/audit"
)

const maxKeyFileBytes = 64 << 10

func verifyCommand() *cobra.Command {
	var keyFile string
	cmd := &cobra.Command{
		Use:   "verify FILE --key FILE",
		Short: "Check that an export is whole and unchanged; needs no service",
		Args:  cli.Args("FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			key, err := readKey(keyFile)
			if err != nil {
				return err
			}
			return verify(cmd, args[0], key)
		},
	}
	cmd.Flags().StringVar(&keyFile, "key", "", "the public key, as `approvalctl audit key` printed it")
	_ = cmd.MarkFlagRequired("key")
	return cmd
}

func decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

func readKey(path string) (ed25519.PublicKey, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(decoded(file), maxKeyFileBytes))
	if err != nil {
		return nil, err
	}
	key, err := audit.ParseKey(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return key, nil
}

func verify(cmd *cobra.Command, path string, key ed25519.PublicKey) error {
	export := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		export = file
	}
	head, err := audit.Verify(decoded(export), key)
	if _, altered := errors.AsType[*audit.LineError](err); altered {
		return fmt.Errorf("%s does not verify: %w\nDo not rely on it. Only the JSON lines of `approvalctl audit export` can be verified", path, err)
	} else if err != nil {
		return err
	}
	holds := fmt.Sprintf("entries %d to %d", head.First, head.Last)
	if head.Last < head.First {
		holds = "no entries"
	}
	cli.Stdout(cmd).Line(cli.Green("Verified: "), cli.Plain(fmt.Sprintf("%s, whole and unchanged, exported at %s.", holds, cli.Time(timestamppb.New(head.Time)))))
	return nil
}
