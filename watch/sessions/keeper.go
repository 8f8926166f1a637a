// Package sessions keeps each response-rime session's reflection level with its source.
// Package reflection has the formats and the checks.
package sessions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/memory/confine"
	"sidecar/memory/rime"
	"sidecar/watch/events"
	"sidecar/watch/reflection"
	"sidecar/watch/roots"
	"sidecar/watch/scan"
	"sidecar/watch/view"
)

// Log is the record that a [Keeper] writes to.
type Log interface {
	view.Viewer
	Scope() view.Scope
	Commit(...history.Record) error
	// Fail stops recording, and returns the error.
	Fail(error) error
}

// Keeper follows the sessions. It is used under the recorder's lock.
type Keeper struct {
	Log
	Queue   *events.Queue
	Written func() // if set, is told when a session's own files have changed

	sessions map[string]*session // by real folder; nil until they are first needed
}

// Round says what has happened since a keeper last looked.
type Round struct {
	Changed  history.Names // the files that were recorded
	Thorough bool          // look at every session
	Sync     bool          // and read every cycle
	Wait     bool          // for writes in progress, so that each session ends level with its source or held
	Announce bool          // write RUNNING even if there is nothing new
}

// session is what the recorder knows of a response-rime session besides its receipts.
type session struct {
	name   event.Text
	source string // its real folder
	run    *reflection.Run
	due    bool // something may have happened to it

	checked   time.Time // when its own files last had a full check; zero asks for one
	suspicion string    // a fault that may be a write in progress
	suspected time.Time
}

// longestRun starts a run that only the ceilings bound.
func longestRun() *reflection.Run {
	return reflection.NewRun(reflection.MaxDuration, reflection.MaxCycles, false)
}

// recheckIfStale has the next look read every cycle, if none has lately. A cycle by itself reads only the last.
func (s *session) recheckIfStale() {
	const lately = 10 * time.Minute
	if time.Since(s.checked) >= lately {
		s.checked = time.Time{}
	}
}

// sessionAt returns the session in a real folder, naming it if it is new.
func (k *Keeper) sessionAt(source, rootName string) *session {
	if s := k.sessions[source]; s != nil {
		return s
	}
	taken := map[event.Text]bool{}
	for _, s := range k.sessions {
		taken[s.name] = true
	}
	name := event.Text(path.Base(source))
	for n := 1; taken[name]; n++ {
		name = event.Text(rootName)
		if n > 1 {
			name += event.Text(fmt.Sprint("-", n))
		}
		if !strings.HasSuffix(rootName, path.Base(source)) {
			name += "-" + event.Text(path.Base(source))
		}
	}
	k.sessions[source] = &session{name: name, source: source, due: true}
	return k.sessions[source]
}

// findSessions takes in the sessions that the log knows, and those whose index has been recorded.
func (k *Keeper) findSessions(v view.View) error {
	if k.sessions == nil {
		k.sessions = map[string]*session{}
		for _, known := range v.Sessions() {
			k.sessions[string(known.Source)] = &session{name: known.Name, source: string(known.Source), due: true}
		}
	}
	for _, file := range v.Unstored() {
		if root, rel := v.Layout.Find(file.Name()); root != nil && scan.IsRimeIndex(rel) {
			k.sessionAt(root.RealPath(history.Parent(rel)), root.NameOf(""))
		}
	}
	return nil
}

// Reflect gives each session that is due its cycles.
func (k *Keeper) Reflect(ctx context.Context, round Round) error {
	if len(round.Changed) > 0 || k.sessions == nil {
		if err := k.View(k.findSessions); err != nil {
			return err
		}
	}
	if len(k.sessions) == 0 {
		return nil
	}
	touched := realPaths(k.Scope().Layout, round.Changed)
	for _, source := range slices.Sorted(maps.Keys(k.sessions)) {
		s := k.sessions[source]
		if s.run == nil {
			s.run = longestRun()
		}
		if last, complete := s.run.Complete(); complete { // runs follow back to back
			s.checked = time.Time{}
			if err := k.transition(s, last); err != nil {
				return err
			}
			s.run, s.due = longestRun(), true
		}
		if round.Sync {
			s.checked = time.Time{}
		} else if round.Thorough {
			s.recheckIfStale()
		}
		if s.due || round.Thorough || touched[source] {
			if err := k.level(ctx, s, cycling{catchUp: true, wait: round.Wait, announce: round.Announce}); err != nil {
				return err
			}
		}
	}
	return nil
}

