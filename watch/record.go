package watch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"sidecar/chain/history"
	"sidecar/memory/confine"
	"sidecar/memory/database"
	"sidecar/watch/loss"
	"sidecar/watch/roots"
	"sidecar/watch/scan"
	"sidecar/watch/view"
)

// A long scan commits as it goes, whenever it has this much or has waited this long.
// Half as much again is a twentieth faster, but takes a daemon past 150 MB.
const (
	batchSize = 4096
	batchTime = time.Second
)

// busyTime is how long a database may be too busy to read before it is unchecked.
const busyTime = time.Minute

// reading says what one scan reads.
type reading struct {
	targets history.Names
	reread  history.Names // those of them that are read whatever their stamps say
	narrow  bool          // read the targets alone, even in a root not seen before

	restore  int64                   // the restore whose work this is
	restored map[string]history.File // what it wrote, by name
}

// batch labels what a scan finds, and commits it.
type batch struct {
	reading
	pass    *pass
	layout  *roots.Layout
	started time.Time
	bursts  loss.Bursts

	changes    []*history.Change
	sightings  map[string]history.Sighting
	lastCommit time.Time
}

// record scans, and returns once what it found has receipts.
func (p *pass) record(ctx context.Context, what reading) error {
	scope, now := p.log.Scope(), time.Now()
	bursts, err := view.Ask(p.log, func(v view.View) loss.Bursts { return loss.BurstsAt(v, now) })
	if err != nil {
		return err
	}
	b := &batch{reading: what, pass: p, layout: scope.Layout, started: now, bursts: bursts, sightings: map[string]history.Sighting{}, lastCommit: now}
	s := &scan.Scan{
		Past: scope.Past, Layout: scope.Layout, MaxFile: scope.Settings.MaxFile, Memo: scope.Places, Listener: p.r.Listener,
		Targets: what.targets, Probe: p.probe && !what.narrow, Narrow: what.narrow, Found: b.found, Sighted: b.sighted,
		Hurried: func() bool { return p.patient }, ReadDatabase: p.pace,
		Reread: func(name string) bool { return p.rereadAll || what.reread[name] },
		Keep:   func(v scan.Version, _ bool) error { return p.log.store.Put(v.Ref.Hash, v.Content) },
	}
	if err := s.Run(ctx); err != nil {
		return err
	}
	news, err := history.Ask(scope.Past, func(past *history.Snapshot) []history.Record { return b.obstacleNews(past, s) })
	if err != nil {
		return err
	}
	if err := b.commit(news...); err != nil || what.narrow {
		return err
	}
	scope.Places.Remember(s.Locations)
	p.r.Listener.Scanned(s.Covered, now)
	for _, root := range scope.Layout.Roots {
		name := string(root.Name)
		if _, blocked := s.Obstacles[name]; blocked || !s.Covered[name] {
			continue
		}
		p.r.scanned[name] = root
		if !root.Scanned {
			p.firstScanned = append(p.firstScanned, name)
			p.pinsDue = true
		}
	}
	return nil
}

// pace bounds how often a database is read, and has it read again where no notification would.
func (p *pass) pace(name string, read scan.DatabaseRead) {
	if p.patient {
		p.r.queue.Rest(name, read.Size, read.Busy, time.Now())
	}
	if read.Busy || read.Behind {
		p.r.queue.Postpone(name, time.Now())
	}
}

func (b *batch) found(change *history.Change) error {
	name := change.Name()
	change.Initial = change.Initial || change.Created && b.isRevealed(name)
	halfSaved := change.Deleted && !change.Excluded || change.Size == 0 && !change.Initial
	if halfSaved && b.mayWait(name) {
		b.pass.r.queue.Postpone(name, time.Now())
	} else {
		b.label(change)
		b.noteForLaterSteps(change)
		b.changes = append(b.changes, change)
	}
	return b.commitIfDue()
}

func (b *batch) sighted(file history.File) error {
	b.sightings[file.Name()] = file.Sighting
	return b.commitIfDue()
}

