package loss

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"sidecar/chain/history"
	"sidecar/watch/alarm"
)

func shrinks(versions []history.File) bool {
	for i := range len(versions) - 1 {
		if history.Shrinks(versions[i], versions[i+1]) {
			return true
		}
	}
	return false
}

// last returns a name's version at the end of the burst.
func (q *inquiry) last(name string) history.File {
	if q.continued {
		return q.latest(name)
	}
	file, _ := q.Version(name, q.burst.LastSeq)
	return file
}

// since returns a version, and those that followed until the end of the burst.
func (q *inquiry) since(first history.File) []history.File {
	last := q.last(first.Name())
	versions := slices.DeleteFunc(q.VersionsSince(first.Name(), first.Seq), func(f history.File) bool { return f.Seq >= last.Seq })
	return append(versions, last)
}

// day returns [alarm.Case.Day], less what is in an incident. A burst that shrank nothing cannot have made the day a loss.
func (q *inquiry) day() (all [][]history.File) {
	if !slices.ContainsFunc(slices.Collect(maps.Values(q.histories)), shrinks) {
		return nil
	}
	peaks := q.Peaks(q.memory, q.until)
	for _, change := range q.Pending {
		was, existed := q.Current().File(change.Name())
		peaks[change.Name()] = cmp.Or(peaks[change.Name()], was.Seq)
		if !existed || !counts(change) {
			delete(peaks, change.Name())
		}
	}
	for _, open := range q.losses() {
		for _, lost := range open.Loss.Files {
			delete(peaks, string(lost.Name))
		}
	}
	for name, seq := range peaks {
		peak, _ := q.Version(name, seq)
		last := q.last(name)
		if q.inMemory(peak) && peak.Seq < last.Seq && history.Shrinks(peak, last) && !q.needsNoWeighing(last) {
			all = append(all, []history.File{peak, last})
		}
	}
	return all
}

func (q *inquiry) elsewhere(since time.Time) iter.Seq[history.File] {
	return q.present(q.root, func(f history.File) bool { return !f.At.Before(since) && !q.inMemory(f) })
}

// joined weighs the burst as a further part of an open incident of the last day, if it is one: one cause is one incident.
func (q *inquiry) joined(alone alarm.Verdict) (history.Loss, bool) {
	for _, incident := range slices.Backward(q.losses()) {
		if incident.Loss.MemoryName() != q.memory || q.until.Sub(incident.Loss.Until) >= history.Day {
			continue
		}
		further := *q
		further.earlier, further.histories = incident, q.continuing(incident, alone)
		if len(further.histories) == 0 || q.isMended(incident) {
			continue
		}
		loss := further.loss(further.verdict())
		if slices.ContainsFunc(loss.Files, func(lost history.LostFile) bool { return lost.After > incident.Loss.Through }) {
			return loss, true
		}
	}
	return history.Loss{}, false
}

// continuing returns the histories that may belong to an incident. A loss in any other file is news, and has its own alarm.
func (q *inquiry) continuing(incident history.Incident, alone alarm.Verdict) map[string][]history.File {
	listed, lost := history.NamesOfLost(incident.Loss.Files), history.NamesOfLost(alone.Lost)
	for name := range lost {
		if !listed[name] {
			return nil
		}
	}
	isWidespread := incident.Loss.Spread && len(listed) > 1
	histories := maps.Clone(q.histories)
	maps.DeleteFunc(histories, func(name string, versions []history.File) bool {
		goesOn := (listed[name] || isWidespread) && shrinks(versions)
		return !lost[name] && !goesOn
	})
	return histories
}

// isShallow is [alarm.Case.Shallow]. It goes by the sizes of the incident's files.
func (q *inquiry) isShallow() bool {
	if !q.earlier.Loss.Spread {
		return false
	}
	shallow := 0
	for _, lost := range q.earlier.Loss.Files {
		before, _ := q.Version(string(lost.Name), lost.Before)
		after, _ := q.Version(string(lost.Name), lost.After)
		if !after.Deleted && 3*after.Size >= 2*before.Size {
			shallow++
		}
	}
	return 2*shallow >= len(q.earlier.Loss.Files)
}

// reachingBack returns the burst's histories, with those of the incident's files begun where its loss did.
func (q *inquiry) reachingBack() map[string][]history.File {
	histories := maps.Clone(q.histories)
	for _, lost := range q.earlier.Loss.Files {
		name, first := string(lost.Name), lost.Sources()[0]
		if histories[name] == nil || histories[name][0].Seq <= first {
			continue
		}
		if change, pending := q.Change(name); pending && !counts(change) {
			continue
		}
		// Without such a peak it has since regrown, or had a version that is in no burst.
		if peak, ok := q.Peak(name, q.until); ok && peak <= first {
			source, _ := q.Version(name, first)
			histories[name] = q.since(source)
		}
	}
	return histories
}

// withEarlier adds to what a file has lost in a burst what its incident had before that began.
func (q *inquiry) withEarlier(lost, earlier history.LostFile, judgedFrom int64) history.LostFile {
	began := q.histories[string(lost.Name)][0].Seq
	sources := slices.DeleteFunc(earlier.Sources(), func(seq int64) bool { return seq >= began })
	if len(sources) == 0 {
		return lost
	}
	sources = append(sources, lost.Sources()...)
	slices.Sort(sources)
	switch {
	case judgedFrom <= earlier.Before:
	case earlier.After <= began:
		lost.Before, lost.Lines = earlier.Before, lost.Lines+earlier.Lines
	default: // it has been added before
		lost.Before, lost.Lines = earlier.Before, max(lost.Lines, earlier.Lines)
	}
	lost.SetSources(lost.Before, slices.Compact(sources))
	lost.Harm = cmp.Or(lost.Harm, earlier.Harm)
	return lost
}

// losses returns the open incidents that a burst may add to. That of an adopted record is of no change made here.
func (q *inquiry) losses() []history.Incident {
	return slices.DeleteFunc(q.OpenIncidents(), func(incident history.Incident) bool { return incident.Loss.Adopted })
}
