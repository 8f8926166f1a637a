package watch

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"sidecar/chain"
	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/watch/alarm"
	"sidecar/watch/restore"
)

// judge sets the history of a root, and any changes that are not recorded yet, before package alarm.
type judge struct {
	Settings
	past   *history.Reader
	layout *layout
	judged map[string]int64 // by root: a burst that ends with this receipt has been judged

	s       *history.Snapshot
	pending []history.Change
	content map[event.Digest][]byte // of the pending versions
}

func (r *Recorder) judge() judge {
	r.candidatesMu.Lock()
	defer r.candidatesMu.Unlock()
	return judge{Settings: r.options.Settings, past: &r.store.Reader, layout: r.layout.Load(), judged: maps.Clone(r.judged)}
}

func (j judge) withSnapshot(s *history.Snapshot) judge {
	j.s = s
	return j
}

func (j judge) read(file history.File) ([]byte, bool) {
	if content, ok := j.content[file.Ref.Hash]; ok {
		return content, true
	}
	return restore.Readable(j.past)(file)
}

func (j judge) volatile(name string) bool {
	root, rel := j.layout.find(name)
	if j.Volatile == nil {
		return root.files.Homes.IsVolatile(root.RealPath(rel))
	}
	return j.Volatile.Covers(rel) || j.Volatile.Covers(name)
}

// weigh returns what a burst has lost, with some changes that would continue it.
// The burst may be empty. If it is an incident already, the result has that id.
func (j judge) weigh(root *root, burst history.Burst, pending []history.Change) history.Loss {
	name := root.name("")
	loss := history.Loss{
		Root: root.Name, Since: burst.Since.UTC(), Until: burst.Last.UTC(), From: burst.ID, Through: burst.LastSeq, Writers: burst.Writers,
	}
	histories, departed := map[string][]history.File{}, map[string][]history.File{}
	if burst.ID != 0 {
		for touched, since := range j.s.Touched(name) {
			histories[touched] = j.s.VersionsSince(touched, since)
		}
	}
	if len(pending) > 0 {
		loss.Until = time.Now().UTC()
	}
	for _, gone := range j.s.Departed(name, loss.Until) {
		last, _ := j.s.Ever().File(gone)
		departed[gone] = j.s.VersionsSince(gone, last.Seq-1)
	}
	var earlier history.Incident
	for _, open := range j.s.OpenIncidents() {
		for _, lost := range open.Loss.Files {
			delete(departed, string(lost.Name))
		}
		if open.Loss.Incident == burst.Incident {
			earlier, loss.Incident = open, burst.Incident
		}
	}

	c := alarm.Case{Raised: loss.Incident != 0, Count: j.s.Count(name), Volatile: j.volatile, Read: j.read}
	overlaid := j.overlay(&c, pending, histories, departed)
	if len(histories) == 0 {
		return loss
	}
	c.Burst, c.Departed = slices.Collect(maps.Values(histories)), slices.Collect(maps.Values(departed))
	recorded := func(wanted func(history.File) bool) iter.Seq[history.File] {
		return func(yield func(history.File) bool) {
			for file := range j.s.Current().Below(name) {
				if !overlaid[file.Name()] && wanted(file) && !yield(file) {
					return
				}
			}
		}
	}
	c.Present = append(c.Present, recorded(func(f history.File) bool { return burst.ID != 0 && f.Seq >= burst.ID }))
	c.Older = recorded(func(f history.File) bool { return burst.ID == 0 || f.Seq < burst.ID })
	found := j.Loss.Judge(c)
	loss.Files = found

	// A slow loss reaches back before its burst, and a restore starts a file's part in it anew.
	for _, lost := range earlier.Loss.Files {
		versions := histories[string(lost.Name)]
		_, foundAgain := slices.BinarySearchFunc(found, lost.Name, func(f history.LostFile, name event.Text) int { return cmp.Compare(f.Name, name) })
		judgedAgain := foundAgain || versions != nil && versions[0].Seq <= lost.Before
		if !judgedAgain && !earlier.Settled[lost.Name] {
			loss.Files = append(loss.Files, lost)
		}
	}
	slices.SortFunc(loss.Files, func(a, b history.LostFile) int { return cmp.Compare(a.Name, b.Name) })
	for _, lost := range loss.Files {
		if after, _ := j.s.Version(string(lost.Name), lost.After); after.Seq == lost.After && after.At.Before(loss.Since) {
			loss.Since = after.At.UTC()
		}
	}
	if loss.Count = len(loss.Files); loss.Count > 0 && len(loss.Writers) > 0 {
		if culprits := j.culprits(loss); len(culprits) > 0 {
			loss.Writers = culprits
		}
	}
	return loss
}

