package alarm

import "slices"

// fewLines is the most that an edit takes out in passing.
const fewLines = 4

// damage is the most that a name has lost from any one of its versions. Taking
// them one at a time keeps a line that is restamped often from adding up.
type damage struct {
	before, after version
	other         int64 // the seq of a second version that lost more than a few other lines
	lost          int
	removed       bool
	moved         bool // it was removed, but lives on under another name
	missing       lineSet
}

func (s subject) damage(missing lineSet) damage {
	last, worst := len(s.versions)-1, 0
	d := damage{lost: -1, removed: s.versions[last].Deleted, missing: missing}
	// lostFrom counts the missing lines that one version has and another lacks.
	lostFrom := func(v, other version) (n int) {
		for _, l := range v.lines {
			if missing[l] && !other.has(l) {
				n++
			}
		}
		return n
	}
	for i, v := range s.versions[:last] {
		if lost := lostFrom(v, version{}); !v.Deleted && lost >= d.lost {
			d.before, d.lost, worst = v, lost, i
		}
	}
	most := fewLines
	for _, v := range s.versions[:last] {
		if lost := lostFrom(v, d.before); lost > most {
			d.other, most = v.Seq, lost
		}
	}
	// The damage ends with its last real cut. What follows is a later edit, to be kept.
	biggest := 0
	for i := worst + 1; i <= last; i++ {
		previous, v := s.versions[i-1], s.versions[i]
		cut := lostFrom(previous, v)
		if cut >= biggest || cut > fewLines || cut > 0 && v.within(previous) || d.removed {
			d.after, biggest = v, max(biggest, cut)
		}
	}
	return d
}

// within reports whether a version has no line that another lacks.
func (v version) within(other version) bool {
	return !slices.ContainsFunc(v.lines, func(l line) bool { return !other.has(l) })
}

// worthRestoring tells the parts of a loss from the edits that merely came with it.
func (d damage) worthRestoring() bool {
	if d.removed {
		return d.lost > 0 && !d.moved || d.lost > fewLines || len(d.before.lines) == 0
	}
	return d.lost > fewLines || d.lost > 0 && (d.after.within(d.before) || 2*d.lost >= len(d.before.lines))
}
