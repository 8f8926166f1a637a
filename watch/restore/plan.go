// Package restore works out what to write in order to put versions back, and writes it through the door.
//
// A restore never deletes a file, unless it is taking back the restore or the edit that made it, or has moved it.
package restore

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/watch/view"
)

// Step is what to do about one name.
type Step struct {
	Name       string
	Now        *history.File // what it replaces, as last recorded; nil if there is nothing
	To         history.File  // the version to write; if Deleted, the file is to be removed
	Merged     bool          // To is not a recorded version: it keeps newer text as well
	Drops      int           // for a loss: lines that came with the damage, and could not be kept
	DropsRows  int           // the same, of a database
	Goes       []string      // for a revert: the lines that it takes out, with credentials masked
	Comes      []string      // and those that it puts back
	Unapproved bool          // it joins two machines' versions of a pin, which then waits for approval
	Needs      string        // the name whose step must have succeeded first, if it has one
	Refusal    string        // why nothing can be done

	content    []byte // if To is not a recorded version
	isDatabase bool
}

// bytes returns what to write.
func (s Step) bytes(past *history.Reader) ([]byte, error) {
	if s.Merged || s.content != nil || s.To.IsLink() || s.To.Deleted {
		return s.content, nil
	}
	return past.Read(s.To)
}

// same reports whether two steps replace the same thing with the same thing.
func (s Step) same(other Step) bool {
	return s.Name == other.Name && s.To.SameContent(other.To) && s.To.Deleted == other.To.Deleted &&
		(s.Now == nil) == (other.Now == nil) && (s.Now == nil || s.Now.SameContent(*other.Now))
}

// planner gathers steps. If two calls concern one name, the first stands.
type planner struct {
	view.View
	steps   map[string]Step
	settled map[string]bool // names that need nothing
}

// newPlanner plans from a record that is level with the disk.
func newPlanner(v view.View) *planner { return &planner{v, map[string]Step{}, map[string]bool{}} }

// sortedSteps returns the plan, by name.
func (p *planner) sortedSteps() (steps []Step) {
	for _, name := range slices.Sorted(maps.Keys(p.steps)) {
		steps = append(steps, p.steps[name])
	}
	return steps
}

// covers reports whether a name has been planned for, even if it needs nothing.
func (p *planner) covers(name string) bool {
	_, planned := p.steps[name]
	return planned || p.settled[name]
}

// leave notes that a name needs nothing.
func (p *planner) leave(name string) { p.settled[name] = true }

// refuse notes that a name cannot be restored.
func (p *planner) refuse(name string, why error) {
	if !p.covers(name) {
		p.steps[name] = Step{Name: name, Refusal: why.Error()}
	}
}

// version plans to make a name hold a recorded version.
func (p *planner) version(name string, to history.File) { p.versionAt(name, to, math.MaxInt64) }

// versionAt is [planner.version] for the one that it had as of a receipt.
func (p *planner) versionAt(name string, to history.File, seq int64) {
	p.add(p.withLog(Step{Name: name, To: to}, seq))
}

var errTooLong = errors.New("with the newer text it would be larger than history.max_file, and so could not be stored or undone; " +
	"raise that limit, or restore one version with --at")

func (p *planner) add(step Step) {
	if p.covers(step.Name) {
		return
	}
	now, exists := p.Current().File(step.Name)
	if exists {
		step.Now = &now
	}
	switch to := step.To; {
	case !exists && to.Deleted, exists && !to.Deleted && now.SameContent(to) && (to.IsLink() || now.Mode == to.Mode):
		p.leave(step.Name)
	case p.isJournal(to):
		p.leave(step.Name)
	case exists && !now.IsLink() && !now.Ref.Stored:
		p.refuse(step.Name, fmt.Errorf("what is there now is not stored (%w), and would be lost", now.Withheld))
	case !step.Merged && step.content == nil && !to.Deleted && !to.IsLink() && !p.Available(to):
		p.refuse(step.Name, p.whyUnavailable(to))
	case step.Merged && to.Size > p.Settings.MaxFile:
		p.refuse(step.Name, errTooLong)
	case p.Current().IsDir(step.Name):
		p.refuse(step.Name, errors.New("a folder has taken its name"))
	default:
		step.To.Ref.ID = event.Text(step.Name)
		p.steps[step.Name] = step
	}
}

