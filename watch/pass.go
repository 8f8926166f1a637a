package watch

import (
	"context"
	"maps"
	"slices"
	"time"

	"sidecar/chain/history"
	"sidecar/memory/host"
	"sidecar/watch/events"
	"sidecar/watch/hint"
	"sidecar/watch/pins"
	"sidecar/watch/roots"
	"sidecar/watch/sessions"
	"sidecar/watch/view"
)

// A step is one thing that a pass does. It commits what it finds before the next begins.
type step func(*pass, context.Context) error

// steps are those of an ordinary pass, in order.
var steps = []step{
	(*pass).clearUpRestore,
	(*pass).takeNotes,
	(*pass).findRoots,
	(*pass).scanTargets,
	(*pass).judgePins,
	(*pass).restorePins,
	(*pass).judgePins, // those that were put back
	(*pass).reflect,
}

// plan says what one pass looks at.
type plan struct {
	targets     []string
	settled     map[string]events.Wait // more targets, read whatever their stamps say
	probe       bool                   // check that each root is where it was
	rereadPins  bool
	rereadAll   bool
	rejudgePins bool      // though none has changed
	patient     bool      // give half a save its grace
	last        bool      // the run is ending, so wait for nothing
	since       time.Time // if set, nothing has been watching since then
}

// pass is what the steps of one pass leave for each other.
type pass struct {
	r   *Recorder
	log *journal
	plan

	pinsDue      bool     // something that bears on pins has been recorded, and not judged yet
	pinsJudged   bool     // at some step
	firstScanned []string // roots whose pins have no baseline yet
	newLinks     []string
	changed      history.Names // what was recorded
}

// settle runs a pass that also takes the names that are due by a time.
func (r *Recorder) settle(ctx context.Context, by time.Time, what plan) error {
	if !what.patient {
		by = by.Add(events.AfterEveryRest)
	}
	what.settled = r.queue.Take(by)
	defer r.queue.Done()
	if r.Listener.Overflowed() {
		if err := r.log.Commit(history.Gap{Reason: "the kernel's queue of notifications overflowed"}); err != nil {
			return err
		}
	}
	r.Listener.Forget(slices.Collect(maps.Keys(what.settled)))
	return r.pass(ctx, what, steps)
}

