package gate

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/approvald/approvald/cmd/approvalctl/internal/pass"
	approvaldv1 "github.com/approvald/approvald/proto/approvald/v1"
)

// Context names the project that a directory is in, and its branch. It reads files only, since starting git is slow.
func Context(dir string) *approvaldv1.RequesterContext {
	root := pass.Project(dir).Root()
	if root == "" {
		return &approvaldv1.RequesterContext{}
	}
	return &approvaldv1.RequesterContext{Project: strings.ToValidUTF8(filepath.Base(root), "\uFFFD"), Branch: strings.ToValidUTF8(branch(root), "\uFFFD")}
}

// branch returns the start of the commit where none is checked out, as in most CI jobs.
func branch(root string) string {
	gitDir := filepath.Join(root, ".git")
	// In a linked worktree or a submodule, .git is a file that names the directory.
	if linked, found := strings.CutPrefix(firstLine(gitDir), "gitdir: "); found {
		gitDir = linked
		if !filepath.IsAbs(linked) {
			gitDir = filepath.Join(root, linked)
		}
	}
	head := firstLine(filepath.Join(gitDir, "HEAD"))
	if name, found := strings.CutPrefix(head, "ref: refs/heads/"); found {
		return name
	}
	if len(head) >= 40 && strings.Trim(head, "0123456789abcdef") == "" {
		return head[:7]
	}
	return ""
}

// firstLine returns "" for anything but a regular file that can be read.
func firstLine(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 4096))
	line, _, _ := strings.Cut(string(start), "\n")
	return strings.TrimSpace(line)
}
