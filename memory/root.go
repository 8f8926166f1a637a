// Package memory decides which files in a root count: selected, pinned or denied.
// It judges paths by their names and touches no disk; package confine does that.
//
// A path is relative to its root, with "" for the root itself.
package memory

import (
	"path"
	"slices"
	"strings"

	"sidecar/memory/database"
	"sidecar/memory/host"
	"sidecar/memory/pin"
)

// Root is a directory and the patterns that apply in it.
type Root struct {
	Dir     string // absolute, with no links
	Only    Globs  // if any, only the files that match are selected; otherwise the root is watched whole
	Exclude Globs
	Skip    Globs // left out too, but for the folders that Spare leads into
	Spare   Globs
	Pin     Globs // besides the default pins
	PinToo  Globs // as Pin, but from a root that overlaps this one
	Loads   Globs // further files that agents load, which are pins too
	Homes   host.Homes
	Skill   bool // it is watched because a link among skills leads to it
}

// Selection is a root seen among the others.
type Selection struct {
	Root
	leftOut []string     // real paths that lie in the root and are not part of it
	inner   []*Selection // roots that take single files out of this one
}

// Select shares out files so that each belongs to one root, the innermost.
// Reserved directories, such as the state and the mount, belong to none.
func Select(roots []Root, reserved []string) []*Selection {
	all := make([]*Selection, len(roots))
	for i, root := range roots {
		all[i] = &Selection{Root: root, leftOut: slices.Clone(reserved)}
	}
	for i, outer := range all {
		for j, other := range all {
			rel, inside := outer.Rel(other.Dir)
			switch {
			case !inside || i == j:
			case len(other.Only) == 0 && rel != "":
				outer.leftOut = append(outer.leftOut, other.Dir)
			case len(other.Only) > 0 && (rel != "" || len(outer.Only) == 0 || j < i):
				outer.inner = append(outer.inner, other)
			}
		}
	}
	return all
}

// Rel returns an absolute path as one in the root, if it lies there.
func (r Root) Rel(realPath string) (string, bool) {
	if realPath == r.Dir {
		return "", true
	}
	return strings.CutPrefix(realPath, strings.TrimSuffix(r.Dir, "/")+"/")
}

func (r Root) realPath(rel string) string { return strings.TrimSuffix(r.Dir, "/") + "/" + rel }

// Admits reports whether an entry of an admitted folder may be looked at: that
// is, whether it could be a selected file or hold one.
func (s *Selection) Admits(rel string) bool {
	realPath := s.realPath(rel)
	return (len(s.Only) == 0 || s.Only.mayMatchAtOrBelow(rel)) && !s.Exclude.match(rel) &&
		(!s.Skip.match(rel) || s.Spare.namesFolder(rel)) &&
		!isNoise(path.Base(rel)) && !s.isSkillsClutter(rel) && !isKnownSecret(realPath, s.Homes) && !slices.Contains(s.leftOut, realPath)
}

// Reaches reports whether a walk from the root would be admitted all the way to rel.
func (s *Selection) Reaches(rel string) bool {
	return !anyAncestor(rel, func(rel string) bool { return !s.Admits(rel) })
}

// Affected returns what to look at when an entry has changed: itself, and the database whose journal it may be.
// The journal need not be admitted for that.
func (s *Selection) Affected(rel string) []string {
	affected := []string{rel}
	if main, isJournal := database.Of(rel); isJournal {
		affected = append(affected, main)
	}
	return slices.DeleteFunc(affected, func(rel string) bool { return !s.Reaches(rel) })
}

// Verdict is what becomes of a file.
type Verdict int

// The verdicts. Those after Private are for what is never opened, and yet could be memory.
const (
	Recorded         Verdict = iota
	Unselected               // it is not wanted, or is another root's
	Private                  // an agent's settings or transcripts
	Database                 // it may be an agent's own
	UnlistedDatabase         // it lies where only some kinds of file are read
	PinnedDatabase
	SoundsSecret
	SoundsTranscript
)

// Judge decides on an admitted entry that is not a folder. Signs tells what a folder
// of the root holds; if it is nil, folders are judged by their names alone.
func (s *Selection) Judge(rel string, isLink bool, signs func(folder string) Signs) Verdict {
	if s.leavesToInner(rel, isLink) {
		return Unselected
	}
	base := path.Base(rel)
	if !s.wants(rel, isLink) {
		if databaseNames.has(base) && saysMemory(rel) {
			return UnlistedDatabase
		}
		return Unselected
	}
	verdict := shutByName(base)
	if verdict == Database {
		verdict = s.judgeDatabase(rel, signs)
	}
	if verdict != Recorded || isLink || pin.IsMarkdown(base) {
		return verdict
	}
	if below, found := s.inSkill(rel); found {
		return judgeInSkill(below)
	}
	if !s.isDoubtful(rel) {
		return Recorded
	}
	return s.guess(rel, signs)
}