// pass runs some steps, once. If one fails, recording stops.
func (r *Recorder) pass(ctx context.Context, what plan, steps []step) error {
	p := &pass{r: r, log: r.log, plan: what, changed: history.Names{}}
	p.pinsDue = what.rereadPins || what.rejudgePins || r.pinned == nil
	for _, step := range steps {
		err := step(p, ctx)
		if err != nil && ctx.Err() == nil && r.Failure() == nil {
			return r.log.check(err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) isThorough() bool { return p.probe || p.rereadPins }

// takeNotes commits what hooks have left while no daemon listened.
func (p *pass) takeNotes(context.Context) error {
	if !p.isThorough() {
		return nil
	}
	return p.widenIfRootsChange(func() error { return takeNotes(p.r) })
}

// findRoots takes in the roots that have come to exist.
func (p *pass) findRoots(context.Context) error {
	isAwaited := func(root *roots.Root) bool { return root.Dir == "" }
	if !p.isThorough() && !slices.ContainsFunc(p.log.Scope().Layout.Roots, isAwaited) {
		return nil
	}
	return p.widenIfRootsChange(func() error {
		return p.log.redraft(history.Watcher, func(d *roots.Draft) error {
			d.Locate()
			if p.isThorough() {
				d.Discover(p.r.wanted, &p.r.finder, p.rereadPins)
			}
			return nil
		})
	})
}

// widenIfRootsChange has the roots scanned on which such work bears.
func (p *pass) widenIfRootsChange(work func() error) error {
	before := p.log.Scope().Layout
	err := work()
	if now := p.log.Scope().Layout; now != before {
		p.targets = slices.Concat(p.targets, now.TouchedSince(before))
	}
	return err
}

// scanTargets records the changes.
func (p *pass) scanTargets(ctx context.Context) error {
	scope := p.log.Scope()
	reread := history.NamesOf(slices.Collect(maps.Keys(p.settled))...)
	if p.rereadPins {
		maps.Copy(reread, scope.Notable)
		maps.Copy(reread, p.r.pinned)
	}
	targets := history.NamesOf(p.targets...)
	maps.Copy(targets, reread)
	for _, root := range scope.Layout.Roots {
		if !root.Scanned && root.Discovered { // it may have been found just now
			targets[string(root.Name)] = true
		}
	}
	return p.record(ctx, reading{targets: targets, reread: reread})
}

// judgePins works out what the pins are now, and which of them differ from what is approved.
func (p *pass) judgePins(ctx context.Context) error {
	if !p.pinsDue {
		return nil
	}
	for _, step := range []step{(*pass).followAliases, (*pass).followImports, (*pass).takeBaseline, (*pass).adoptPins, (*pass).reviewPins} {
		if err := step(p, ctx); err != nil {
			return err
		}
	}
	p.pinsDue = false
	p.pinsJudged = true
	return nil
}

// followAliases has the scope follow the links that stand for folders.
func (p *pass) followAliases(context.Context) error {
	aliases, err := history.Ask(&p.log.store.Reader, roots.ReadAliases)
	if err != nil || slices.Equal(aliases, p.log.Scope().Layout.Aliases) {
		return err
	}
	return p.log.reload(view.Scope.Reload)
}

// followImports pins and records what the pins import, one level at a time.
func (p *pass) followImports(ctx context.Context) error {
	for range host.DeepestImport + 1 {
		var fresh []string
		err := p.log.apply(func(v view.View) (records []history.Record, _ error) {
			records, fresh = p.r.imports.Follow(v)
			return records, nil
		})
		if err != nil || len(fresh) == 0 {
			return err
		}
		if err := p.record(ctx, reading{targets: history.NamesOf(fresh...), narrow: true}); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) takeBaseline(context.Context) error {
	scanned := p.firstScanned
	p.firstScanned = nil
	if len(scanned) == 0 {
		return nil
	}
	p.r.vetDue.Store(true) // a new root may be a clone
	return p.log.apply(func(v view.View) ([]history.Record, error) {
		return append(hint.Baseline(v, scanned), pins.Baseline(v, scanned)...), nil
	})
}

// adoptPins approves the recorded files that an upgrade has made pins, and takes the agents' hooks as they are.
func (p *pass) adoptPins(context.Context) error {
	return p.log.apply(func(v view.View) ([]history.Record, error) {
		records := pins.Adopt(v, p.r.earlier)
		if len(records) > 0 {
			records = append(hint.Baseline(v, v.Layout.RootNames()), records...)
		}
		return records, nil
	})
}

func (p *pass) reviewPins(context.Context) error {
	links := p.newLinks
	p.newLinks = nil
	return p.log.apply(func(v view.View) ([]history.Record, error) {
		list := pins.Read(v)
		before := p.r.pinned
		p.r.pinned = history.NamesOf(list.Names()...)
		maps.DeleteFunc(p.r.pinWriters, func(name string, _ *history.Writer) bool { return !p.r.pinned[name] })
		due := !maps.Equal(before, p.r.pinned) // a new pin may be in a new clone
		alarms := pins.Review(v, list, p.r.pinWriters, func(pin pins.Pin) bool {
			waits := p.awaitsJudge(v, pin)
			due = due || waits
			return waits
		})
		if due {
			p.r.vetDue.Store(true)
		}
		return append(pins.RefuseLinks(v, links), alarms...), nil
	})
}

// reflect brings each response-rime session that is due level with its source.
func (p *pass) reflect(ctx context.Context) error {
	return p.r.sessions.Reflect(ctx, sessions.Round{
		Changed:  p.changed,
		Thorough: p.rereadPins,
		Sync:     p.rereadPins && !p.patient,
		Wait:     !p.patient && !p.last,
		Announce: p.r.Listener != nil,
	})
}
