package watch

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"sidecar/chain/history"
	"sidecar/memory/pin"
)

// Protection is how much of a file is the owner's.
type Protection int

// The protections, weakest first.
const (
	Unprotected     Protection = iota
	BlocksOnly                 // any pinned blocks that it holds or is given
	PinnedByDefault            // because agents load it
	PinnedByChoice
)

// Policy answers what hooks ask of the record. It lasts as long as its snapshot.
type Policy struct {
	s *history.Snapshot
	l *layout
}

// PolicyOf returns the policy in a snapshot of a state. The recorder may be nil, and saves reading the layout.
func PolicyOf(s *history.Snapshot, state string, r *Recorder) Policy {
	if r != nil {
		return Policy{s, r.layout.Load()}
	}
	return Policy{s, readLayout(s, state)}
}

// nameOf returns the name under which a file at a real path is, or would be, recorded.
func (l *layout) nameOf(realPath string) (string, bool) {
	for _, r := range l.roots {
		if rel, inside := r.files.Rel(realPath); inside && rel != "" && r.files.Reaches(rel) && r.files.Selects(rel, false) {
			return r.name(rel), true
		}
	}
	return "", false
}

// Protection judges a real path, whether or not a file is there yet.
func (p Policy) Protection(realPath string) Protection {
	name, watched := p.l.nameOf(realPath)
	record, approved := p.s.Pin(realPath)
	if !watched && approved {
		name, watched = p.s.NameOf(realPath) // a link that stands for a folder
	}
	switch {
	case !watched || p.l.unpinned(name):
		return Unprotected
	case p.chosen(name):
		return PinnedByChoice
	case p.l.pinsWhole(name) || approved && record.Latest().Whole:
		return PinnedByDefault
	case pin.IsMarkdown(name):
		return BlocksOnly
	}
	return Unprotected
}

// chosen reports whether the owner pinned a file, under its own name or by way of a link.
func (p Policy) chosen(name string) bool {
	itself := func(name string) bool {
		r, rel := p.l.find(name)
		return r != nil && (p.l.settings[r.RealPath(rel)] || r.files.PinsByChoice(rel))
	}
	return itself(name) || slices.ContainsFunc(p.l.aliases, func(a alias) bool {
		return history.Within(name, a.dir) && itself(a.link+name[len(a.dir):])
	}) || slices.ContainsFunc(p.s.Unstored(), func(link history.File) bool {
		if !link.IsLink() || !itself(link.Name()) {
			return false
		}
		hops, _ := p.s.Follow(link, p.s.Current().File)
		return slices.ContainsFunc(hops, func(hop history.File) bool { return hop.Name() == name })
	})
}

// Covers reports whether a project needs no reporting: it is watched, or the owner had it forgotten.
func Covers(s *history.Snapshot, project string) bool {
	return slices.ContainsFunc(s.Roots(), func(r history.Root) bool {
		dir := r.RealPath("")
		return r.Kind != "" && dir == project || len(r.Only) == 0 && history.Within(project, dir)
	})
}

// ApprovedRules returns what is approved in a folder of operator rules, and whether that folder has been recorded.
func ApprovedRules(s *history.Snapshot, realDir string) (rules []history.PinRecord, recorded bool) {
	for _, name := range history.NamesFor(s.Watched(), realDir) {
		root, _ := s.Root(name)
		recorded = recorded || root.Scanned && s.Ever().IsDir(name)
	}
	if !recorded {
		return nil, false
	}
	return slices.DeleteFunc(s.PinsBelow(realDir), func(record history.PinRecord) bool {
		file := string(record.Path)
		return path.Dir(file) != realDir || !strings.HasSuffix(file, ".md") || record.Latest().IsLink()
	}), true
}

// DifferingPins returns the pins that differ from what is approved, as they are on disk now. It reads
// only known pins, and whatever is at some real paths. The recorder may be nil.
func DifferingPins(ctx context.Context, past *history.Reader, settings Settings, r *Recorder, realPaths []string) ([]Pin, error) {
	var l *layout
	candidates := nameSet{}
	err := past.View(func(s *history.Snapshot) error {
		l = PolicyOf(s, past.Dir(), r).l
		for _, record := range s.Pins() {
			realPaths = append(realPaths, string(record.Path))
		}
		for _, realPath := range realPaths {
			if name, watched := l.nameOf(realPath); watched && !s.Current().IsDir(name) {
				candidates[name] = true
			}
		}
		for _, alarm := range s.PinAlarms() {
			candidates[string(alarm.Name)] = true
		}
		for _, link := range s.Unstored() {
			if l.mayPin(link) {
				candidates[link.Name()] = true
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if r != nil {
		for _, name := range r.pendingNames() {
			if l.pinsWhole(name) {
				candidates[name] = true
			}
		}
	}
	s := &scan{past: past, layout: l, maxFile: settings.MaxFile, memo: newRootMemo(), targets: maps.Clone(candidates), narrow: true}
	survey, err := s.survey(ctx, SurveyOptions{}, judge{}, func() nameSet { return maps.Clone(candidates) })
	return slices.DeleteFunc(survey.Pins, func(p Pin) bool { return p.Standing() == "" }), err
}
