package history

import (
	"bytes"
	"iter"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"sidecar/chain"
	"sidecar/chain/event"
)

// markEvery is how many receipts are read and checked for the sake of one.
const markEvery = 64

// trackLine lets a receipt be found by its number and its name. The versions are the list of changes.
func (f *fold) trackLine(r Receipt) {
	if end := f.End(); end.Seq%markEvery == 0 {
		f.bucket(marksBucket).put(int64Bytes(end.Seq), append(int64Bytes(end.Offset), f.progress().Leaf[:]...))
	}
	if _, isChange := r.Record.(Change); isChange {
		return
	}
	if name, ok := r.Name(); ok {
		f.bucket(mentionsBucket).put(versionKey(name, r.Seq), nil)
	}
}

// mark returns the one at a multiple of markEvery, or the log's end if that comes first.
func (s *Snapshot) mark(seq int64) chain.Mark {
	switch {
	case seq == 0:
		return chain.Mark{}
	case seq >= s.End().Seq:
		return chain.Mark{Position: s.End(), Leaf: s.progress().Leaf}
	}
	data := s.bucket(marksBucket).get(int64Bytes(seq))
	if data == nil {
		panic(ErrIndexDamaged)
	}
	return chain.Mark{Position: chain.Position{Seq: seq, Offset: bytesInt64(data)}, Leaf: tlog.Hash(data[8:])}
}

// Selection is the receipts from one number up to, and without, another.
type Selection struct {
	Names       []string // if any, only those about them or what is below them
	Writer      string   // if given, only the edits whose writer [Writer.Is] that
	From, Until int64
}

// Lines yields a selection in order, from the log in a state folder. It costs what it yields, however
// long the log, and checks what it reads against the index. A line's bytes last only until the next.
func (s *Snapshot) Lines(dir string, selection Selection) iter.Seq2[chain.Line, error] {
	return func(yield func(chain.Line, error) bool) {
		log, err := chain.OpenExcerpts(dir)
		if err != nil {
			yield(chain.Line{}, err)
			return
		}
		selection.Until = min(selection.Until, s.End().Seq)
		seqs, isSelected := s.narrow(selection)
		var block []chain.Line
		for seq := range seqs {
			if first := seq - seq%markEvery; block == nil || block[0].Seq != first {
				block, err = log.Between(s.mark(first), s.mark(first+markEvery))
			}
			if err != nil {
				yield(chain.Line{}, err)
				return
			}
			if line := block[seq%markEvery]; isSelected(line) && !yield(line, nil) {
				return
			}
		}
	}
}

// Last returns the part of a selection that holds its last few receipts.
func (s *Snapshot) Last(dir string, selection Selection, count int) (Selection, error) {
	const growth = 8
	selection.Until = min(selection.Until, s.End().Seq)
	window := selection
	for width := min(int64(count), selection.Until); count > 0 && window.Until > selection.From; width *= growth {
		window.From = max(window.Until-width, selection.From)
		var found []int64
		for line, err := range s.Lines(dir, window) {
			if err != nil {
				return selection, err
			}
			found = append(found, line.Seq)
		}
		if len(found) >= count {
			selection.From = found[len(found)-count]
			return selection, nil
		}
		count -= len(found)
		window.Until = window.From
	}
	selection.From = max(selection.From, window.Until)
	return selection, nil
}

// narrow returns the receipts to look at, and how to tell those that are selected.
func (s *Snapshot) narrow(selection Selection) (iter.Seq[int64], func(chain.Line) bool) {
	all := func(yield func(int64) bool) {
		for seq := selection.From; seq < selection.Until; seq++ {
			if !yield(seq) {
				return
			}
		}
	}
	always := func(chain.Line) bool { return true }
	if selection.Writer != "" {
		return s.writtenBy(selection), always
	}
	if selection.Names == nil {
		return all, always
	}
	if seqs, few := s.mentions(selection); few {
		return slices.Values(seqs), always
	}
	return all, isAbout(selection.Names)
}

func (s *Snapshot) writtenBy(selection Selection) iter.Seq[int64] {
	names := NamesOf(selection.Names...)
	return func(yield func(int64) bool) {
		for edit := range s.Edits(selection.From-1, selection.Until-1) {
			isWanted := len(names) == 0 || names.Covers(edit.Name())
			if isWanted && edit.Writer.Is(selection.Writer) && !yield(edit.Seq) {
				return
			}
		}
	}
}

// mentions lists a selection from the index, unless reading the log would be as quick.
func (s *Snapshot) mentions(selection Selection) (seqs []int64, few bool) {
	const mostSteps = 1 << 17 // for each page of a long listing
	steps := min(selection.Until-selection.From, mostSteps)
	walk := func(b bucket, prefix string) {
		for key, _ := b.seek([]byte(prefix)); steps >= 0 && bytes.HasPrefix(key, []byte(prefix)); steps-- {
			name, seq := versionName(key), bytesInt64(key[len(key)-8:])
			next := versionKey(name, max(seq+1, selection.From))
			if seq >= selection.Until {
				next = []byte(name + "\x01")
			} else if seq >= selection.From {
				seqs = append(seqs, seq)
			}
			key, _ = b.seek(next)
		}
	}
	for _, name := range selection.Names {
		for _, b := range []bucket{s.bucket(versionsBucket), s.bucket(mentionsBucket)} {
			walk(b, name+"\x00")
			walk(b, name+"/")
		}
	}
	slices.Sort(seqs)
	return slices.Compact(seqs), steps >= 0
}

// isAbout passes over most lines without decoding them.
func isAbout(names []string) func(chain.Line) bool {
	var starts [][]byte
	for _, name := range names {
		quoted, _ := event.Marshal(event.Text(name)) // text always marshals
		starts = append(starts, bytes.TrimSuffix(quoted, []byte(`"`)))
	}
	return func(line chain.Line) bool {
		if !slices.ContainsFunc(starts, func(start []byte) bool { return bytes.Contains(line.Bytes, start) }) {
			return false
		}
		receipt, _ := Decode(line) // as it was when it was folded
		about, ok := receipt.Name()
		return ok && slices.ContainsFunc(names, func(name string) bool { return Within(about, name) })
	}
}
