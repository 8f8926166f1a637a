// Package moves infers renames, of which receipts know nothing. There is one where a file is deleted
// and, at about that time, another is created with the same bytes or with half of its text.
package moves

import (
	"iter"
	"path"
	"slices"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/watch/text"
	"sidecar/watch/view"
)

// Window is how far apart the two halves of a move may be, as when it is a copy and a delete.
const Window = time.Minute

// mostCandidates bounds the comparisons for one file. Among more, only the same bytes or the same base name tell.
const mostCandidates = 100

// Finder answers for one view. It reads the edits of each minute, and each content, once.
type Finder struct {
	view      view.View
	minutes   map[int64]map[likeness][]history.File
	substance map[event.Digest]text.Set
}

// NewFinder reads nothing yet.
func NewFinder(v view.View) *Finder {
	return &Finder{v, map[int64]map[likeness][]history.File{}, map[event.Digest]text.Set{}}
}

// From returns the last version that a newly created file had under its earlier name.
func (f *Finder) From(created history.File) (history.File, bool) {
	if created.Deleted {
		return history.File{}, false
	}
	deletion, moved := f.otherHalf(created)
	if !moved {
		return history.File{}, false
	}
	return f.content(deletion), true
}

// To returns the first version that a deleted file had under its next name.
func (f *Finder) To(deletion history.File) (history.File, bool) {
	if !deletion.Deleted {
		return history.File{}, false
	}
	return f.otherHalf(deletion)
}

// Back yields a version and the file's earlier ones, under whatever names, down to its creation.
func (f *Finder) Back(file history.File) iter.Seq[history.File] {
	return func(yield func(history.File) bool) {
		for more := true; more && yield(file); {
			earlier, existed := f.view.At(file.Seq - 1).File(file.Name())
			if !existed {
				earlier, existed = f.From(file)
			}
			file, more = earlier, existed
		}
	}
}

// Latest returns what has become of the file that had some version: its present version under whatever name, or its deletion.
func (f *Finder) Latest(file history.File) history.File {
	for {
		for _, file = range f.view.VersionsSince(file.Name(), file.Seq) {
			if file.Deleted {
				break
			}
		}
		next, moved := f.To(file)
		if !moved {
			return file
		}
		file = next
	}
}

// otherHalf pairs a creation and a deletion only if each is the other's best match.
func (f *Finder) otherHalf(half history.File) (history.File, bool) {
	other, found := f.bestMatch(half)
	if !found {
		return other, false
	}
	back, found := f.bestMatch(other)
	return other, found && back.Seq == half.Seq
}

// likeness is what some creations, or some deletions, have in common. A zero field is any value.
type likeness struct {
	deleted bool
	hash    event.Digest
	base    string
}

// likenesses returns the groups that a file is in, the most telling first.
func likenesses(file history.File, deleted bool) [4]likeness {
	hash, base := file.Ref.Hash, path.Base(file.Name())
	return [...]likeness{{deleted, hash, base}, {deleted, hash, ""}, {deleted: deleted, base: base}, {deleted: deleted}}
}

func (f *Finder) bestMatch(half history.File) (best history.File, found bool) {
	edit, isEdit := f.view.Edit(half.Seq)
	if !isEdit || !IsHalf(edit) {
		return best, false
	}
	distance := func(other history.File) int64 { return max(other.Seq-half.Seq, half.Seq-other.Seq) }
	for _, like := range likenesses(half, !half.Deleted) {
		bestScore := 0
		for _, other := range f.near(half.At, like) {
			score := f.score(half, other)
			if score > bestScore || score > 0 && score == bestScore && distance(other) < distance(best) {
				best, bestScore = other, score
			}
		}
		if bestScore > 0 {
			return best, true
		}
	}
	return best, false
}

// IsHalf reports whether an edit may be one half of a rename.
func IsHalf(edit history.Edit) bool { return (edit.Created || edit.Deleted) && edit.Size > 0 }

// score is 0 unless a creation and a deletion, in either order, may be one move.
func (f *Finder) score(created, deletion history.File) int {
	if created.Deleted {
		created, deletion = deletion, created
	}
	last := f.content(deletion)
	switch {
	case created.Name() == deletion.Name() || created.Seq < last.Seq || created.At.Sub(deletion.At).Abs() > Window:
		return 0
	case created.SameContent(last):
		return 1
	}
	return f.substanceOf(last).KeptIn(f.substanceOf(created))
}

// content returns the version that a deletion ended.
func (f *Finder) content(deletion history.File) history.File {
	last, _ := f.view.Version(deletion.Name(), deletion.Seq-1)
	return last
}

func (f *Finder) substanceOf(file history.File) text.Set {
	lines, known := f.substance[file.Ref.Hash]
	if !known {
		content, _ := f.view.Read(file)
		lines = text.Substance(content)
		f.substance[file.Ref.Hash] = lines
	}
	return lines
}

// near returns a group's members from a minute and those beside it, unless they are too many.
func (f *Finder) near(at time.Time, like likeness) []history.File {
	minute := at.Unix() / int64(Window.Seconds())
	before, during, after := f.minute(minute - 1)[like], f.minute(minute)[like], f.minute(minute + 1)[like]
	if len(before)+len(during)+len(after) > mostCandidates {
		return nil
	}
	return slices.Concat(before, during, after)
}

func (f *Finder) minute(n int64) map[likeness][]history.File {
	groups, known := f.minutes[n]
	if known {
		return groups
	}
	groups = map[likeness][]history.File{}
	start := time.Unix(n*int64(Window.Seconds()), 0).Add(-time.Millisecond)
	for edit := range f.view.Edits(f.view.SeqAt(start), f.view.SeqAt(start.Add(Window))) {
		for _, like := range likenesses(edit.File, edit.Deleted) {
			if IsHalf(edit) && len(groups[like]) <= mostCandidates {
				groups[like] = append(groups[like], edit.File)
			}
		}
	}
	f.minutes[n] = groups
	return groups
}
