package view

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"

	"sidecar/chain"
	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/database"
	"sidecar/watch/roots"
	"sidecar/watch/scan"
)

// Request says what [Look] looks at. It always retries what could not be read before.
type Request struct {
	Targets []string
	Reread  []string // more targets, which are hashed and kept whatever their stamps say
	Deep    bool     // hash every file
	Narrow  bool     // look at nothing else, and at no root that has moved
}

// Look scans the disk, and calls use with a view that has what it found. It writes nothing.
func Look(ctx context.Context, viewer Viewer, request Request, use func(View) error) error {
	l := &looking{Request: request, reread: history.NamesOf(request.Reread...), room: 256 << 20, content: map[event.Digest][]byte{}}
	targets := history.NamesOf(slices.Concat(request.Targets, request.Reread)...)
	blocked := history.Names{}
	err := viewer.View(func(v View) error {
		l.scope = v.Scope
		for _, obstacle := range v.Obstacles() {
			targets[string(obstacle.Name)] = true
			blocked[string(obstacle.Name)] = true
		}
		return nil
	})
	if err != nil {
		return err
	}
	s := &scan.Scan{
		Past: l.scope.Past, Layout: l.scope.Layout, MaxFile: l.scope.Settings.MaxFile, Memo: l.scope.Places,
		Targets: targets, Probe: !request.Narrow, Narrow: request.Narrow, Keep: l.keep, Found: l.found,
		Reread: func(name string) bool { return request.Deep || l.reread[name] },
	}
	s.Hurried = func() bool { return chain.HasWriter(l.scope.Past.Dir()) }
	if err := s.Run(ctx); err != nil {
		return err
	}
	// A recorder keeps trying a busy database, and its record says if that goes on for too long.
	maps.DeleteFunc(s.Obstacles, func(name string, o history.Obstacle) bool {
		return o.Reason == history.ReasonOf(database.ErrBusy) && !blocked[name] && s.Hurried()
	})
	return viewer.View(func(v View) error { return use(l.overlay(v, s)) })
}

// looking gathers what a scan finds.
type looking struct {
	Request
	scope   Scope
	reread  history.Names
	changes []history.Change

	mu      sync.Mutex // a root that hung may still be calling keep
	content map[event.Digest][]byte
	room    int64
}

func (l *looking) keep(v scan.Version, unchanged bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	root, _ := l.scope.Layout.Find(v.Name())
	matters := root.Scanned || l.scope.IsNotable(v.File) // in a new root nothing can have been lost
	if l.reread[v.Name()] || !unchanged && matters && v.Size <= l.room {
		l.content[v.Ref.Hash] = slices.Clone(v.Content)
		l.room -= v.Size
	}
	return nil
}

func (l *looking) found(change *history.Change) error {
	l.changes = append(l.changes, *change)
	return nil
}

// overlay lays a scan's findings over the latest view of the record.
func (l *looking) overlay(v View, s *scan.Scan) View {
	l.mu.Lock()
	defer l.mu.Unlock()
	v.Layout = s.Layout
	v.Seen = Seen{Moved: s.Moved, Absent: history.Names{}, Content: maps.Clone(l.content)}
	var notable []string
	for _, change := range l.changes {
		if isRecorded(v.Snapshot, change) {
			continue
		}
		change.Seq = v.End().Seq
		v.Pending = append(v.Pending, change)
		if v.IsNotable(change.File) {
			notable = append(notable, change.Name())
		}
	}
	slices.SortFunc(v.Pending, func(a, b history.Change) int { return cmp.Compare(a.Ref.ID, b.Ref.ID) })
	v.Scope = v.Noting(notable)
	v.Blocked = slices.Collect(maps.Values(s.Obstacles))
	for _, root := range s.Layout.Roots {
		v.noteRoot(root, s)
	}
	return v
}

// isRecorded reports whether a daemon has recorded a change since the scan found it.
func isRecorded(s *history.Snapshot, change history.Change) bool {
	recorded, exists := s.Current().File(change.Name())
	if change.Deleted {
		return !exists
	}
	return exists && recorded.Same(change.File) && recorded.ModTime.Equal(change.ModTime)
}

func (seen *Seen) noteRoot(root *roots.Root, s *scan.Scan) {
	location := s.Locations[root.Name]
	if location.Path != "" && !location.IsDir() {
		seen.Absent[string(root.Name)] = true
	}
	if _, blocked := s.Obstacles[string(root.Name)]; !root.Scanned && !blocked {
		seen.Blocked = append(seen.Blocked, history.Obstacle{Name: root.Name, Reason: history.RootUnscanned})
	}
}
