package sdk

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/approvald/approvald/internal/settings"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// MaxAttachmentBytes is the most content that the attachments of one request may have together.
const MaxAttachmentBytes = settings.MaxAttachmentBytes

// Attachments reads a request's files as they are now. It is called to ask, and again to spend the allow.
type Attachments func() ([]*approvaldv1.Attachment, error)

// AttachmentError is a file that cannot be attached. Nothing was asked or spent because of it.
type AttachmentError struct {
	// Allowed says that the request had been allowed by then.
	Allowed bool
	Err     error
}

func (e *AttachmentError) Error() string {
	if e.Allowed {
		return fmt.Sprintf("the allow was not used, because an attachment can no longer be read: %v", e.Err)
	}
	return fmt.Sprintf("cannot attach: %v", e.Err)
}

func (e *AttachmentError) Unwrap() error { return e.Err }

// Files attaches the files at these paths, each under its base name or, where two share that, under its path.
func Files(paths ...string) Attachments {
	return func() (files []*approvaldv1.Attachment, _ error) {
		room := MaxAttachmentBytes
		for _, path := range paths {
			content, err := readAtMost(path, room)
			if err != nil {
				return nil, err
			}
			room -= len(content)
			name := filepath.Base(path)
			if slices.ContainsFunc(paths, func(other string) bool { return other != path && filepath.Base(other) == name }) {
				name = path
			}
			files = append(files, &approvaldv1.Attachment{Name: strings.ToValidUTF8(name, "\uFFFD"), Content: content})
		}
		return files, nil
	}
}

func readAtMost(path string, limit int) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	// A pipe could not be read a second time.
	if !info.Mode().IsRegular() {
		return nil, errors.New(path + " is not a regular file; save what it holds in one, and attach that")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, int64(limit)+1))
	if len(content) > limit {
		return nil, fmt.Errorf("%s is too large: the limit is %d MiB for all attachments together; attach a summary or a checksum file instead", path, MaxAttachmentBytes>>20)
	}
	return content, err
}

// attached returns the action with its files as they are now. To spend an allow, their digests are enough.
func (q *question) attached(spending bool) (*approvaldv1.Action, error) {
	if q.Attach == nil {
		return q.Action, nil
	}
	files, err := q.Attach()
	if err != nil {
		return nil, &AttachmentError{Allowed: spending, Err: err}
	}
	for i, file := range files {
		if spending && len(file.GetContent()) > 0 {
			sum := sha256.Sum256(file.GetContent())
			files[i] = &approvaldv1.Attachment{Name: file.GetName(), Sha256: hex.EncodeToString(sum[:])}
		}
	}
	action := proto.CloneOf(q.Action)
	if action != nil {
		action.Attachments = append(action.Attachments, files...)
	}
	return action, nil
}
