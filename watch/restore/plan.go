// Package restore works out what to write in order to put versions back. It
// reads only the history; the recorder does the writing.
//
// A restore never deletes a file, unless it is undoing the restore that made it.
package restore

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/watch/alarm"
)

// Step is what to do about one name.
type Step struct {
	Name    string
	Now     *history.File // what it replaces, as last recorded; nil if there is nothing
	To      history.File  // the version to write; if Deleted, the file is to be removed
	Merged  bool          // To is not a recorded version: it keeps newer text as well
	Drops   int           // for a loss: lines that came with the damage, and go with it
	Refusal string        // why nothing can be done

	content []byte // if Merged
}

// Content returns the bytes to write.
func (s Step) Content(past *history.Reader) ([]byte, error) {
	if s.Merged || s.To.IsLink() || s.To.Deleted {
		return s.content, nil
	}
	return past.Content(s.To.Ref.Hash)
}

// Same reports whether two steps replace the same thing with the same thing.
func (s Step) Same(other Step) bool {
	return s.Name == other.Name && s.To.SameContent(other.To) && s.To.Deleted == other.To.Deleted &&
		(s.Now == nil) == (other.Now == nil) && (s.Now == nil || s.Now.SameContent(*other.Now))
}

// Planner gathers steps. If two calls concern one name, the first stands.
type Planner struct {
	past     *history.Reader
	snapshot *history.Snapshot
	steps    map[string]Step
	settled  map[string]bool // names that need nothing

	anyIncident bool
}

// NewPlanner plans from a snapshot that is level with the disk.
func NewPlanner(past *history.Reader, snapshot *history.Snapshot) *Planner {
	return &Planner{past, snapshot, map[string]Step{}, map[string]bool{}, len(snapshot.OpenIncidents()) > 0}
}

// Steps returns the plan, by name.
func (p *Planner) Steps() (steps []Step) {
	for _, name := range slices.Sorted(maps.Keys(p.steps)) {
		steps = append(steps, p.steps[name])
	}
	return steps
}

// Left returns the names that need nothing, by the record.
func (p *Planner) Left() []string { return slices.Collect(maps.Keys(p.settled)) }

// covers reports whether a name has been planned for, even if it needs nothing.
func (p *Planner) covers(name string) bool {
	_, planned := p.steps[name]
	return planned || p.settled[name]
}

// Leave notes that a name needs nothing.
func (p *Planner) Leave(name string) { p.settled[name] = true }

// Refuse notes that a name cannot be restored.
func (p *Planner) Refuse(name string, why error) {
	if !p.covers(name) {
		p.steps[name] = Step{Name: name, Refusal: why.Error()}
	}
}

// Version plans to make a name hold a recorded version.
func (p *Planner) Version(name string, to history.File) { p.add(Step{Name: name, To: to}) }

func (p *Planner) add(step Step) {
	if p.covers(step.Name) {
		return
	}
	now, exists := p.snapshot.Current().File(step.Name)
	if exists {
		step.Now = &now
	}
	switch to := step.To; {
	case !exists && to.Deleted, exists && !to.Deleted && now.SameContent(to) && (to.IsLink() || now.Mode == to.Mode):
		p.Leave(step.Name)
	case exists && !now.IsLink() && !now.Ref.Stored:
		p.Refuse(step.Name, fmt.Errorf("what is there now is not stored (%s), and would be lost", now.Withheld))
	case !step.Merged && !to.Deleted && !to.IsLink() && !p.snapshot.Available(to):
		p.Refuse(step.Name, p.whyUnavailable(to))
	case p.snapshot.Current().IsDir(step.Name):
		p.Refuse(step.Name, errors.New("a folder has taken its name"))
	default:
		step.To.Ref.ID = event.Text(step.Name)
		p.steps[step.Name] = step
	}
}

func (p *Planner) whyUnavailable(file history.File) error {
	if cause := p.snapshot.Shredded(file.Ref.Hash); cause != "" && p.anyIncident {
		return fmt.Errorf("that version was shredded, by %s; ack closes an incident that needs it", cause)
	} else if cause != "" {
		return fmt.Errorf("that version was shredded, by %s", cause)
	}
	return fmt.Errorf("that version was not stored (%s)", file.Withheld)
}

// combine plans to write what some function makes of several versions' content.
func (p *Planner) combine(like history.File, build func(contents [][]byte) ([]byte, error), versions ...history.File) {
	contents := make([][]byte, len(versions))
	var err error
	for i, version := range versions {
		switch {
		case version.Deleted || err != nil:
		case version.IsLink():
			err = errors.New("it has been changed since, and a link cannot be merged")
		case !p.snapshot.Available(version):
			err = p.whyUnavailable(version)
		default:
			contents[i], err = p.past.Content(version.Ref.Hash)
		}
	}
	step := Step{Name: like.Name(), To: like, Merged: true}
	if err == nil {
		step.content, err = build(contents)
	}
	if err != nil {
		p.Refuse(step.Name, err)
		return
	}
	step.To.Ref.Hash, step.To.Size = event.Sum(step.content), int64(len(step.content))
	p.add(step)
}