// culprits returns who made those changes of a burst that lost something. The burst's own list is a guess from sizes.
func (j judge) culprits(loss history.Loss) (writers []history.Writer) {
	const most = 4
	losing := map[int64]bool{}
	for _, lost := range loss.Files {
		losing[lost.After] = true
	}
	from, err := chain.Seek(j.past.Dir(), loss.From)
	if err != nil {
		return nil
	}
	for line, err := range chain.Lines(j.past.Dir(), from, loss.Through+1) {
		if err != nil || len(writers) == most {
			break
		}
		if !losing[line.Seq] {
			continue
		}
		r, _ := history.Decode(line)
		if c, _ := r.Record.(history.Change); c.Writer != nil && !slices.ContainsFunc(writers, func(w history.Writer) bool { return w.Program == c.Writer.Program }) {
			writers = append(writers, *c.Writer)
		}
	}
	return writers
}

// overlay adds pending changes to a case, and returns their names.
func (j judge) overlay(c *alarm.Case, pending []history.Change, histories, departed map[string][]history.File) nameSet {
	names := nameSet{}
	var written []history.File
	for _, change := range pending {
		name := change.Name()
		was, existed := j.s.Current().File(name)
		names[name], change.Seq = true, j.s.End().Seq
		if existed && histories[name] == nil {
			histories[name] = []history.File{was}
		}
		if histories[name] != nil {
			histories[name] = append(histories[name], change.File)
		}
		if delete(departed, name); change.Deleted {
			departed[name] = []history.File{was, change.File}
			c.Count--
		} else if written = append(written, change.File); !existed {
			c.Count++
		}
	}
	c.Present = append(c.Present, slices.Values(written))
	return names
}

// needsJudging reports whether a burst has changed since it was last judged.
func (j judge) needsJudging(root string, burst history.Burst) bool {
	incident, raised := j.s.Incident(burst.Incident)
	return j.judged[root] != burst.LastSeq && burst.Judged != burst.LastSeq && (!raised || incident.Loss.Through != burst.LastSeq)
}

// mended reports whether each file of an incident is back, or has been dealt with by the owner.
func (j judge) mended(incident history.Incident) bool {
	return !slices.ContainsFunc(incident.Loss.Files, func(lost history.LostFile) bool {
		name := string(lost.Name)
		before, _ := j.s.Version(name, lost.Before)
		after, _ := j.s.Version(name, lost.After)
		now, _ := j.s.Ever().File(name)
		if change, ok := findChange(j.pending, name); ok {
			now = change.File
		}
		if record, ok := j.s.Pin(j.s.RealPath(name)); ok && !record.Lapsed && !now.Deleted && record.Latest().Whole && record.Latest().SameContent(now) {
			return false // a pin is as it should be
		}
		other, hasOther := j.s.Version(name, lost.Other)
		mended := alarm.Mended(before, after, now, j.read) && (lost.Other == 0 || !hasOther || alarm.Mended(other, after, now, j.read))
		return !mended && !incident.Settled[lost.Name]
	})
}

// openLosses returns the incidents that would be open after a sync.
func (j judge) openLosses() (losses []history.Loss) {
	open := map[int]history.Loss{}
	for _, incident := range j.s.OpenIncidents() {
		if root, _ := j.layout.find(string(incident.Loss.Root)); root != nil && !j.mended(incident) {
			open[incident.Loss.Incident] = incident.Loss
		}
	}
	note := func(loss history.Loss) {
		switch _, stands := open[loss.Incident]; {
		case loss.Count == 0:
			delete(open, loss.Incident)
		case loss.Incident == 0:
			losses = append(losses, loss)
		case stands:
			open[loss.Incident] = loss
		}
	}
	for _, root := range j.layout.roots {
		pending := slices.DeleteFunc(slices.Clone(j.pending), func(c history.Change) bool {
			return c.Initial || c.Excluded || !history.Within(c.Name(), root.name(""))
		})
		burst, exists := j.s.Burst(root.name(""))
		continued := exists && len(pending) > 0 && j.Loss.Open(burst, time.Now())
		if exists && !continued && j.needsJudging(root.name(""), burst) {
			note(j.weigh(root, burst, nil))
		}
		if !continued {
			burst = history.Burst{Since: j.s.LastReceiptAt()}
		}
		if len(pending) > 0 {
			note(j.weigh(root, burst, pending))
		}
	}
	for _, id := range slices.Backward(slices.Sorted(maps.Keys(open))) {
		losses = slices.Insert(losses, 0, open[id])
	}
	return losses
}
