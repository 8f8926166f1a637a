// Package loss follows bursts and incidents through a history: which burst a
// change belongs to, what each has lost, and when an incident is over.
//
// It only reads a view, so it runs beside the recorder. Package alarm does the weighing.
package loss

import (
	"maps"
	"slices"
	"time"

	"sidecar/chain"
	"sidecar/chain/event"
	"sidecar/chain/history"
	"sidecar/watch/view"
)

// judge looks at one view.
type judge struct {
	view.View
	now    time.Time // zero unless changes have their [Grace]
	doomed []string  // as in [Plan.Folders]
}

func (j judge) isDoomed(realPath string) bool {
	return slices.ContainsFunc(j.doomed, func(folder string) bool { return history.Within(realPath, folder) })
}

// Verdict is what to commit, and what need not be looked at again.
type Verdict struct {
	Records []history.Record
	history.Judgement
	More bool // some burst waits until this verdict is committed
}

// Closing returns the receipt that ends an incident.
func Closing(incident history.Incident, outcome history.Outcome, actor history.Actor) history.IncidentClosed {
	return history.IncidentClosed{Actor: actor, Incident: incident.Loss.Incident, Root: incident.Loss.Root, From: "open", To: outcome}
}

func (j judge) newVerdict() Verdict {
	return Verdict{Judgement: history.Judgement{Through: j.End().Seq - 1}}
}

// openIncidents leaves out those of forgotten roots.
func (j judge) openIncidents() []history.Incident {
	return slices.DeleteFunc(j.OpenIncidents(), func(i history.Incident) bool { return !slices.Contains(j.Layout.RootNames(), string(i.Loss.Root)) })
}

// CloseMended closes the incidents whose files are all back.
func CloseMended(v view.View) Verdict {
	j := judge{View: v}
	verdict := j.newVerdict()
	for _, incident := range j.openIncidents() {
		switch suspects, plain := j.suspects(incident); {
		case plain:
		case j.allMended(suspects):
			verdict.Records = append(verdict.Records, Closing(incident, history.Restored, history.Watcher))
		default:
			verdict.Unmended = append(verdict.Unmended, incident.Loss.Incident)
		}
	}
	return verdict
}

// Grace is how long text that was cut may take to turn up elsewhere, before that is an alarm.
const Grace = 10 * time.Second

// WeighBursts says what each memory's oldest unjudged burst has lost as it stands.
func WeighBursts(v view.View) Verdict {
	return judge{View: v}.weighBursts(func(history.Burst) bool { return true })
}

// WeighDueBursts is [WeighBursts] for a daemon. In a burst that is still open, each change has its [Grace].
func WeighDueBursts(v view.View, now time.Time) Verdict {
	j := judge{View: v, now: now}
	return j.weighBursts(func(b history.Burst) bool { return !j.hasGrace(b, b.Waiting) })
}

func (j judge) hasGrace(b history.Burst, changed time.Time) bool {
	return !j.now.IsZero() && j.Settings.Loss.Open(b, j.now) && j.now.Sub(changed).Abs() < Grace
}

// isFresh reports whether all the damage that a loss adds to its incident still has its grace.
func (j judge) isFresh(b history.Burst, loss, earlier history.Loss) bool {
	listed := history.NamesOfLost(earlier.Files)
	fresh := false
	for _, lost := range loss.Files {
		if listed[string(lost.Name)] {
			continue
		}
		versions := j.VersionsSince(string(lost.Name), lost.Before)
		if len(versions) < 2 || !j.hasGrace(b, versions[1].At) {
			return false
		}
		fresh = true
	}
	return fresh
}

// WeighBurstOf brings one incident up to date with its bursts.
func WeighBurstOf(v view.View, incident int) Verdict {
	j := judge{View: v}
	return j.weighBursts(func(b history.Burst) bool {
		if b.Incident != 0 {
			return b.Incident == incident
		}
		loss, _ := j.weigh(b, false)
		return loss.Incident == incident
	})
}

