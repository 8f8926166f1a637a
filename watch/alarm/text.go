package alarm

import (
	"bytes"
	"hash/maphash"
	"iter"
	"slices"
	"sync"

	"sidecar/chain/event"
	"sidecar/chain/history"
)

// line stands for a line's text, less the space round it.
type line uint64

var seed = maphash.MakeSeed()

type lineSet map[line]bool

func lineOf(text []byte) line { return line(maphash.Bytes(seed, text)) }

// textLines yields the lines that are not blank, less the space round them.
func textLines(content []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for text := range bytes.FieldsFuncSeq(bytes.TrimPrefix(content, []byte("\ufeff")), func(r rune) bool { return r == '\n' || r == '\r' }) {
			if text = bytes.TrimSpace(text); len(text) > 0 && !yield(text) {
				return
			}
		}
	}
}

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
	for text := range textLines(content) {
		lines = append(lines, lineOf(text))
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
	var content []byte
	if !now.Deleted && !now.IsLink() {
		var readable bool
		halved := slices.ContainsFunc(files, func(f history.File) bool { return f.Size >= 2*now.Size })
		if content, readable = read(now); !readable && !halved {
			return s, false // nothing can be said of what it holds
		}
	}
	for _, file := range sample(files) {
		s.versions = append(s.versions, version{file, linesOf(file, read)})
	}
	last := s.versions[len(s.versions)-1]
	wording := sync.OnceValue(func() wording { return newWording(content) })
	for _, v := range s.versions {
		lacking := slices.DeleteFunc(slices.Clone(v.lines), last.has)
		var reworded lineSet
		if len(lacking) > 0 && len(content) > 0 {
			older, _ := read(v.File)
			reworded = wording().keeps(older)
		}
		for _, l := range lacking {
			if !reworded[l] {
				missing[l] = true
			}
		}
	}
	return s, slices.ContainsFunc(files[:len(files)-1], func(f history.File) bool { return !f.Deleted })
}

// sample bounds the work for a file that was saved very often. It keeps the last
// few versions, and the first, the longest and the one before the largest cut,
// each with the one after it.
func sample(files []history.File) (kept []history.File) {
	const recent = 16
	longest, beforeCut := 0, 0
	cut := func(i int) int64 { return files[i].Size - files[i+1].Size }
	for i := range len(files) - 1 {
		if files[i].Size > files[longest].Size {
			longest = i
		}
		if cut(i) > cut(beforeCut) {
			beforeCut = i
		}
	}
	for i, file := range files {
		if i >= len(files)-recent || slices.ContainsFunc([]int{0, longest, beforeCut}, func(k int) bool { return i == k || i == k+1 }) {
			kept = append(kept, file)
		}
	}
	return kept
}
