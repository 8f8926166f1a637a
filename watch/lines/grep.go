package lines

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"sidecar/chain/blob"
	"sidecar/chain/history"
	"sidecar/watch/text"
)

// Match is a line that a file has, or once had.
type Match struct {
	Name string
	Text string
	Line int     // where it is now, from 1; 0 if it has gone
	Came Origin  // for the first time
	Went *Origin // for the last; nil if it is there now
}

// Search finds the lines that match in some names' files, under their earlier names too.
type Search struct {
	*Reader
	Matcher Matcher
	Covers  func(name string) bool // whether a name is among those that are searched
}

// Found is what a search of one name comes to.
type Found struct {
	Lines   []*Match
	Damaged int // versions that should have been readable, and were not
}

// hunt is a search in the files that have had one name.
type hunt struct {
	Matcher
	files   [][]history.File // the versions of each, oldest first
	found   map[string]*Match
	counts  map[string]int // of each matching line, in the version in hand
	damaged int
}

// In returns, for each name, the matching lines that its files have ever had, once: those that are there
// in their order, and then those that have gone. A file that was renamed stands under its last name.
func (s *Search) In(names ...string) (found []Found) {
	hunts := make([]hunt, len(names))
	for i, name := range names {
		hunts[i] = hunt{Matcher: s.Matcher, found: map[string]*Match{}}
		for _, last := range s.ends(name) {
			versions := slices.Collect(s.Moves.Back(last))
			slices.Reverse(versions)
			hunts[i].files = append(hunts[i].files, versions)
		}
	}
	s.InParallel(len(hunts), func(texts *Reader, i int) {
		for _, versions := range hunts[i].files {
			hunts[i].follow(texts, versions)
		}
	})
	for _, h := range hunts {
		found = append(found, Found{s.inOrder(h.found), h.damaged})
	}
	return found
}

// inOrder also gives the origins their writers.
func (s *Search) inOrder(found map[string]*Match) []*Match {
	origins := map[int64]Origin{} // many lines come with one version
	complete := func(by *Origin) {
		if _, isKnown := origins[by.Seq]; !isKnown {
			origins[by.Seq] = s.origin(by.File, by.OrEarlier)
		}
		*by = origins[by.Seq]
	}
	matches := slices.Collect(maps.Values(found))
	for _, match := range matches {
		complete(&match.Came)
		if match.Went != nil {
			complete(match.Went)
		}
	}
	slices.SortFunc(matches, func(a, b *Match) int {
		if (a.Went == nil) != (b.Went == nil) {
			return b.Line - a.Line
		}
		return cmp.Or(a.Line-b.Line, cmp.Compare(a.Came.Seq, b.Came.Seq), strings.Compare(a.Text, b.Text))
	})
	return matches
}

// ends returns the last version of each file that has had a name, but for those that the search meets under a later one.
func (s *Search) ends(name string) (ends []history.File) {
	var latest history.File
	for latest = range s.Versions(name) {
		if !latest.Deleted {
			continue
		}
		next, moved := s.Moves.To(latest)
		if !moved {
			ends = append(ends, latest)
		} else if !s.Covers(next.Name()) {
			if last := s.Moves.Latest(next); !s.Covers(last.Name()) {
				ends = append(ends, last)
			}
		}
	}
	if !latest.Deleted {
		ends = append(ends, latest)
	}
	return ends
}

// follow goes through one file's versions, and looks only at what each one changed.
func (h *hunt) follow(texts *Reader, versions []history.File) {
	h.counts = map[string]int{}
	last, older, afterGap := versions[len(versions)-1], "", false
	_, _ = texts.Text(last) // of which the earlier ones may be the start
	for _, file := range versions {
		newer, err := texts.Text(file)
		if errors.Is(err, blob.ErrDamaged) {
			h.damaged++
		}
		if err != nil && file.Seq != last.Seq {
			afterGap = true
			continue
		}
		h.step(older, newer, last.Name(), Origin{history.Edit{File: file}, afterGap})
		older, afterGap = newer, false
	}
	if len(h.counts) == 0 {
		return
	}
	for number, line := range h.lines(older) {
		h.found[line].Line = cmp.Or(h.found[line].Line, number)
	}
}

func (h *hunt) step(older, newer, name string, by Origin) {
	_, older, newer = text.Differing(older, newer)
	for _, line := range h.lines(newer) {
		if h.found[line] == nil {
			line = strings.Clone(line) // or it would keep its whole version in memory
			h.found[line] = &Match{Text: line, Came: by}
		}
		h.found[line].Name, h.found[line].Went = name, nil
		h.counts[h.found[line].Text]++
	}
	for _, line := range h.lines(older) {
		h.counts[h.found[line].Text]--
		if h.counts[line] == 0 {
			delete(h.counts, line)
			h.found[line].Went = new(by)
		}
	}
}