func (j judge) weighBursts(wanted func(history.Burst) bool) Verdict {
	verdict, nextID := j.newVerdict(), j.NextIncident()
	weighed := map[string]bool{}
	for _, root := range j.Layout.RootNames() {
		for _, burst := range j.Bursts(root) {
			if !burst.Unjudged || !wanted(burst) {
				continue
			}
			if weighed[string(burst.Memory)] {
				verdict.More = true
				continue
			}
			weighed[string(burst.Memory)] = true
			loss, tidied := j.weigh(burst, false)
			if burst.Incident != 0 && loss.Incident != burst.Incident { // it has just been mended, and must be closed first
				verdict.More = true
				continue
			}
			earlier, _ := j.Incident(loss.Incident)
			if j.isFresh(burst, loss, earlier.Loss) {
				continue
			}
			verdict.Bursts = append(verdict.Bursts, burst)
			switch {
			case loss.Incident == 0 && len(tidied) > 0 && !burst.Glanced:
				loss.Files = tidied
				verdict.Records = append(verdict.Records, history.NewGlance(loss))
			case slices.EqualFunc(loss.Files, earlier.Loss.Files, history.LostFile.Equal):
			case loss.Count == 0:
				verdict.Records = append(verdict.Records, Closing(earlier, history.Withdrawn, history.Watcher))
			case loss.Incident != 0:
				loss.Update, loss.Worse = true, j.isWorse(loss, earlier.Loss)
				verdict.Records = append(verdict.Records, Split(loss)...)
			default:
				loss.Incident = nextID
				nextID++
				verdict.Records = append(verdict.Records, Split(loss)...)
			}
		}
	}
	return verdict
}

// isWorse reports whether an incident has taken in further files, with more lines than a loss needs and than half of those it had.
func (j judge) isWorse(loss, earlier history.Loss) bool {
	listed, lines := history.NamesOfLost(earlier.Files), 0
	for _, lost := range loss.Files {
		if !listed[string(lost.Name)] {
			lines += lost.Lines
		}
	}
	return !earlier.Spread && lines >= j.Settings.Loss.Lines && 2*lines >= earlier.Lines()
}

// Split spreads a loss over as many receipts as its names need.
func Split(loss history.Loss) (records []history.Record) {
	const room, perFile = chain.MaxBatch / 8, 100 // escaping can make a name six times longer
	for rest := loss.Files; len(rest) > 0; {
		n := 0
		for size := 0; n < len(rest) && size < room; n++ {
			size += len(rest[n].Name) + perFile
		}
		loss.Files, rest = rest[:n], rest[n:]
		records = append(records, loss)
		loss.Continues, loss.Update = true, true
	}
	return records
}

// Open returns the incidents that would be open after a sync. One that is not recorded yet has the id 0.
func Open(v view.View) []history.Loss {
	j, open := judge{View: v}, map[int]history.Loss{}
	for _, incident := range j.openIncidents() {
		if !j.isMended(incident) {
			open[incident.Loss.Incident] = j.stillAwaited(incident)
		}
	}
	var fresh []history.Loss
	for _, c := range j.unjudged() {
		loss, _ := j.weigh(c.burst, c.continued)
		switch _, stands := open[loss.Incident]; {
		case stands && loss.Count == 0:
			delete(open, loss.Incident)
		case stands:
			open[loss.Incident] = loss
		case loss.Count > 0:
			fresh = append(fresh, loss)
		}
	}
	var losses []history.Loss
	for _, id := range slices.Sorted(maps.Keys(open)) {
		losses = append(losses, open[id])
	}
	return append(losses, fresh...)
}

// candidate is a burst to weigh, and whether the pending changes to its memory continue it.
type candidate struct {
	burst     history.Burst
	continued bool
}

func (j judge) unjudged() (candidates []candidate) {
	changing := map[string]bool{}
	for _, change := range j.Pending {
		if counts(change) {
			changing[j.Layout.MemoryOf(change.Name())] = true
		}
	}
	for _, root := range j.Layout.RootNames() {
		for _, burst := range j.Bursts(root) {
			continued := changing[string(burst.Memory)] && j.Settings.Loss.Open(burst, time.Now())
			if continued {
				delete(changing, string(burst.Memory))
			}
			if continued || burst.Unjudged {
				candidates = append(candidates, candidate{burst, continued})
			}
		}
	}
	for _, memory := range slices.Sorted(maps.Keys(changing)) {
		candidates = append(candidates, candidate{history.Burst{Memory: event.Text(memory), Since: j.LastReceiptAt()}, true})
	}
	return candidates
}

// counts reports whether a change is part of a burst.
func counts(c history.Change) bool { return !c.Initial && !c.Excluded }
