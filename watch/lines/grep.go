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
	Damaged int                    // versions that should have been readable, and were not

	found  map[string]*Match
	counts map[string]int // of each matching line, in the version in hand
}

// In returns each matching line that a name's files have ever had, once: those that are there
// in their order, and then those that have gone. A file that was renamed stands under its last name.
func (s *Search) In(name string) (matches []Match) {
	s.found = map[string]*Match{}
	for _, last := range s.ends(name) {
		s.follow(last)
	}
	for match := range maps.Values(s.found) {
		matches = append(matches, *match)
	}
	slices.SortFunc(matches, func(a, b Match) int {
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
func (s *Search) follow(last history.File) {
	s.counts = map[string]int{}
	older, afterGap := "", false
	for _, file := range slices.Backward(slices.Collect(s.Moves.Back(last))) {
		newer, err := s.Text(file)
		if errors.Is(err, blob.ErrDamaged) {
			s.Damaged++
		}
		if err != nil && file.Seq != last.Seq {
			afterGap = true
			continue
		}
		s.step(older, newer, last.Name(), file, afterGap)
		older, afterGap = newer, false
	}
	if len(s.counts) == 0 {
		return
	}
	for number, line := range s.Matcher.lines(older) {
		s.found[line].Line = cmp.Or(s.found[line].Line, number)
	}
}

func (s *Search) step(older, newer, name string, file history.File, afterGap bool) {
	_, older, newer = text.Differing(older, newer)
	for _, line := range s.Matcher.lines(newer) {
		if s.found[line] == nil {
			line = strings.Clone(line) // or it would keep its whole version in memory
			s.found[line] = &Match{Text: line, Came: s.origin(file, afterGap)}
		}
		s.found[line].Name, s.found[line].Went = name, nil
		s.counts[s.found[line].Text]++
	}
	for _, line := range s.Matcher.lines(older) {
		s.counts[s.found[line].Text]--
		if s.counts[line] == 0 {
			delete(s.counts, line)
			s.found[line].Went = new(s.origin(file, afterGap))
		}
	}
}
