package pass

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/commandline"
	"github.com/approvald/approvald/internal/programs"
	"github.com/approvald/approvald/internal/settings"
)

// maxWalk bounds the search for credentials below a directory. A larger tree does not pass.
const maxWalk = 50_000

var (
	// keyContent matches a private key, also inside JSON.
	keyContent = regexp.MustCompile(`PRIVATE KEY( BLOCK)?-----(\s|\\[nr])+[A-Za-z0-9+/]{16}|"type"\s*:\s*"(service_account|authorized_user)"`)
	// respelled matches what some agent expands, decodes, trims or drops before it opens a path.
	respelled = regexp.MustCompile(`^([~@\pZ\pC]|file:)|[\pZ\pC]$|%[[:xdigit:]]{2}|\p{Cc}`)
)

// Place judges paths as a tool in one directory would read them.
type Place struct {
	dir, root, home string
	// own holds approvald's files, wherever the settings put them.
	own []string
}

// At returns the Place for an absolute directory. With any other, no command passes.
func At(dir string) *Place {
	p := &Place{}
	if filepath.IsAbs(dir) {
		p.dir = p.resolve(dir)
		p.root = p.dir
	}
	if home, _ := os.UserHomeDir(); filepath.IsAbs(home) {
		p.home = p.resolve(home)
	}
	state, _ := settings.ReadShared().StateDir()
	for _, path := range []string{string(state), settings.SystemConfigDir, os.Getenv("APPROVALD_CONFIG"), os.Getenv("APPROVALD_TOKEN_FILE"), os.Getenv("APPROVALD_CLIENT_KEY_FILE"), os.Getenv(settings.DatabaseVariable + "_FILE")} {
		if absolute, err := filepath.Abs(path); path != "" && err == nil {
			p.own = append(p.own, p.resolve(absolute))
		}
	}
	return p
}

// In returns the Place for another absolute directory, with the same project.
func (p *Place) In(dir string) *Place {
	moved := *p
	moved.dir = p.resolve(dir)
	moved.root = cmp.Or(p.root, moved.dir)
	return &moved
}

// Dir returns the directory with its symbolic links resolved, so that a link cannot carry a grant elsewhere.
func (p *Place) Dir() string { return p.dir }

// Join returns the absolute form of a path, uncleaned: ".." after a link does not undo the link.
func (p *Place) Join(path string) string {
	if filepath.IsAbs(path) || p.dir == "" {
		return path
	}
	return p.dir + "/" + path
}

// resolve follows the links in as much of a path as exists.
func (p *Place) resolve(path string) string {
	const mostLinks = 40
	path, missing := p.Join(path), ""
	for links := 0; path != "" && links < mostLinks; {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(resolved, missing)
		}
		dir, name := filepath.Split(strings.TrimRight(path, "/"))
		switch link, err := os.Readlink(dir + name); {
		case err != nil:
			path, missing = dir, filepath.Join(name, missing)
		case filepath.IsAbs(link):
			path, links = link, links+1
		default:
			path, links = dir+link, links+1
		}
	}
	return filepath.Join(path, missing)
}

// Locate returns the file that an agent's own tool opens for a path, and whether that is certain. Unlike a shell,
// most such tools tidy a path first, and take ".." to undo a link.
func (p *Place) Locate(path string) (file string, certain bool) {
	file = p.resolve(path)
	return file, filepath.IsAbs(p.Join(path)) && !respelled.MatchString(strings.TrimPrefix(path, p.dir)) &&
		file == p.resolve(filepath.Clean(p.Join(path)))
}

// inBareRepository reports whether git might take its configuration, which can name programs to run,
// from ordinary files: ones that came with a clone, or that the agent wrote.
func (p *Place) inBareRepository() bool {
	for dir := p.dir; !p.exists(dir + "/.git"); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(dir + "/HEAD"); err == nil || dir == "/" {
			return err == nil
		}
	}
	return false
}

func (p *Place) inRepository() bool {
	for dir := p.dir; !p.exists(dir + "/.git"); dir = filepath.Dir(dir) {
		if dir == "/" {
			return false
		}
	}
	return true
}

func (p *Place) exists(path string) bool {
	_, err := os.Stat(p.Join(path))
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Secret reports whether a path, as written or as its links lead, is approvald's or looks like a credential.
func (p *Place) Secret(path string) bool {
	return slices.ContainsFunc([]string{filepath.Clean(p.Join(path)), p.resolve(path)}, func(path string) bool {
		return p.secretEntry(path, isDir(path)) || programs.IsCredential(path)
	})
}

func (p *Place) secretEntry(path string, isDir bool) bool {
	return programs.IsSecretName(filepath.Base(path)) || programs.IsSecretPlace(path) ||
		slices.ContainsFunc(p.own, func(own string) bool { return commandline.Within(strings.ToLower(own), strings.ToLower(path)) }) ||
		!isDir && (programs.IsSecretIfFile(path) || holdsKey(path))
}

// holdsKey looks into a small file of data, because a downloaded key can have any name.
func holdsKey(path string) bool {
	const largestKeyFile = 16 << 10
	if !slices.Contains([]string{"", ".json", ".txt", ".asc", ".yaml", ".yml"}, strings.ToLower(filepath.Ext(path))) {
		return false
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > largestKeyFile {
		return false
	}
	text, _ := os.ReadFile(path)
	return keyContent.Match(text)
}

// Readable reports whether a tool may read a file, or everything below a directory, without meeting a credential.
func (p *Place) Readable(path string) bool {
	_, certain := p.Locate(path)
	return p.dir != "" && certain && !p.Secret(path) && p.clearOfSecrets([]string{path}, everything)
}

// clearOfSecrets looks through directories for credentials. It leaves out those that hold other people's files.
func (p *Place) clearOfSecrets(roots []string, r programs.Descent) bool {
	budget, clean := maxWalk, true
	for _, root := range roots {
		root = p.resolve(root)
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
			if path == root {
				return nil
			}
			name := entry.Name()
			skipped := name == ".git" || name == "node_modules" || !r.Hidden && strings.HasPrefix(name, ".")
			budget--
			switch {
			case skipped && entry.IsDir():
				return fs.SkipDir
			case skipped:
			case budget >= 0 && entry.Type().IsRegular() && !fitsAny(r.Names, name):
			case budget < 0, p.secretEntry(path, entry.IsDir()), entry.Type() == fs.ModeSymlink && (p.Secret(path) || r.Links && isDir(path)):
				clean = false
				return fs.SkipAll
			}
			return nil
		})
	}
	return clean
}
