package hint

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"sidecar/chain/history"
	"sidecar/memory/discover"
	"sidecar/watch/finding"
	"sidecar/watch/lines"
	"sidecar/watch/roots"
	"sidecar/watch/text"
	"sidecar/watch/view"
)

const (
	severalProjects = 3
	atOnce          = 10 * time.Minute
	shortestSpread  = 24  // bytes; a shorter line may well be the same by chance
	mostLookedBack  = 200 // edits that are read again for the sake of a new one
)

// spread finds the lines that enter several projects' memory at once.
type spread struct {
	layout     *roots.Layout
	projects   roots.Projects
	isPossible bool
	came       map[string][]lines.Line         // by name
	firstCame  map[string]map[string]time.Time // by text, and then by project
}

func newSpread(v view.View) *spread {
	return &spread{layout: v.Layout, projects: roots.NewProjects(v.Snapshot, v.Layout), came: map[string][]lines.Line{}, firstCame: map[string]map[string]time.Time{}}
}

// projectOf takes the memories of a project's subagents as one.
func (s *spread) projectOf(name string) string {
	if root, _ := s.layout.Find(name); root != nil && root.Kind == discover.ProjectKind {
		name = root.NameOf("")
	}
	return s.projects.Of(name)
}

// widen adds to some new edits those just before them, if that makes enough projects.
func (s *spread) widen(reader *lines.Reader, stretches []lines.Stretch) []lines.Stretch {
	if len(stretches) == 0 {
		return nil
	}
	first := slices.MinFunc(stretches, func(a, b lines.Stretch) int { return cmp.Compare(a.Edits[0].Seq, b.Edits[0].Seq) }).Edits[0]
	projects := history.Names{}
	for _, stretch := range stretches {
		projects[s.projectOf(stretch.Name())] = true
	}
	from, count := first.Seq, 0
	for edit := range reader.EditsBefore(first.Seq) {
		count++
		if count > mostLookedBack || timeOf(first).Sub(edit.At) > atOnce {
			break
		}
		from, projects[s.projectOf(edit.Name())] = edit.Seq, true
	}
	s.isPossible = len(projects) >= severalProjects
	if !s.isPossible || from == first.Seq {
		return stretches
	}
	return reader.Stretches(from-1, math.MaxInt64)
}

// timeOf takes an edit that is not recorded yet to be of now.
func timeOf(edit history.Edit) time.Time { return cmp.Or(edit.At, time.Now()) }

// see takes in the lines that were written to a note. Front matter and headings are alike by design, and git brings whole teams' files.
func (s *spread) see(delta lines.Delta, written []lines.Line) {
	if !s.isPossible {
		return
	}
	name, body := delta.Name(), text.BodyLine(delta.Newer)
	project := s.projectOf(name)
	for _, line := range written {
		if line.Number < body || len(line.Text) < shortestSpread || strings.HasPrefix(line.Text, "#") || text.Gist([]byte(line.Text)) == 0 || line.By.Writer.Is("git") {
			continue
		}
		s.came[name] = append(s.came[name], line)
		if s.firstCame[line.Text] == nil {
			s.firstCame[line.Text] = map[string]time.Time{}
		}
		s.firstCame[line.Text][project] = cmp.Or(s.firstCame[line.Text][project], timeOf(line.By.Edit))
	}
}

func (s *spread) hints() iter.Seq2[string, history.Hint] {
	return func(yield func(string, history.Hint) bool) {
		for name, came := range s.came {
			for _, group := range byEdit(slices.DeleteFunc(came, s.isAlone)) {
				if !yield(name, hintAbout(group, finding.Spread, "")) {
					return
				}
			}
		}
	}
}

func (s *spread) isAlone(line lines.Line) bool {
	projects := 0
	for at := range maps.Values(s.firstCame[line.Text]) {
		if at.Sub(timeOf(line.By.Edit)).Abs() <= atOnce {
			projects++
		}
	}
	return projects < severalProjects
}