// Selects reports whether an admitted entry that is not a folder is recorded, as far as names tell.
func (s *Selection) Selects(rel string, isLink bool) bool {
	return s.Judge(rel, isLink, nil) == Recorded
}

func (s *Selection) leavesToInner(rel string, isLink bool) bool {
	return slices.ContainsFunc(s.inner, func(other *Selection) bool {
		rel, inside := other.Rel(s.realPath(rel))
		return inside && rel != "" && other.Reaches(rel) && other.Judge(rel, isLink, nil) != Unselected
	})
}

// wants reports whether the patterns take a file. They take a link too if it stands where the allowlist names a folder.
func (s *Selection) wants(rel string, isLink bool) bool {
	if len(s.Only) > 0 {
		return s.Only.match(rel) || isLink && s.Only.namesFolder(rel)
	}
	extension := strings.ToLower(path.Ext(rel))
	_, inSkill := s.inSkill(rel)
	return extension == ".md" || extension == ".mdc" || inSkill || !s.keepsToMarkdown(rel) ||
		s.pinsByPattern(rel) || s.Loads.match(rel) || isLink && (extension == "" || s.MayHidePins(rel))
}

// keepsToMarkdown reports whether a path in a whole root lies in an agent's home, where other files may hold secrets.
func (r Root) keepsToMarkdown(rel string) bool { return r.Homes.MayBeSecret(r.realPath(rel), r.Dir) }

// AllowedBehind returns the allowlist that a folder would have if it stood in place of a link, or nil if it would be read whole.
func (r Root) AllowedBehind(link string) Globs {
	only := r.Only
	if len(only) == 0 {
		if !r.keepsToMarkdown(link+"/file") || r.Pin.Covers(link) {
			return nil
		}
		only = slices.Concat(Globs{Literal(link) + "/**/*.{md,mdc}"}, r.Loads, r.Pin.WithContents())
		if _, inSkill := r.inSkill(link + "/file"); inSkill {
			only = append(only, Literal(link)+"/**")
		}
	}
	if inside := only.below(link); len(inside) > 0 {
		return inside
	}
	return Globs{"**/*.md"} // the allowlist expects a file there
}

// Pins reports whether the patterns make a whole file a pin.
// A pattern that matches a folder pins all that is in it.
func (r Root) Pins(rel string) bool {
	isInstruction := slices.Contains(host.Instructions, path.Base(rel)) && !r.IsSkillsInstruction(rel)
	return isInstruction || host.IsTopInstruction(rel) && !r.Skill || r.PinsByChoice(rel) || r.Homes.IsRule(r.realPath(rel)) || r.Loads.match(rel)
}

// IsSkillsInstruction reports whether a file is named as instructions are, and only came with an installed
// skill, or lies among the subagents and commands of a home. In a project, agents load any such file that they come by.
func (r Root) IsSkillsInstruction(rel string) bool {
	if !slices.Contains(host.Instructions, path.Base(rel)) {
		return false
	}
	below, isInstalled := r.belowSkills(rel)
	isHome := len(r.Only) > 0 && r.Homes[r.Dir] != ""
	return isInstalled && strings.Contains(below, "/") || isHome && r.Homes.IsOnUse(r.realPath(rel))
}

// PinsByChoice reports whether a pin is one by the owner's choice, and not only because agents load it.
func (r Root) PinsByChoice(rel string) bool {
	return path.Base(r.Dir) == "pinned" || strings.HasPrefix(rel, "pinned/") || strings.Contains(rel, "/pinned/") || r.pinsByPattern(rel)
}

func (r Root) pinsByPattern(rel string) bool { return r.Pin.Covers(rel) || r.PinToo.Covers(rel) }

// MayHidePins reports whether a link stands where a folder of pins would.
func (r Root) MayHidePins(link string) bool {
	return r.Pins(link+"/rules") || r.Homes.MayHoldRules(r.realPath(link)) ||
		r.Pin.mayMatchBelow(link) || r.PinToo.mayMatchBelow(link) || r.Loads.mayMatchBelow(link)
}

func parentOf(rel string) string { return rel[:max(strings.LastIndexByte(rel, '/'), 0)] }

// anyAncestor reports whether test holds for rel or for a folder above it, short of the root.
func anyAncestor(rel string, test func(string) bool) bool {
	for ; rel != ""; rel = parentOf(rel) {
		if test(rel) {
			return true
		}
	}
	return false
}
