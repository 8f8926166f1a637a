package alarm

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"iter"
	"slices"

	"sidecar/chain/event"
	"sidecar/chain/history"
)

// line stands for a line's text, less the space round it.
type line uint64

var seed = maphash.MakeSeed()

type lineSet map[line]bool

// linesOf returns a version's distinct non-blank lines, sorted. What is not
// text, or cannot be read, is one line that only the same content has.
func linesOf(file history.File, read Reader) (lines []line) {
	if file.Deleted || file.IsLink() || file.Size == 0 {
		return nil
	}
	content, ok := read(file)
	if !ok || bytes.IndexByte(content, 0) >= 0 {
		return []line{line(maphash.Bytes(seed, file.Ref.Hash[:]))}
	}
	isBreak := func(r rune) bool { return r == '\n' || r == '\r' }
	for text := range bytes.FieldsFuncSeq(bytes.TrimPrefix(content, []byte("\ufeff")), isBreak) {
		if text = bytes.TrimSpace(text); len(text) > 0 {
			lines = append(lines, line(maphash.Bytes(seed, text)))
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// discount removes the lines that some file holds.
func (set lineSet) discount(files iter.Seq[history.File], read Reader) {
	seen := map[event.Digest]bool{}
	for file := range files {
		if len(set) == 0 {
			return
		}
		if !file.Deleted && !seen[file.Ref.Hash] {
			seen[file.Ref.Hash] = true
			for _, l := range linesOf(file, read) {
				delete(set, l)
			}
		}
	}
}

// version is a file's version with its lines.
type version struct {
	history.File
	lines []line
}

func (v version) has(l line) bool {
	_, found := slices.BinarySearch(v.lines, l)
	return found
}

// subject is one name's versions, oldest first. The last is how it is now.
type subject struct {
	versions []version
	volatile bool
}

// newSubject reads a name's versions, and adds to missing the lines that the last one lacks.
func newSubject(files []history.File, read Reader, missing lineSet, volatile func(string) bool) (subject, bool) {
	now := files[len(files)-1]
	s := subject{volatile: volatile(now.Name())}
	if s.volatile && !now.Deleted {
		return s, false
	}
	if !now.Deleted && !now.IsLink() {
		if _, readable := read(now); !readable {
			return s, false // nothing can be said of what it holds
		}
	}
	for _, file := range sample(files) {
		s.versions = append(s.versions, version{file, linesOf(file, read)})
	}
	last := s.versions[len(s.versions)-1]
	for _, v := range s.versions {
		for _, l := range v.lines {
			if !last.has(l) {
				missing[l] = true
			}
		}
	}
	return s, slices.ContainsFunc(files[:len(files)-1], func(f history.File) bool { return !f.Deleted })
}

// sample bounds the work for a file that was saved very often. It keeps the
// first version, the longest, the one after each of those, and the last few.
func sample(files []history.File) (kept []history.File) {
	const recent = 16
	longest := slices.MaxFunc(files, func(a, b history.File) int { return cmp.Compare(a.Size, b.Size) })
	for i, file := range files {
		if i <= 1 || i >= len(files)-recent || file.Seq == longest.Seq || files[i-1].Seq == longest.Seq {
			kept = append(kept, file)
		}
	}
	return kept
}

// damage is the most that a name has lost from any one of its versions. Taking
// them one at a time keeps a line that is restamped often from adding up.
type damage struct {
	before, after version
	lost          int
	removed       bool
	missing       lineSet
}

func (s subject) damage(missing lineSet) damage {
	last, worst := len(s.versions)-1, 0
	d := damage{lost: -1, removed: s.versions[last].Deleted, missing: missing}
	lostLines := func(v version) []line {
		return slices.DeleteFunc(slices.Clone(v.lines), func(l line) bool { return !missing[l] })
	}
	for i, v := range s.versions[:last] {
		if lost := len(lostLines(v)); !v.Deleted && lost >= d.lost {
			d.before, d.lost, worst = v, lost, i
		}
	}
	// What came after the version that completed the loss is a later edit, to be kept.
	lost := lostLines(d.before)
	for _, d.after = range s.versions[worst+1:] {
		if !d.removed && !slices.ContainsFunc(lost, d.after.has) {
			break
		}
	}
	return d
}

// worthRestoring tells the parts of a loss from the edits that merely came with it.
func (d damage) worthRestoring() bool {
	const fewLines = 5
	if d.removed {
		return d.lost > 0 || len(d.before.lines) == 0
	}
	onlyCut := !slices.ContainsFunc(d.after.lines, func(l line) bool { return !d.before.has(l) })
	return d.lost >= fewLines || d.lost > 0 && (onlyCut || 2*d.lost >= len(d.before.lines))
}
