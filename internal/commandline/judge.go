package commandline

import (
	"path"
	"slices"
	"strings"

	"github.com/approvald/approvald/internal/risk"
	"github.com/approvald/approvald/internal/shell"
	pb "github.com/approvald/approvald/proto/approvald/v1"
)

// Limits that keep the work linear. A line beyond them is left to a person.
const (
	maxParts     = 256
	maxPaths     = 4096
	maxPathBytes = 1024
	maxDirs      = 4
)

// unknownDir stands in for a working directory that was not given, so that relative paths can still be judged.
const unknownDir = "/\x00"

// Judge splits shell text into its parts and judges each by the text alone. approvald calls JudgeAction instead.
func Judge(text string, at Place) Line {
	j := judge{text: text, at: at, pathsLeft: maxPaths}
	if !path.IsAbs(at.Dir) {
		j.at.Dir, j.at.Root = unknownDir, unknownDir
	}
	j.at.Dir = path.Clean(j.at.Dir)
	j.at.Root = path.Clean(j.at.Root)
	if !path.IsAbs(j.at.Root) {
		j.at.Root = j.at.Dir
	}
	j.step(shell.Outline(text, at.Home), dirs{j.at.Dir})
	if len(j.parts) > maxParts {
		return unclear(text)
	}
	j.relateParts()
	return Line{Parts: j.parts}
}

type judge struct {
	text      string
	at        Place
	parts     []Part
	pathsLeft int
}

// dirs are the directories that the shell may be in. There are several after a cd that may have failed, and none
// if the directory is not known.
type dirs []string

func (d dirs) or(other dirs) dirs {
	both := slices.Compact(slices.Sorted(slices.Values(slices.Concat(d, other))))
	if len(d) == 0 || len(other) == 0 || len(both) > maxDirs {
		return nil
	}
	return both
}

// common returns the lowest directory that holds them all.
func (d dirs) common() string {
	if len(d) == 0 || Within(unknownDir, d[0]) {
		return ""
	}
	top := d[0]
	for _, dir := range d {
		for !Within(top, dir) {
			top = path.Dir(top)
		}
	}
	return top
}

// step judges the parts of a step, and returns where the shell may be once it has succeeded, and once it has failed.
func (j *judge) step(step shell.Step, in dirs) (succeeded, failed dirs) {
	if len(j.parts) > maxParts {
		return nil, nil
	}
	switch step.Link {
	case shell.Sequence, shell.Subshell:
		succeeded, failed = in, in
		for _, inner := range step.Steps {
			succeeded, failed = j.step(inner, succeeded.or(failed))
		}
		if step.Link == shell.Subshell {
			return in, in
		}
		return succeeded, failed
	case shell.And:
		succeeded, first := j.step(step.Steps[0], in)
		succeeded, failed = j.step(step.Steps[1], succeeded)
		return succeeded, failed.or(first)
	case shell.Or:
		first, failed := j.step(step.Steps[0], in)
		succeeded, failed = j.step(step.Steps[1], failed)
		return succeeded.or(first), failed
	case shell.Pipe:
		j.step(step.Steps[0], in)
		// zsh runs the end of a pipeline in the shell itself.
		succeeded, failed = j.step(step.Steps[1], in)
		after := in.or(succeeded).or(failed)
		return after, after
	}
	c := command{judge: j, dirs: in, next: in}
	c.Part = Part{Start: step.Start, End: step.End, Risks: shell.Risks(j.text[step.Start:step.End])}
	c.read(step)
	j.parts = append(j.parts, c.Part)
	return c.next, in
}

// relateParts adds what only shows in the line as a whole.
func (j *judge) relateParts() {
	acting, shown := 0, Part{}
	for _, part := range j.parts {
		if part.NeedsCover() {
			acting++
		}
		shown.addRisks(part.Risks)
	}
	// A flag such as that for a download that is run belongs to no single part.
	between := slices.DeleteFunc(shell.Risks(j.text), func(flag pb.Risk) bool { return slices.Contains(shown.Risks, flag) })
	for i := range j.parts {
		part := &j.parts[i]
		// Another part could make a file whose name is an option, after the requester has looked.
		if part.globsOptions && (acting > 1 || acting == 1 && !part.NeedsCover()) {
			part.block(Unclear)
		}
		if part.NeedsCover() || acting == 0 {
			part.addRisks(between)
		}
		if len(part.Risks) > 0 {
			part.Effect, part.Suggested = Acts, nil
		}
		if slices.ContainsFunc(part.Risks, risk.IsOpaque) {
			part.block(Unclear)
		}
	}
}

func (p *Part) addRisks(risks []pb.Risk) {
	p.Risks = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Risks, risks))))
}

// climbsBack reports a ".." that follows a name. If that name is a link, the path leads elsewhere than it seems to.
func climbsBack(file string) bool {
	descended := false
	for name := range strings.SplitSeq(file, "/") {
		if name == ".." && descended {
			return true
		}
		descended = descended || name != ".." && name != "." && name != ""
	}
	return false
}