// Pin plans to put a pin back as it was approved: the whole file, or its blocks
// amid the text that is there now.
func (p *Planner) Pin(name string, approved history.Approved) {
	now, exists := p.snapshot.Current().File(name)
	if approved.Whole || !exists || now.IsLink() {
		if last, ok := p.snapshot.Ever().File(name); ok && !approved.Whole && slices.Equal(last.Blocks, approved.Blocks) {
			approved.File, approved.Deleted = last, false // it has the same blocks, and newer text round them
		}
		p.Version(name, approved.File)
		return
	}
	p.combine(now, func(c [][]byte) ([]byte, error) { return putBlocksBack(c[0], c[1]) }, approved.File, now)
}

// Lost plans to give a file back what it lost, keeping whatever it has gained since.
func (p *Planner) Lost(lost history.LostFile) {
	name, read := string(lost.Name), Readable(p.past)
	before, _ := p.snapshot.Version(name, lost.Before)
	after, _ := p.snapshot.Version(name, lost.After)
	other, _ := p.snapshot.Version(name, cmp.Or(lost.Other, lost.Before))
	now, exists := p.snapshot.Current().File(name)
	if !exists {
		now = after
	}
	mended, untouched := exists && alarm.Mended(before, after, now, read), !exists || !after.Deleted && now.SameContent(after)
	switch {
	case p.covers(name):
		return
	case mended && alarm.Mended(other, after, now, read):
		p.Leave(name)
	case untouched && (lost.Other == 0 || before.IsLink() || !p.snapshot.Available(other)):
		p.Version(name, before)
	default:
		like := now
		if !exists {
			like = before
		}
		p.combine(like, func(c [][]byte) (text []byte, err error) {
			switch text = c[0]; {
			case mended:
				text = c[2]
			case !untouched:
				text, err = merge(c[0], c[1], c[2])
			}
			if errors.Is(err, errConflict) {
				err = fmt.Errorf("%w, from show --at %d", err, lost.Before)
			}
			// The burst overwrote it twice, and both texts come back.
			if more := slices.Concat(alarm.Lacking(c[3], text)...); lost.Other != 0 && len(more) > 0 && lost.Other < lost.Before {
				text = slices.Concat(ended(more), text)
			} else if lost.Other != 0 && len(more) > 0 {
				text = slices.Concat(ended(text), more)
			}
			return text, err
		}, before, after, now, other)
	}
	if step, planned := p.steps[name]; planned && step.Now != nil && step.Refusal == "" {
		present, _ := read(now)
		restored, _ := step.Content(p.past)
		step.Drops = len(alarm.Lacking(present, restored))
		p.steps[name] = step
	}
}

// Readable reads stored versions for a judgement, which does without those that cannot be had.
func Readable(past *history.Reader) alarm.Reader {
	return func(file history.File) ([]byte, bool) {
		if !file.Ref.Stored {
			return nil, false
		}
		content, err := past.Content(file.Ref.Hash)
		return content, err == nil
	}
}

// Previous plans to give a deleted file its last version, and any other the one before.
func (p *Planner) Previous(latest history.File) {
	if earlier, ok := p.snapshot.Previous(latest); ok {
		p.Version(latest.Name(), earlier)
	} else {
		p.Refuse(latest.Name(), errors.New("it has no earlier version, and a restore deletes nothing"))
	}
}

// Vanished plans to bring back a folder that is gone, as it was just before.
// That leaves out the files that had been deleted from it earlier.
func (p *Planner) Vanished(dir string) {
	const longestPause = 2 * time.Second // within one removal
	deleted := slices.Collect(p.snapshot.Ever().Below(dir))
	slices.SortFunc(deleted, func(a, b history.File) int { return int(b.Seq - a.Seq) })
	var lastWritten int64
	for _, file := range deleted {
		if earlier, ok := p.snapshot.Version(file.Name(), file.Seq-1); ok {
			lastWritten = max(lastWritten, earlier.Seq)
		}
	}
	for i, file := range deleted {
		if i > 0 && (file.Seq < lastWritten || deleted[i-1].At.Sub(file.At) > longestPause) {
			return
		}
		p.Previous(file)
	}
}

// Undo plans to take back what an earlier restore did to a file.
func (p *Planner) Undo(made history.File) {
	name := made.Name()
	before, existed := p.snapshot.At(made.Seq - 1).File(name)
	now, exists := p.snapshot.Current().File(name)
	switch untouched := exists != made.Deleted && (!exists || now.SameContent(made)); {
	case !existed && (untouched || !exists):
		made.Deleted = true
		p.Version(name, made)
	case !existed:
		p.Refuse(name, errors.New("it has been edited since the restore made it"))
	case untouched || !exists:
		p.Version(name, before)
	case now.SameContent(before):
		p.Leave(name)
	default:
		p.combine(now, func(c [][]byte) ([]byte, error) { return merge(c[0], c[1], c[2]) }, before, made, now)
	}
}
