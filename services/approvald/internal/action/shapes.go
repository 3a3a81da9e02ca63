package action

import (
	"path"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/commandline"
	"github.com/approvald/approvald/internal/config"
	"github.com/approvald/approvald/internal/sanitize"
	"github.com/approvald/approvald/internal/shell"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/keyring"
	"github.com/approvald/approvald/services/approvald/internal/policy"
)

// Limits on the work of finding grants. What lies beyond them asks.
const (
	maxShapes = 2048
	maxRoots  = 6
	// maxSuggestedBytes keeps a suggestion short enough to be read.
	maxSuggestedBytes = 200
)

// shaper works out the policy.Shapes of one requester's action.
type shaper struct {
	*Action
	key       *keyring.Key
	requester string
	call      *config.Call
	// roots are the project's root and the directories above it, whose project-wide grants reach down to it.
	roots []string
	made  int
}

func (a *Action) shaper(key *keyring.Key, requester string, call *config.Call) *shaper {
	s := &shaper{Action: a, key: key, requester: requester, call: call}
	at := commandline.PlaceOf(call.Action)
	root := path.Clean(at.Root)
	if !commandline.Within(root, path.Clean(at.Dir)) {
		return s
	}
	// A grant for the home directory does not reach down, since its settings are protected only in that project.
	for dir := root; dir != "/" && len(s.roots) < maxRoots && (dir == root || !commandline.Within(dir, at.Home)); dir = path.Dir(dir) {
		s.roots = append(s.roots, dir)
	}
	return s
}

func (s *shaper) shape(purpose string, place []string, parts ...string) keyring.Digest {
	s.made++
	return s.key.Digest(purpose, slices.Concat([]string{s.requester}, place, parts)...)
}

func (s *shaper) prefixes(purpose, dir string, args []string) (shapes []keyring.Digest) {
	place := s.placeIn(dir)
	for i := range min(len(args), policy.MaxPrefix) {
		shapes = append(shapes, s.shape(purpose, place, args[:i+1]...))
	}
	return shapes
}

// edits holds for all of an agent's own tools, so that one answer covers both changing and creating files.
func (s *shaper) edits(root string) keyring.Digest { return s.shape("edits", []string{s.agent, root}) }

func (s *shaper) fetches(root, host string) keyring.Digest {
	return s.shape("fetches", []string{s.agent, root}, host)
}

func (s *shaper) exact(a *Action) keyring.Digest {
	return s.shape(a.withAttachments("exact"), a.place(), a.content()...)
}

func (s *shaper) shapes() *policy.Shapes {
	shapes := &policy.Shapes{Exact: s.exact(s.Action)}
	for _, part := range s.call.Parts() {
		var found policy.PartShapes
		switch {
		case !part.NeedsCover() || !part.Coverable() || s.made > maxShapes:
		case s.exec != nil:
			found = s.commandShapes(part)
		case s.plugin.GetToolName() != "":
			found = s.toolShapes(part)
		}
		shapes.Parts = append(shapes.Parts, found)
	}
	return shapes
}

func (s *shaper) commandShapes(part commandline.Part) (found policy.PartShapes) {
	covering := func(purpose, dir string, args []string) []keyring.Digest {
		shapes := s.prefixes(purpose, dir, args)
		return shapes[min(len(shapes), part.ShortestPrefix(args)-1):]
	}
	// A grant for one directory names it as the requester spelled it.
	dir, written := s.exec.Cwd, s.call.Argv()
	found.Covering = covering("prefix", dir, written)
	if part.Dir == "" {
		return found
	}
	if part.Dir != path.Clean(dir) {
		dir = part.Dir
	}
	if dir != s.exec.Cwd || !slices.Equal(written, part.Args) {
		found.Covering = append(found.Covering, covering("prefix", dir, part.Args)...)
	}
	for _, root := range s.roots {
		found.Covering = append(found.Covering, covering("project prefix", root, part.Args)...)
		if !slices.Equal(written, part.Args) {
			found.Covering = append(found.Covering, covering("project prefix", root, written)...)
		}
	}
	prefix := part.Suggested
	if len(s.roots) > 0 && len(prefix) > 0 && len(prefix) <= policy.MaxPrefix && len(part.Risks) == 0 && len(shell.Join(prefix)) <= maxSuggestedBytes {
		found.Suggested, found.Subject = s.shape("project prefix", s.placeIn(s.roots[0]), prefix...), shell.Join(sanitize.Argv(prefix))
	}
	return found
}

func (s *shaper) toolShapes(part commandline.Part) (found policy.PartShapes) {
	found.Covering = []keyring.Digest{s.shape("tool", s.place())}
	// A plugin's tool may do anything with a path or an address.
	own, address := s.plugin.PluginId == "", s.call.Fetches()
	for i, root := range s.roots {
		found.Covering = append(found.Covering, s.shape("project tool", s.placeIn(root)))
		var shape keyring.Digest
		var subject string
		switch {
		case own && len(part.Writes) > 0:
			shape, subject = s.edits(root), policy.EditsSubject
		case own && address != nil && len(address.Host) <= maxSuggestedBytes:
			host := strings.ToLower(address.Host)
			shape, subject = s.fetches(root, host), policy.FetchesSubject+host
		default:
			continue
		}
		found.Covering = append(found.Covering, shape)
		if i == 0 && len(part.Risks) == 0 {
			found.Suggested, found.Subject = shape, subject
		}
	}
	return found
}

// offer returns what a reviewer may make of the action, apart from the suggestion.
func (s *shaper) offer(exact keyring.Digest) (*policy.GrantSubject, *pb.GrantOffer) {
	subject, offer := &policy.GrantSubject{Exact: exact, Session: s.session}, &pb.GrantOffer{Session: s.session != ""}
	offer.Tool = s.plugin.GetToolName() != "" && s.call.Parts()[0].Obstacle == ""
	args := s.offeredArguments()
	if len(args) > 0 {
		offer.PrefixArguments = sanitize.Argv(args)[:min(len(args), policy.MaxPrefix)]
	}
	subject.Tool, subject.Prefixes = s.shape("tool", s.place()), s.prefixes("prefix", s.exec.GetCwd(), args)
	if len(s.roots) > 0 {
		root := s.roots[0]
		offer.Project = sanitize.Line(root)
		subject.ProjectTool, subject.ProjectPrefixes = s.shape("project tool", s.placeIn(root)), s.prefixes("project prefix", root, args)
	}
	return subject, offer
}

// offeredArguments returns those of the one part that needs cover, if a prefix of them would cover it.
func (s *shaper) offeredArguments() []string {
	acting := slices.DeleteFunc(slices.Clone(s.call.Parts()), func(part commandline.Part) bool { return !part.NeedsCover() })
	switch {
	case s.exec == nil || len(acting) != 1 || !acting[0].Coverable():
		return nil
	case s.call.Argv() != nil:
		return s.call.Argv()
	case acting[0].Dir == path.Clean(s.exec.Cwd):
		return acting[0].Args
	}
	return nil
}
