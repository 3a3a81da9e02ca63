package nodes

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/approvald/approvald/internal/sanitize"
	pb "github.com/approvald/approvald/proto/approvald/v1"
	"github.com/approvald/approvald/services/approvald/internal/access"
	"github.com/approvald/approvald/services/approvald/internal/fault"
)

const (
	maxSkills          = 64
	maxSkillNameLength = 64
	maxSkillBytes      = 64 << 10
	maxAllSkillsBytes  = 512 << 10
	// skillPrefixLength is how much of a node's id tells its skill from another node's of the same name.
	skillPrefixLength = 24
)

var (
	skillName   = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)
	frontMatter = regexp.MustCompile(`(?s)^\x{FEFF}?---[ \t]*\r?\n(.*?)\n---[ \t]*(\r?\n|$)`)
)

// skill is what is kept of a SKILL.md. Agents read the rest from its node.
type skill struct{ name, description string }

// PublishSkills replaces the skills that a connection offers.
func (s *Service) PublishSkills(caller *access.Caller, req *pb.PublishSkillsRequest) (*pb.PublishSkillsResponse, error) {
	if len(req.Skills) > maxSkills {
		return nil, fault.Oversized("skills", maxSkills, "skills")
	}
	response, seen, room := &pb.PublishSkillsResponse{}, map[string]bool{}, maxAllSkillsBytes
	var listed []skill
	for _, document := range req.Skills {
		if err := checkSkill(document); err != nil {
			return nil, err
		}
		if seen[document.Name] || len(document.Content) > room {
			continue
		}
		seen[document.Name], room = true, room-len(document.Content)
		response.Skills = append(response.Skills, document)
		if describesItself(document) {
			listed = append(listed, skill{document.Name, sanitize.Prose(strings.TrimSpace(document.Description))})
		}
	}
	slices.SortFunc(response.Skills, func(a, b *pb.SkillDocument) int { return cmp.Compare(a.Name, b.Name) })
	// The content is not kept, so only an empty list in place of another is known to be no change.
	var changed bool
	err := s.withOwnLink(caller, func(l *link) error {
		changed, l.skills = len(l.skills)+len(response.Skills) > 0, listed
		return nil
	})
	if changed {
		s.announceSkills()
	}
	return response, err
}

func checkSkill(document *pb.SkillDocument) error {
	switch {
	case len(document.Name) > maxSkillNameLength || !skillName.MatchString(document.Name):
		return fault.Invalid("a skill's name must be 1 to %d lower-case letters, digits and single inner hyphens", maxSkillNameLength)
	case utf8.RuneCountInString(document.Description) > maxDescriptionLength:
		return fault.Oversized("a skill's description", maxDescriptionLength, "characters")
	case len(document.Content) > maxSkillBytes:
		return fault.Oversized("a skill's content", maxSkillBytes, "bytes")
	}
	return nil
}

// describesItself reports whether the file that an agent would read says what the listing does.
func describesItself(document *pb.SkillDocument) bool {
	var declared struct{ Name, Description string }
	match := frontMatter.FindStringSubmatch(document.Content)
	return match != nil && yaml.Unmarshal([]byte(match[1]), &declared) == nil &&
		declared.Name == document.Name && strings.TrimSpace(declared.Description) == strings.TrimSpace(document.Description)
}

func (s *Service) announceSkills() {
	for _, conn := range s.Connections.WithScope(access.ScopeRead) {
		conn.SendSkillsChanged()
	}
}

// ListSkills returns the skills of the connected nodes that can run commands, since a skill is of no use without that.
func (s *Service) ListSkills() *pb.ListSkillsResponse {
	s.mu.Lock()
	defer s.mu.Unlock()
	response, publishers := &pb.ListSkillsResponse{}, map[string]int{}
	for id := range s.links {
		l := s.newest(id)
		if l == nil || !slices.Contains(s.effective(l).Commands, commandRun) {
			continue
		}
		for _, offered := range l.skills {
			publishers[offered.name]++
			response.Skills = append(response.Skills, &pb.Skill{Key: offered.name, Name: offered.name, Description: offered.description, NodeId: id})
		}
	}
	for _, listed := range response.Skills {
		if publishers[listed.Name] > 1 {
			listed.Key = listed.NodeId[:skillPrefixLength] + "-" + listed.Name
		}
	}
	slices.SortFunc(response.Skills, func(a, b *pb.Skill) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.NodeId, b.NodeId)) })
	return response
}