func (p *planner) whyUnavailable(file history.File) error {
	if cause := p.Shredded(file); cause != "" && len(p.OpenIncidents()) > 0 {
		return fmt.Errorf("that version was shredded, by %s; ack closes an incident that needs it", cause)
	} else if cause != "" {
		return fmt.Errorf("that version was shredded, by %s", cause)
	}
	return fmt.Errorf("that version was not stored (%w)", file.Withheld)
}

// read returns a version's content, which for a deletion is empty.
func (p *planner) read(version history.File) ([]byte, error) {
	switch {
	case version.Deleted:
		return nil, nil
	case version.IsLink():
		return nil, errors.New("it has been changed since, and a link cannot be merged")
	case !p.Available(version):
		return nil, p.whyUnavailable(version)
	}
	return p.Past.Read(version)
}

// mergedStep returns the step that gives a file content which is no recorded version.
func mergedStep(like history.File, content []byte) Step {
	step := Step{Name: like.Name(), To: like, Merged: true, content: content}
	step.To.Ref.Hash, step.To.Size = event.Sum(content), int64(len(content))
	return step
}

// combine plans to write what some function makes of several versions' content.
func (p *planner) combine(like history.File, build func(contents [][]byte) ([]byte, error), versions ...history.File) {
	contents := make([][]byte, len(versions))
	for i, version := range versions {
		var err error
		if contents[i], err = p.read(version); err != nil {
			p.refuse(like.Name(), err)
			return
		}
	}
	content, err := build(contents)
	if err != nil {
		p.refuse(like.Name(), err)
		return
	}
	p.add(mergedStep(like, content))
}

// pin plans to put a pin back as it was approved: the whole file, or its blocks
// amid the text that is there now.
func (p *planner) pin(name string, approved history.Approved) {
	now, exists := p.Current().File(name)
	if approved.Whole || !exists || now.IsLink() {
		if last, ok := p.Ever().File(name); ok && !approved.Whole && slices.Equal(last.Blocks, approved.Blocks) {
			approved.File, approved.Deleted = last, false // it has the same blocks, and newer text round them
		}
		p.version(name, approved.File)
		return
	}
	p.combine(now, func(c [][]byte) ([]byte, error) { return putBlocksBack(c[0], c[1]) }, approved.File, now)
}

// previous plans to give a deleted file its last version, and any other the one before.
func (p *planner) previous(latest history.File) {
	if earlier, ok := p.Previous(latest); ok {
		p.version(latest.Name(), earlier)
	} else {
		p.refuse(latest.Name(), errors.New("it has no earlier version, and a restore deletes nothing"))
	}
}

// vanished plans to bring back a folder that is gone, as it was just before.
// That leaves out the files that had been deleted from it earlier.
func (p *planner) vanished(dir string) {
	const longestPause = 2 * time.Second // within one removal
	deleted := slices.Collect(p.Ever().Below(dir))
	slices.SortFunc(deleted, func(a, b history.File) int { return int(b.Seq - a.Seq) })
	var lastWritten int64
	for _, file := range deleted {
		if earlier, ok := p.Version(file.Name(), file.Seq-1); ok {
			lastWritten = max(lastWritten, earlier.Seq)
		}
	}
	for i, file := range deleted {
		if i > 0 && (file.Seq < lastWritten || deleted[i-1].At.Sub(file.At) > longestPause) {
			return
		}
		p.previous(file)
	}
}

// undoFile plans to take back what an earlier restore did to a file.
func (p *planner) undoFile(made history.File) {
	name := made.Name()
	before, existed := p.At(made.Seq - 1).File(name)
	now, exists := p.Current().File(name)
	switch untouched := exists != made.Deleted && (!exists || now.SameContent(made)); {
	case !existed && (untouched || !exists):
		made.Deleted = true
		p.version(name, made)
	case !existed:
		p.refuse(name, errors.New("it has been edited since the restore made it"))
	case untouched || !exists:
		p.version(name, before)
	case now.SameContent(before):
		p.leave(name)
	case isDatabase(p.View, Step{To: before, Now: &now}):
		p.refuse(name, fmt.Errorf("the database has been written since; restore it with --at %d all the same", made.Seq-1))
	default:
		p.combine(now, func(c [][]byte) ([]byte, error) { return merge(c[0], c[1], c[2]) }, before, made, now)
	}
}
