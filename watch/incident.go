package watch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"sidecar/chain"
	"sidecar/chain/history"
)

// burstsNow returns, by root, the burst that a change made now belongs to.
func (r *Recorder) burstsNow(s *history.Snapshot) map[string]int64 {
	bursts := map[string]int64{}
	for _, root := range r.layout.Load().everything() {
		bursts[root] = s.End().Seq
		if burst, ok := s.Burst(root); ok && r.options.Loss.Open(burst, time.Now()) {
			bursts[root] = burst.ID
		}
	}
	return bursts
}

// judgeBursts records what each burst has lost, once it has closed or, if asked, as it stands.
func (r *Recorder) judgeBursts(openToo bool) error {
	const long = 1000 // receipts; a shorter burst is weighed again faster than the index is written
	j := r.judge()
	var longBursts []string
	records, err := history.Ask(j.past, func(s *history.Snapshot) (records []history.Record) {
		j.s = s
		nextID := s.NextIncident()
		for _, root := range j.layout.roots {
			burst, ok := s.Burst(root.name(""))
			if !ok || !j.needsJudging(root.name(""), burst) || !openToo && j.Loss.Open(burst, time.Now()) {
				continue
			}
			if j.judged[root.name("")] = burst.LastSeq; burst.LastSeq-burst.ID > long {
				longBursts = append(longBursts, root.name(""))
			}
			loss := j.weigh(root, burst, nil)
			switch earlier, _ := s.Incident(loss.Incident); {
			case slices.Equal(loss.Files, earlier.Loss.Files):
			case loss.Count == 0:
				records = append(records, closing(earlier, history.Withdrawn, watcher))
			case loss.Incident != 0:
				loss.Update = true
				records = append(records, split(loss)...)
			default:
				loss.Incident, nextID = nextID, nextID+1
				records = append(records, split(loss)...)
			}
		}
		return records
	})
	if err == nil {
		err = r.commit(records...)
	}
	for i := 0; i < len(longBursts) && err == nil; i++ {
		err = r.store.NoteJudged(longBursts[i], j.judged[longBursts[i]])
	}
	if err == nil {
		r.candidatesMu.Lock()
		defer r.candidatesMu.Unlock()
		r.judged = j.judged
	}
	return err
}

// watcher is the actor of what the recorder decides by itself.
var watcher = history.Actor{Kind: "rule", ID: "watch"}

// split spreads a loss over as many receipts as its names need.
func split(loss history.Loss) (records []history.Record) {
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

func closing(incident history.Incident, outcome history.Outcome, actor history.Actor) history.IncidentClosed {
	return history.IncidentClosed{Actor: actor, Incident: incident.Loss.Incident, Root: incident.Loss.Root, From: "open", To: outcome}
}

// closeMended closes the incidents whose files are all back.
func (r *Recorder) closeMended() error {
	j := r.judge()
	records, err := history.Ask(j.past, func(s *history.Snapshot) (records []history.Record) {
		j.s = s
		for _, incident := range s.OpenIncidents() {
			// Closing ends the burst, whose latest changes may have lost something else.
			burst, _ := s.Burst(string(incident.Loss.Root))
			root, _ := j.layout.find(string(incident.Loss.Root))
			if root != nil && j.mended(incident) && (burst.Incident != incident.Loss.Incident || !j.losesMore(root, burst, incident)) {
				records = append(records, closing(incident, history.Restored, watcher))
			}
		}
		return records
	})
	return cmp.Or(err, r.commit(records...))
}

// losesMore reports whether a burst would be a loss even without the files of its incident, which are back.
func (j judge) losesMore(root *root, burst history.Burst, incident history.Incident) bool {
	unjudged := j.needsJudging(string(incident.Loss.Root), burst)
	burst.Incident = 0
	return unjudged && j.weigh(root, burst, nil).Count > 0
}

// Acknowledge closes an incident as intended.
func (r *Recorder) Acknowledge(ctx context.Context, id int, actor history.Actor) (loss history.Loss, err error) {
	err = r.exclusively(ctx, func() error {
		var incident history.Incident
		err := r.store.View(func(s *history.Snapshot) (err error) {
			if incident, err = s.FindIncident(id); err == nil && incident.Outcome != "" {
				err = fmt.Errorf("incident %d is closed already: it was %s", id, incident.Outcome)
			}
			return err
		})
		if loss = incident.Loss; err != nil {
			return err
		}
		r.retainAbove = 0
		return r.commit(closing(incident, history.Acknowledged, actor))
	})
	return loss, err
}