func (b *batch) commitIfDue() error {
	if len(b.changes)+len(b.sightings) >= batchSize || time.Since(b.lastCommit) >= batchTime {
		return b.commit()
	}
	return nil
}

// isRevealed reports whether the owner has only now let a name be seen, so that what it holds is no news.
func (b *batch) isRevealed(name string) bool {
	root, rel := b.layout.Find(name)
	before := b.pass.r.scanned[string(root.Name)]
	if before == nil || before == root {
		return false
	}
	return before.Files.Exclude.Covers(rel) || before.VolumeOf(rel) != root.VolumeOf(rel)
}

// mayWait reports whether a name that is in the middle of a save still has its grace.
func (b *batch) mayWait(name string) bool {
	return b.pass.patient && !b.narrow && b.restore == 0 && !b.pass.settled[name].Waited
}

// label adds to a change what the scan does not know.
func (b *batch) label(c *history.Change) {
	name := c.Name()
	if wrote, ok := b.restored[name]; ok && wrote.Deleted == c.Deleted && (c.Deleted || wrote.SameContent(c.File)) {
		c.Restore = b.restore
		return
	}
	if c.Initial || c.Excluded {
		return
	}
	root, rel := b.layout.Find(name)
	b.bursts.Label(c, b.layout.MemoryOf(name))
	c.Since = b.pass.since.UTC()
	c.Writer = b.pass.r.Listener.Writer(name, root.RealPath(rel), b.started)
	if c.Writer == nil && database.HasUsualName(name) {
		c.Writer = b.pass.r.Listener.Writer(name, root.RealPath(rel)+database.LogSuffix, b.started)
	}
	if c.Writer == nil {
		c.Writer = b.pass.r.notedWriter(root.RealPath(rel), *c)
	}
}

func (b *batch) noteForLaterSteps(c *history.Change) {
	p, name := b.pass, c.Name()
	isFound := c.Initial && c.Created // it has no writer, and the pins are due in any case
	touchesPin := p.r.pinned[name] || !c.Deleted && !isFound && b.layout.MayPin(c.File)
	if touchesPin {
		p.r.pinWriters[name] = c.Writer
	}
	if c.IsLink() && !c.Deleted {
		p.newLinks = append(p.newLinks, name)
	}
	// A new file or link may be what a pinned link leads to.
	p.pinsDue = p.pinsDue || touchesPin || c.Created || c.IsLink()
	p.changed[name] = true
}

func (b *batch) commit(more ...history.Record) error {
	slices.SortFunc(b.changes, func(x, y *history.Change) int { return cmp.Compare(x.Ref.ID, y.Ref.ID) })
	records := make([]history.Record, 0, len(b.changes)+len(more))
	for _, change := range b.changes {
		records = append(records, *change)
	}
	_, err := b.pass.log.commit(append(records, more...), b.sightings)
	b.changes = b.changes[:0]
	clear(b.sightings)
	b.lastCommit = time.Now()
	return err
}

// obstacleNews returns the receipts for obstacles that have come or gone.
func (b *batch) obstacleNews(past *history.Snapshot, s *scan.Scan) (news []history.Record) {
	found := maps.Clone(s.Obstacles)
	for _, old := range past.Obstacles() {
		now, stands := found[string(old.Name)]
		if now == old {
			delete(found, string(old.Name))
		} else if !stands && s.Covered.Covers(string(old.Name)) {
			news = append(news, history.Cleared{Name: old.Name})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(found)) {
		switch reason := found[name].Reason; {
		case reason == history.ReasonOf(confine.ErrUnstable) && b.mayWait(name):
			b.pass.r.queue.Postpone(name, time.Now())
		case reason == history.ReasonOf(database.ErrBusy) && b.pass.patient && b.pass.r.queue.BusyFor(name, time.Now()) < busyTime:
		default:
			news = append(news, found[name])
		}
	}
	for _, moved := range s.Moved {
		if _, isNew := found[string(moved.Name)]; isNew {
			news = append(news, moved)
		}
	}
	return news
}
