package lines

import (
	"iter"
	"slices"
	"sort"
	"strings"

	"sidecar/chain/history"
	"sidecar/watch/text"
)

// Blamed is a line, and where it came from.
type Blamed struct {
	Text   string
	Origin *Origin
}

// Blame returns each line of a version with the version that brought it, under whatever name.
// A restore is not the writer of what it puts back. It reads no further back than the oldest line.
func (r *Reader) Blame(file history.File) ([]Blamed, error) {
	newer, err := r.Text(file)
	if err != nil {
		return nil, err
	}
	b := newBlame(newer)
	afterGap := false
	for earlier := range r.Earlier(file) {
		if len(b.pending)+len(b.restored) == 0 {
			break
		}
		older, err := newer, error(nil)
		if earlier.Deleted || file.Deleted || !earlier.SameContent(file) {
			older, err = r.Text(earlier)
		}
		if err != nil {
			afterGap = true
			continue
		}
		b.settle(b.stepBack(newer, older), r.origin(file, afterGap))
		b.findRestored(older)
		file, newer, afterGap = earlier, older, false
	}
	b.settle(b.pending, r.origin(file, afterGap))
	return b.lines, nil
}

// Earlier yields a version and those before it. Past the file's creation it goes on with any file that had the name before.
func (r *Reader) Earlier(file history.File) iter.Seq[history.File] {
	return func(yield func(history.File) bool) {
		for file, more := file, true; more; file, more = r.Version(file.Name(), file.Seq-1) {
			for file = range r.Moves.Back(file) {
				if !yield(file) {
					return
				}
			}
		}
	}
}

// span is some whole lines of the version in hand, and where they are in the one that is blamed.
type span struct{ start, end, final int }

type blame struct {
	lines    []Blamed
	starts   []int            // the offset of each line
	pending  []span           // lines that the version in hand has, and whose origin is yet to be found
	restored map[string][]int // the offsets of lines that a restore put back, by their text
}

func newBlame(whole string) *blame {
	b := &blame{restored: map[string][]int{}}
	offset := 0
	for line := range strings.Lines(whole) {
		b.lines = append(b.lines, Blamed{Text: strings.TrimSuffix(line, "\n")})
		b.starts = append(b.starts, offset)
		offset += len(line)
	}
	if whole != "" {
		b.pending = []span{{0, len(whole), 0}}
	}
	return b
}

// hunk is a part of the newer text that the older lacks, and how far what follows it has been shifted.
type hunk struct{ start, end, shift int }

func hunksOf(newer, older string) (hunks []hunk) {
	offset, newer, older := text.Differing(newer, older)
	added := 0 // by the edits so far
	for _, edit := range text.Edits(older, newer) {
		start := offset + edit.Start + added
		added += len(edit.New) - (edit.End - edit.Start)
		hunks = append(hunks, hunk{start, start + len(edit.New), -added})
	}
	return hunks
}

// stepBack moves the pending lines to the older text, and returns those that it lacks.
func (b *blame) stepBack(newer, older string) (fresh []span) {
	hunks := hunksOf(newer, older)
	var kept []span
	for _, s := range b.pending {
		i := sort.Search(len(hunks), func(i int) bool { return hunks[i].end > s.start })
		for s.start < s.end {
			piece, shift := s, 0
			if i > 0 {
				shift = hunks[i-1].shift
			}
			if i < len(hunks) && hunks[i].start <= s.start {
				piece.end = min(s.end, hunks[i].end)
				fresh = append(fresh, piece)
				i++
			} else {
				if i < len(hunks) {
					piece.end = min(s.end, hunks[i].start)
				}
				kept = append(kept, span{piece.start + shift, piece.end + shift, piece.final})
			}
			s = span{piece.end, s.end, s.final + piece.end - piece.start}
		}
	}
	b.pending = kept
	return fresh
}

func (b *blame) settle(spans []span, origin Origin) {
	for _, s := range spans {
		first, _ := slices.BinarySearch(b.starts, s.final)
		end, _ := slices.BinarySearch(b.starts, s.final+s.end-s.start)
		for i := first; i < end; i++ {
			b.lines[i].Origin = &origin
			if origin.Restore != 0 {
				b.restored[b.lines[i].Text] = append(b.restored[b.lines[i].Text], b.starts[i])
			}
		}
	}
}

// findRestored takes up again the search for the lines that were put back, if an older text has them.
func (b *blame) findRestored(older string) {
	offset := 0
	for line := range strings.Lines(older) {
		if len(b.restored) == 0 {
			return
		}
		bare := strings.TrimSuffix(line, "\n")
		if finals := b.restored[bare]; finals != nil {
			b.pending = append(b.pending, span{offset, offset + len(line), finals[0]})
			b.restored[bare] = finals[1:]
			if len(finals) == 1 {
				delete(b.restored, bare)
			}
		}
		offset += len(line)
	}
}
