package query

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"sidecar/chain/history"
	"sidecar/watch/view"
)

// TimelineRequest says how far back to look, and which of the edits to list.
type TimelineRequest struct {
	Since      When
	Skip, Most int
}

// Timeline is each memory's size over time, and the edits that made it so.
type Timeline struct {
	From, To time.Time
	Memories []Sizes   // the one that changed last comes first
	Edits    []Version // the latest first
	Total    int       // of the edits
}

// Sizes is one memory's past.
type Sizes struct {
	Name   string
	Files  int
	Steps  []Step // in order; the first is where the plot starts
	Losses []PastLoss
	last   int64
}

// Step is a memory's size in bytes from some time on.
type Step struct {
	At   time.Time
	Size int64
}

// plotColumns bounds a plot's steps. Each column keeps its extremes, so a loss that was soon undone still shows.
const plotColumns = 400

// MakeTimeline starts from the present sizes, and takes the edits back one by one.
func MakeTimeline(v view.View, request TimelineRequest) (Timeline, error) {
	after, _, err := resolveStretch(v.Snapshot, request.Since, When{})
	if err != nil {
		return Timeline{}, err
	}
	memories := memoriesNow(v)
	t := Timeline{From: time.Now(), To: time.Now()}
	for edit := range v.EditsBefore(v.End().Seq) {
		if edit.Seq <= after {
			break
		}
		earlier, existed := v.At(edit.Seq - 1).File(edit.Name())
		earlier.Deleted = !existed
		version := Version{newListed(v, edit.File), originOfEdit(edit), sizeOf(edit.File) - sizeOf(earlier)}
		memories.of(edit.Name()).takeBack(version)
		if t.Total >= request.Skip && len(t.Edits) < request.Most {
			t.Edits = append(t.Edits, version)
		}
		t.Total++
	}
	for _, news := range v.News(after, v.End().Seq) {
		if loss, found := pastLoss(v, news.Incident); found && len(loss.Names) > 0 {
			m := memories.of(string(loss.Names[0]))
			m.Losses = append(m.Losses, loss)
		}
	}
	for m := range maps.Values(memories.byName) {
		root, _ := history.Split(m.Name)
		slices.Reverse(m.Steps)
		m.Steps[0].At = slices.MaxFunc([]time.Time{v.WatchedSince(root), request.Since.Point.Time}, time.Time.Compare)
		if m.Steps[0].At.IsZero() || len(m.Steps) > 1 && m.Steps[1].At.Before(m.Steps[0].At) {
			m.Steps[0].At = cmp.Or(m.Steps[min(1, len(m.Steps)-1)].At, t.To)
		}
		t.From = slices.MinFunc([]time.Time{t.From, m.Steps[0].At}, time.Time.Compare)
		t.Memories = append(t.Memories, *m)
	}
	for i := range t.Memories {
		t.Memories[i].thin(t.To.Sub(t.From)/plotColumns + 1)
	}
	slices.SortFunc(t.Memories, func(a, b Sizes) int { return cmp.Or(cmp.Compare(b.last, a.last), cmp.Compare(a.Name, b.Name)) })
	return t, nil
}

// takeBack is for steps that are kept the latest first, the last of which has no time yet.
func (m *Sizes) takeBack(edit Version) {
	current := &m.Steps[len(m.Steps)-1]
	current.At = edit.At
	m.Steps = append(m.Steps, Step{Size: max(current.Size-edit.Growth, 0)})
	m.last = max(m.last, edit.Seq)
}

// thin keeps, of the steps within one column's time, the smallest, the largest and the last.
func (m *Sizes) thin(column time.Duration) {
	bySize := func(a, b Step) int { return cmp.Compare(a.Size, b.Size) }
	kept := slices.Clone(m.Steps[:1])
	for rest := m.Steps[1:]; len(rest) > 0; {
		end := 1
		for end < len(rest) && rest[end].At.Sub(rest[0].At) < column {
			end++
		}
		within := rest[:end]
		picked := []int{slices.Index(within, slices.MinFunc(within, bySize)), slices.Index(within, slices.MaxFunc(within, bySize)), end - 1}
		slices.Sort(picked)
		for _, i := range slices.Compact(picked) {
			kept = append(kept, within[i])
		}
		rest = rest[end:]
	}
	m.Steps = kept
}

// memorySizes finds a file's memory by its folder, since asking the layout costs more than all else here.
type memorySizes struct {
	view.View
	byName, byFolder map[string]*Sizes
}

func memoriesNow(v view.View) memorySizes {
	memories := memorySizes{v, map[string]*Sizes{}, map[string]*Sizes{}}
	for _, root := range v.Roots() {
		for file := range v.Current().Below(string(root.Name)) {
			m := memories.of(file.Name())
			m.Files++
			m.Steps[0].Size += file.Size
		}
	}
	return memories
}

func (s memorySizes) of(name string) *Sizes {
	folder := history.Parent(name)
	if s.byFolder[folder] == nil {
		memory := s.Layout.MemoryOf(name)
		s.byName[memory] = cmp.Or(s.byName[memory], &Sizes{Name: memory, Steps: []Step{{}}})
		s.byFolder[folder] = s.byName[memory]
	}
	return s.byFolder[folder]
}