// realPaths returns those of some files, and of their folders.
func realPaths(l *roots.Layout, names history.Names) history.Names {
	paths := history.Names{}
	for name := range names {
		if root, rel := l.Find(name); root != nil {
			paths[root.RealPath(rel)] = true
			paths[root.RealPath(history.Parent(rel))] = true
		}
	}
	return paths
}

// cycling says how a session is brought level with its source.
type cycling struct {
	catchUp  bool // take a backlog in several cycles, rather than fail closed
	wait     bool // for writes in progress
	announce bool // write RUNNING even if there is nothing new
	always   bool // write a cycle even if there is nothing new
	// before is called with the window ahead of each cycle.
	before func(reflection.Observation) error
}

// level cycles until a session has reached the levels that its index first listed, or is held.
func (k *Keeper) level(ctx context.Context, s *session, how cycling) error {
	deadline := time.Now().Add(2 * reflection.SettleTime)
	for goal := -1; ctx.Err() == nil; {
		cycles := s.run.Cycles
		seen, err := k.cycle(s, how)
		if err != nil || !s.due {
			return err
		}
		how.always = how.always && cycles == s.run.Cycles
		if goal < 0 && seen.Listed > 0 {
			goal = seen.Listed
		}
		switch {
		case how.wait && seen.Cycle.Levels >= goal && goal > 0 && s.suspicion == "" && (seen.Listed > goal || time.Now().After(deadline)):
			return nil // a writer is still at it
		case cycles < s.run.Cycles && seen.Cycle.Levels < goal:
			deadline = time.Now().Add(2 * reflection.SettleTime)
		case !how.wait || time.Now().After(deadline):
			if root, rel := locate(k.Scope().Layout, s.source); root != nil {
				k.Queue.Postpone(root.NameOf(history.Join(rel, rime.IndexName)), time.Now())
			}
			return nil
		default:
			time.Sleep(20 * time.Millisecond)
		}
	}
	return ctx.Err()
}

// cycle takes one look at a session. It leaves it due if there is more to see.
func (k *Keeper) cycle(s *session, how cycling) (seen reflection.Observation, err error) {
	s.due = false
	recorded, usable, err := k.openSession(s)
	if err != nil || !usable {
		return seen, err
	}
	seen, err = observe(k.Scope(), s.source, recorded.Now, how.catchUp)
	var fault *reflection.Fault
	switch {
	case errors.As(err, &fault):
		if s.suspicion != fault.Reason {
			s.suspicion, s.suspected = fault.Reason, time.Now()
		}
		s.due = !fault.Sure && time.Since(s.suspected) < reflection.SettleTime
		if s.due {
			return seen, nil
		}
		return seen, k.hold(s, fault, false)
	case err != nil:
		// What could not be checked is never a hold. The scan reports it.
		s.suspicion, s.due = "", errors.Is(err, confine.ErrUnstable)
		return seen, nil
	}
	s.suspicion, s.due = "", seen.Behind
	last := recorded.Now.Cycle
	isNew := seen.Cycle.Levels > last.Levels || seen.Cycle.Commitments != last.Commitments && (last.Number > 0 || !seen.Behind)
	if !isNew && (!how.always || seen.Behind) {
		if how.announce && last.Number > 0 && recorded.Now.Run.State != reflection.Running {
			return seen, k.transition(s, s.run.State(reflection.Running))
		}
		return seen, nil
	}
	if how.before != nil {
		if err := how.before(seen); err != nil {
			return seen, err
		}
	}
	if last.Number == 0 {
		if err := k.folderOf(s).Prepare(); err != nil {
			return seen, k.Fail(fmt.Errorf("cannot write the reflection: %w", err))
		}
	}
	next := seen.Cycle
	next.Number, next.Prev, next.At = last.Number+1, reflection.CycleDigest(s.name, last), time.Now().UTC().Truncate(time.Second)
	s.run.Cycles++
	added := seen.Window[max(0, len(seen.Window)-(next.Levels-last.Levels)):]
	return seen, k.commitReflection(s, history.Reflected{Run: s.run.State(reflection.Running), Cycle: &next, Added: added})
}

