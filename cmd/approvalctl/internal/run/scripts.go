package run

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/approvald/approvald/internal/shell"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/sdk"
)

// withScripts attaches the files at paths and the scripts that argv executes. It looks for those anew each time,
// so a script that appears during the wait is a change too.
func withScripts(paths, argv []string) sdk.Attachments {
	return func() ([]*approvaldv1.Attachment, error) {
		files, err := sdk.Files(paths...)()
		if err != nil {
			return nil, err
		}
		room := sdk.MaxAttachmentBytes
		for _, file := range files {
			room -= len(file.GetContent())
		}
		for _, found := range shell.Scripts(shell.Join(argv)) {
			script, err := readScript(found, room)
			if err != nil {
				return nil, err
			}
			if script != nil {
				room -= len(script.GetContent())
				files = append(slices.DeleteFunc(files, func(file *approvaldv1.Attachment) bool {
					return file.GetName() == script.GetName() && bytes.Equal(file.GetContent(), script.GetContent())
				}), script)
			}
		}
		return files, nil
	}
}

// readScript returns nil for what is no script: a compiled program, a pipe, or nothing at all.
// One that is larger than room is bound by its digest alone.
func readScript(script shell.Script, room int) (*approvaldv1.Attachment, error) {
	if !isRegular(script.Path) {
		return nil, nil
	}
	file, err := os.Open(script.Path)
	// A program that may be run but not read, such as some systems' sudo, is a compiled one.
	if script.Direct && errors.Is(err, fs.ErrPermission) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	reader := bufio.NewReader(file)
	start, _ := reader.Peek(64) // A shorter file gives what it has.
	if script.Direct && !bytes.HasPrefix(start, []byte("#!")) && bytes.IndexByte(start, 0) >= 0 {
		return nil, nil
	}
	digest := sha256.New()
	content, err := io.ReadAll(io.TeeReader(io.LimitReader(reader, int64(room)), digest))
	if err != nil {
		return nil, err
	}
	rest, err := io.Copy(digest, reader)
	attachment := &approvaldv1.Attachment{Name: script.Path, Script: true, Sha256: hex.EncodeToString(digest.Sum(nil)), Size: uint64(len(content)) + uint64(rest)}
	if rest == 0 {
		attachment.Content = content
	}
	return attachment, err
}

func isRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
