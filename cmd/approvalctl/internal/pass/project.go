package pass

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/commandline"
	"github.com/approvald/approvald/internal/programs"
)

// Project is At, with the root that SetRoot finds.
func Project(dir string, stated ...string) *Place {
	p := At(dir)
	p.SetRoot(stated...)
	return p
}

// SetRoot finds the project's root: the one of the agent's stated roots that holds the directory, or else the
// directory's repository. An agent that has strayed outside both still has its first root.
func (p *Place) SetRoot(stated ...string) {
	var roots []string
	for _, root := range stated {
		if filepath.IsAbs(root) {
			roots = append(roots, p.resolve(root))
		}
	}
	if p.dir == "" {
		return
	}
	if i := slices.IndexFunc(roots, func(root string) bool { return commandline.Within(root, p.dir) }); i >= 0 {
		p.root = roots[i]
		return
	}
	// A repository of dotfiles does not make the whole home directory a project.
	for dir := p.dir; dir != "/" && dir != p.home; dir = filepath.Dir(dir) {
		if p.exists(dir + "/.git") {
			p.root = dir
			return
		}
	}
	if len(roots) > 0 {
		p.root = roots[0]
	}
}

// Root returns the project's root, which is the directory unless SetRoot found another.
func (p *Place) Root() string { return p.root }

// Ordinary reports whether a path is a file of the project: below its root, and neither a credential
// nor the settings of git or of an agent.
func (p *Place) Ordinary(path string) bool {
	_, ordinary := p.InProject(path)
	return ordinary
}

// InProject is Ordinary, and also returns the file's path from the root.
func (p *Place) InProject(path string) (name string, ordinary bool) {
	file, certain := p.Locate(path)
	ordinary = certain && !p.Secret(path) && p.judged().Classify(file) == commandline.InProject && !programs.IsProtected(filepath.Dir(file))
	return strings.TrimPrefix(file, strings.TrimSuffix(p.root, "/")+"/"), ordinary
}