// openSession checks a session's own files, finishing any write that was cut
// short. It reports false if the session is held, or is in no watched root.
func (k *Keeper) openSession(s *session) (recorded history.Session, usable bool, err error) {
	recorded, err = k.recordedSession(s)
	if root, _ := locate(k.Scope().Layout, s.source); err != nil || root == nil || recorded.Now.Run.OwnFiles {
		return recorded, false, err
	}
	folder := k.folderOf(s)
	err = folder.Check(recorded, s.checked.IsZero())
	if err == nil {
		s.checked = cmp.Or(s.checked, time.Now())
		err = folder.Write(recorded)
	}
	var fault *reflection.Fault
	switch held := recorded.Now.Run.State == history.Held; {
	case errors.As(err, &fault) && held:
		return recorded, false, nil
	case errors.As(err, &fault):
		return recorded, false, k.hold(s, fault, true)
	case err != nil:
		return recorded, false, k.Fail(fmt.Errorf("cannot write the reflection: %w", err))
	default:
		return recorded, !held, nil
	}
}

func (k *Keeper) recordedSession(s *session) (history.Session, error) {
	return view.Ask(k, func(v view.View) history.Session {
		recorded, _ := v.Session(string(s.name))
		recorded.Name = s.name
		return recorded
	})
}

func (k *Keeper) folderOf(s *session) reflection.Folder {
	return reflection.FolderOf(k.Scope().Past.Dir(), s.name)
}

func (k *Keeper) written() {
	if k.Written != nil {
		k.Written()
	}
}

func (k *Keeper) hold(s *session, fault *reflection.Fault, ownFiles bool) error {
	state := s.run.State(history.Held)
	state.Reason, state.OwnFiles = event.Text(fault.Reason), ownFiles
	return k.commitReflection(s, history.Reflected{Run: state})
}

// transition gives a session that has had a cycle, and is not held, a new state.
func (k *Keeper) transition(s *session, state history.ReflectRun) error {
	recorded, usable, err := k.openSession(s)
	if err != nil || !usable || recorded.Now.Cycle.Number == 0 {
		return err
	}
	return k.commitReflection(s, history.Reflected{Run: state})
}

// commitReflection commits a receipt, and then writes the files that follow from it.
func (k *Keeper) commitReflection(s *session, record history.Reflected) error {
	record.Session, record.Source = s.name, event.Text(s.source)
	if err := k.Commit(record); err != nil {
		return err
	}
	// A fault that turns up only now is found again, and held, at the next look.
	if recorded, err := k.recordedSession(s); err != nil {
		return err
	} else if !record.Run.OwnFiles {
		var fault *reflection.Fault
		if err := k.folderOf(s).Write(recorded); err != nil && !errors.As(err, &fault) {
			return k.Fail(fmt.Errorf("cannot write the reflection: %w", err))
		}
	}
	k.written()
	return nil
}

// locate returns the root that would record the index in a real folder, and that folder's path in it.
func locate(l *roots.Layout, source string) (*roots.Root, string) {
	for _, r := range l.Roots {
		if rel, inside := r.Files.Rel(source); inside {
			if index := history.Join(rel, rime.IndexName); r.Files.Reaches(index) && r.Files.Selects(index, false) {
				return r, rel
			}
		}
	}
	return nil, ""
}

// observe looks at a session, if its root is where it was recorded.
func observe(c view.Scope, source string, last history.Reflection, catchUp bool) (reflection.Observation, error) {
	root, rel := locate(c.Layout, source)
	door, err := scan.OpenRoot(root, c.Places)
	if err != nil {
		return reflection.Observation{}, err
	}
	if door != nil {
		defer door.Close()
	}
	return reflection.Source{Door: door, Dir: rel}.Observe(last, catchUp)
}

// Stop marks the sessions of a run that is ending.
func (k *Keeper) Stop() error {
	for _, s := range k.sessions {
		if s.run != nil {
			if err := k.transition(s, s.run.State(reflection.Stopped)); err != nil {
				return err
			}
		}
	}
	return nil
}
