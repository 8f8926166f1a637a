package lines

import (
	"maps"
	"slices"
	"strings"

	"sidecar/chain/history"
	"sidecar/watch/moves"
	"sidecar/watch/text"
)

// LongestCompared is the size past which a version's lines are not told apart in a [Delta].
const LongestCompared = 4 << 20

// Stretch is a file's edits in a part of the log, under whatever names.
type Stretch struct {
	Before history.File // the version that they started from; a deletion if there was none
	Edits  []history.Edit
}

// Last returns the version that the edits ended with.
func (s Stretch) Last() history.File { return s.Edits[len(s.Edits)-1].File }

// Name returns the file's last name.
func (s Stretch) Name() string { return s.Last().Name() }

// Stretches returns, in name order, those of the edits after one receipt, up to and with another.
// Past the log's end come the changes that the view has seen on disk.
func (r *Reader) Stretches(after, through int64) (stretches []Stretch) {
	byName := map[string]Stretch{}
	add := func(edit history.Edit) {
		name := edit.Name()
		s, isBegun := byName[name]
		if isBegun && !moves.IsHalf(edit) {
			s.Edits = append(s.Edits, edit)
			byName[name] = s
			return
		}
		before, existed := r.At(edit.Seq - 1).File(name)
		before.Deleted = !existed
		if source, moved := r.Moves.From(edit.File); moved {
			if isBegun {
				stretches = append(stretches, s)
			}
			before, s = source, byName[source.Name()]
			delete(byName, source.Name())
		}
		if s.Edits == nil {
			s.Before = before
		}
		s.Edits = append(s.Edits, edit)
		byName[name] = s
	}
	for edit := range r.Edits(after, through) {
		if _, moved := r.Moves.To(edit.File); !moved {
			add(edit)
		}
	}
	for _, change := range r.Pending {
		if !change.Initial && !change.Excluded && change.Seq <= through {
			add(history.Edit{File: change.File})
		}
	}
	stretches = slices.AppendSeq(stretches, maps.Values(byName))
	slices.SortStableFunc(stretches, func(a, b Stretch) int { return strings.Compare(a.Name(), b.Name()) })
	return stretches
}

// Line is one that came or went, less the space round it.
type Line struct {
	Number int // from 1, in the version that has it
	Text   string
	By     *Origin // nil until [Reader.Attribute]
}

// Delta is what a stretch comes to. Lines that only changed places, or came and went again, are not in it.
type Delta struct {
	Stretch
	Older, Newer string
	Came, Went   []Line
	Unknown      bool // one end is not text, or is too long, or no version before it can be read
}

// Compare reads the two ends of a stretch. If the first was shredded, it starts from the earliest version that was not.
func (r *Reader) Compare(s Stretch) Delta {
	d := Delta{Stretch: s}
	var ok bool
	d.Newer, ok = r.comparable(s.Last())
	if !ok {
		return Delta{Stretch: s, Unknown: true}
	}
	d.Older, ok = r.comparable(d.Before)
	for !ok && len(d.Edits) > 1 {
		d.Before, d.Edits = d.Edits[0].File, d.Edits[1:]
		d.Older, ok = r.comparable(d.Before)
	}
	d.Unknown = !ok
	if ok {
		d.Came, d.Went = difference(d.Older, d.Newer)
	}
	return d
}

func (r *Reader) comparable(file history.File) (string, bool) {
	if !file.Deleted && file.Size > LongestCompared {
		return "", false
	}
	whole, err := r.Text(file)
	return whole, err == nil
}

func difference(older, newer string) (came, went []Line) {
	start, restOfOlder, restOfNewer := text.Differing(older, newer)
	skipped := strings.Count(older[:start], "\n")
	return lacking(restOfNewer, restOfOlder, skipped), lacking(restOfOlder, restOfNewer, skipped)
}

// lacking returns the lines of a text that another has fewer of, numbered after some that were skipped.
func lacking(whole, other string, number int) (lines []Line) {
	counts := map[string]int{"": len(whole)} // a blank line is never news
	for line := range strings.Lines(other) {
		counts[strings.TrimSpace(line)]++
	}
	for line := range strings.Lines(whole) {
		number++
		line = strings.TrimSpace(line)
		counts[line]--
		if counts[line] < 0 {
			lines = append(lines, Line{Number: number, Text: strings.Clone(line)})
		}
	}
	return lines
}

// Attribute gives each of a delta's lines the last edit that brought it or took it out, a restore only if no other did.
func (r *Reader) Attribute(d Delta) {
	first := &Origin{Edit: d.Edits[0]}
	came, went := byText(d.Came, first), byText(d.Went, first)
	newer, by := d.Newer, &Origin{Edit: d.Edits[len(d.Edits)-1]}
	for i := len(d.Edits) - 2; i >= -1 && len(d.Edits) > 1 && len(came)+len(went) > 0; i-- {
		older, ok := d.Older, true
		if i >= 0 {
			older, ok = r.comparable(d.Edits[i].File)
		}
		if !ok {
			by = &Origin{Edit: history.Edit{File: by.File}, OrEarlier: true}
			continue
		}
		cameThen, wentThen := difference(older, newer)
		came.attribute(cameThen, by)
		went.attribute(wentThen, by)
		newer, by = older, &Origin{Edit: d.Edits[max(i, 0)]}
	}
}

// unattributed is some lines, by their text.
type unattributed map[string][]*Line

func byText(lines []Line, forNow *Origin) unattributed {
	u := unattributed{}
	for i := range lines {
		lines[i].By = forNow
		u[lines[i].Text] = append(u[lines[i].Text], &lines[i])
	}
	return u
}

func (u unattributed) attribute(lines []Line, by *Origin) {
	for _, line := range lines {
		for _, same := range u[line.Text] {
			same.By = by
		}
		if by.Restore == 0 {
			delete(u, line.Text)
		}
	}
}
