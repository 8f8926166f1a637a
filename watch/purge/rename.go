package purge

import (
	"math"
	"slices"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/database"
	"sidecar/watch/moves"
	"sidecar/watch/restore"
	"sidecar/watch/text"
	"sidecar/watch/view"
)

// Package moves settles on one other name for each rename. A purge must miss nothing, so it
// takes every name that got a deleted file's bytes, or was created with much of its text.

// life is a name's versions from a creation up to a deletion, if there was one.
type life struct {
	versions []history.File
	ended    time.Time
}

func (l *life) first() history.File { return l.versions[0] }
func (l *life) last() history.File  { return l.versions[len(l.versions)-1] }

func near(a, b time.Time) bool { return a.Sub(b).Abs() <= moves.Window }

// followRenames returns the versions that some files had under earlier and later names, and those
// in [history.LostAndFound] that resemble them.
func followRenames(v view.View, asked func(name string) bool) (versions []history.File) {
	var own, others []*life
	for _, l := range lives(v.Snapshot) {
		if asked(l.first().Name()) {
			own = append(own, l)
		} else {
			others = append(others, l)
		}
	}
	m := newMatcher(slices.Concat(own, others), v)
	earlier := reach(own, others, func(known, other *life) bool { return m.became(other, known) || m.strayedFrom(other, known) })
	later := reach(own, others, m.became)
	for _, l := range slices.Concat(earlier, later) {
		versions = append(versions, l.versions...)
	}
	return versions
}

func lives(s *history.Snapshot) (all []*life) {
	var current *life
	for file := range s.AllVersions() {
		if current != nil && current.last().Name() != file.Name() {
			current = nil
		}
		switch {
		case file.Deleted && current != nil:
			current.ended = file.At
			current = nil
		case file.Deleted:
		case current == nil:
			current = &life{versions: []history.File{file}}
			all = append(all, current)
		case !current.last().SameContent(file) || !current.last().Ref.Stored:
			current.versions = append(current.versions, file)
		}
	}
	return all
}

// reach returns the others that are linked to a known life, directly or by way of each other.
func reach(known, others []*life, linked func(known, other *life) bool) (reached []*life) {
	others = slices.Clone(others)
	for queue := slices.Clone(known); len(queue) > 0; queue = queue[1:] {
		others = slices.DeleteFunc(others, func(other *life) bool {
			if !linked(queue[0], other) {
				return false
			}
			queue, reached = append(queue, other), append(reached, other)
			return true
		})
	}
	return reached
}

// matcher compares lives, and reads each content once.
type matcher struct {
	view    view.View
	lines   map[event.Digest]text.Set
	movedTo map[*life][]*life // where the last bytes of a life that has ended turned up
	moved   map[*life]bool    // it began with such bytes
}

func newMatcher(all []*life, v view.View) matcher {
	m := matcher{view: v, lines: map[event.Digest]text.Set{}, movedTo: map[*life][]*life{}, moved: map[*life]bool{}}
	ended := map[event.Digest][]*life{}
	for _, l := range all {
		if !l.ended.IsZero() && l.last().Size > 0 {
			ended[l.last().Ref.Hash] = append(ended[l.last().Ref.Hash], l)
		}
	}
	for _, to := range all {
		for i, version := range to.versions {
			for _, from := range ended[version.Ref.Hash] {
				if from != to && version.At.After(from.last().At) && near(version.At, from.ended) {
					m.movedTo[from] = append(m.movedTo[from], to)
					m.moved[to] = m.moved[to] || i == 0
				}
			}
		}
	}
	return m
}

// became reports whether one life went on as another.
func (m matcher) became(from, to *life) bool {
	if from.ended.IsZero() {
		return false
	}
	if places := m.movedTo[from]; len(places) > 0 || m.moved[to] {
		return slices.Contains(places, to)
	}
	return to.first().At.After(from.last().At) && near(to.first().At, from.ended) && m.livesOnIn(from.last(), to.first())
}

func (m matcher) strayedFrom(stray, known *life) bool {
	return history.Within(stray.first().Name(), history.LostAndFound) &&
		slices.ContainsFunc(known.versions, func(v history.File) bool { return m.livesOnIn(stray.first(), v) })
}

// livesOnIn reports whether half the lines or rows of one version are in another.
func (m matcher) livesOnIn(earlier, later history.File) bool {
	return m.linesOf(earlier).KeptIn(m.linesOf(later)) > 0
}

func (m matcher) linesOf(file history.File) text.Set {
	file, content, _ := restore.WithLog(m.view, file, math.MaxInt64)
	lines, known := m.lines[file.Ref.Hash]
	if known {
		return lines
	}
	if content == nil {
		content, _ = m.view.Read(file)
	}
	lines = text.Substance(content)
	if database.Is(content) {
		gists, _ := database.Gists(content)
		for _, rows := range gists {
			for _, row := range rows {
				lines = append(lines, text.Line(row))
			}
		}
		lines = text.NewSet(lines)
	}
	m.lines[file.Ref.Hash] = lines
	return lines
}
