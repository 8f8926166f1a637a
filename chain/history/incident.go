package history

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"sidecar/chain/event"
)

// Loss is the alarm for lost memory. It opens an incident or, as an Update,
// says anew what an open one has lost. A long list runs over several receipts.
type Loss struct {
	Incident  int        `json:"incident"`
	Root      event.Text `json:"root"`
	Memory    event.Text `json:"memory,omitempty"` // as in [Change.Memory]
	Since     time.Time  `json:"since"`            // it happened between these two times
	Until     time.Time  `json:"until"`
	From      int64      `json:"from"` // its first and last changes lie between these two receipts
	Through   int64      `json:"through"`
	Burst     int64      `json:"burst,omitempty"` // the latest that has added to it, unless that is the one that began at From
	Writers   []Writer   `json:"writers,omitempty"`
	Spread    bool       `json:"spread,omitempty"`  // it is the sum of smaller cuts, in several files or bursts
	Adopted   bool       `json:"adopted,omitempty"` // its files are those of another machine, whose record was adopted
	Count     int        `json:"count"`             // of files, over all its receipts
	Files     []LostFile `json:"files"`
	Continues bool       `json:"continues,omitempty"` // Files follow those of the previous receipt
	Worse     bool       `json:"worse,omitempty"`     // it is an update that adds enough to be an alarm again
	Update    bool       `json:"-"`
}

// MemoryName returns the name of the root, or of the folder in it, that has the loss.
func (l Loss) MemoryName() string { return Join(string(l.Root), string(l.Memory)) }

// LostFile is what one name lost.
type LostFile struct {
	Name    event.Text `json:"name"`
	Before  int64      `json:"before"`            // the seq of the version that had the text
	After   int64      `json:"after"`             // the seq of the version, or the deletion, that lost it
	Other   int64      `json:"other,omitempty"`   // the seq of a second version, if the burst took other text from that
	Further []int64    `json:"further,omitempty"` // and of any more
	Lines   int        `json:"lines"`
	Rows    int        `json:"rows,omitempty"` // of a database, which counts as one line
	Deleted bool       `json:"deleted,omitempty"`
	Harm    Harm       `json:"harm,omitempty"`
}

// Harm is damage to a file that is a loss however few lines went.
type Harm string

// The kinds of harm.
const (
	Unparsable Harm = "syntax"
	Garbled    Harm = "encoding"
	Unsound    Harm = "integrity" // a database fails its check
)

// IsDatabase reports whether the file was judged as one.
func (l LostFile) IsDatabase() bool { return l.Rows > 0 || l.Harm == Unsound }

// NamesOfLost returns the names of some files.
func NamesOfLost(files []LostFile) Names {
	names := Names{}
	for _, lost := range files {
		names[string(lost.Name)] = true
	}
	return names
}

// Sources returns the seqs of all the versions that lost text, oldest first.
func (l LostFile) Sources() []int64 {
	sources := append([]int64{l.Before}, l.Further...)
	if l.Other != 0 {
		sources = append(sources, l.Other)
	}
	slices.Sort(sources)
	return sources
}

// Equal reports whether two say the same.
func (l LostFile) Equal(other LostFile) bool { return reflect.DeepEqual(l, other) }

// SetSources is the inverse of [LostFile.Sources]. Before is the one that lost the most.
func (l *LostFile) SetSources(before int64, all []int64) {
	l.Before, l.Other, l.Further = before, 0, nil
	for _, seq := range all {
		switch {
		case seq == before:
		case l.Other == 0:
			l.Other = seq
		default:
			l.Further = append(l.Further, seq)
		}
	}
}

// IncidentClosed ends an incident.
type IncidentClosed struct {
	Actor    Actor      `json:"actor"`
	Incident int        `json:"incident"`
	Root     event.Text `json:"root"`
	From     string     `json:"from"` // always "open"
	To       Outcome    `json:"to"`
}

// Outcome is how an incident ended.
type Outcome string

// The outcomes of an incident.
const (
	Acknowledged Outcome = "acknowledged"
	Restored     Outcome = "restored"  // each file is back, or was approved as it is
	Withdrawn    Outcome = "withdrawn" // later changes of its burst showed that too little was lost
)

func (l Loss) kind() kind {
	if l.Update {
		return kind{event.AutomationFired, "loss_updated"}
	}
	return kind{event.AutomationFired, "loss"}
}

func (IncidentClosed) kind() kind { return kind{event.PolicyChanged, "incident"} }

// Incident is a loss and what has become of it.
type Incident struct {
	Loss    Loss
	Outcome Outcome             // empty while it is open
	Settled map[event.Text]bool // files that were since approved as they are

	UnmendedAt int64 // a receipt as of which some file is known not to be back, or 0
}

// Incident returns the incident that has an id.
func (s *Snapshot) Incident(id int) (Incident, bool) {
	return getJSON[Incident](s.bucket(incidentsBucket), string(int64Bytes(int64(id))))
}

// FindIncident is [Snapshot.Incident] for an id that a user gave.
func (s *Snapshot) FindIncident(id int) (Incident, error) {
	incident, ok := s.Incident(id)
	if !ok {
		return incident, fmt.Errorf("there is no incident %d; status lists those that are open, and sync numbers one that has just begun", id)
	}
	return incident, nil
}

// OpenIncidents returns those that are open, oldest first, in forgotten roots too.
func (s *Snapshot) OpenIncidents() (open []Incident) {
	for id := range s.bucket(openBucket).seekPrefix("", "") {
		incident, _ := s.Incident(int(bytesInt64(id)))
		open = append(open, incident)
	}
	return open
}

// NextIncident returns the id for a new incident.
func (s *Snapshot) NextIncident() int { return s.progress().LastIncident + 1 }

// Judgement is what has been weighed, as of a receipt. No receipt holds it.
type Judgement struct {
	Through  int64
	Bursts   []Burst
	Unmended []int // incidents
}

// NoteJudged spares all later runs from weighing the same again.
func (s *Store) NoteJudged(j Judgement) error {
	if len(j.Bursts)+len(j.Unmended) == 0 {
		return nil
	}
	return s.note(func(f *fold) {
		for _, judged := range j.Bursts {
			if b := f.burst(string(judged.Memory), judged.ID); b != nil {
				b.JudgedAt, b.Waiting = judged.LastSeq, judged.Last
				b.Unjudged = b.Unjudged && b.LastSeq != judged.LastSeq
			}
		}
		for _, id := range j.Unmended {
			if incident := f.openIncidents()[id]; incident != nil {
				incident.UnmendedAt = j.Through
			}
		}
	})
}

func (f *fold) openIncidents() map[int]*Incident {
	if f.incidents == nil {
		f.incidents = map[int]*Incident{}
		for _, incident := range f.OpenIncidents() {
			f.incidents[incident.Loss.Incident] = &incident
		}
	}
	return f.incidents
}

func (f *fold) storeIncidents() {
	for _, id := range slices.Sorted(maps.Keys(f.incidents)) {
		key := int64Bytes(int64(id))
		putJSON(f.bucket(incidentsBucket), string(key), f.incidents[id])
		if f.incidents[id].Outcome == "" {
			f.bucket(openBucket).put(key, []byte{})
		} else {
			f.bucket(openBucket).delete(key)
		}
	}
}

func (f *fold) burstOf(loss Loss) *Burst {
	return f.burst(loss.MemoryName(), cmp.Or(loss.Burst, loss.From))
}

func (f *fold) applyLoss(loss Loss) {
	if earlier := f.openIncidents()[loss.Incident]; earlier != nil && loss.Continues {
		earlier.Loss.Files = append(earlier.Loss.Files, loss.Files...)
		return
	}
	loss.Files = slices.Clone(loss.Files)
	f.incidents[loss.Incident] = &Incident{Loss: loss, Settled: map[event.Text]bool{}}
	f.progress().LastIncident = max(f.progress().LastIncident, loss.Incident)
	if b := f.burstOf(loss); b != nil {
		b.Incident, b.Unjudged = loss.Incident, b.LastSeq > loss.Through
	}
}

func (f *fold) closeIncident(closed IncidentClosed) {
	incident := f.openIncidents()[closed.Incident]
	if incident == nil {
		return
	}
	incident.Outcome = closed.To
	f.progress().Retention.NextLook = 0 // what it needed may go now
	b := f.burstOf(incident.Loss)
	switch ownBurst := b != nil && b.Incident == closed.Incident; {
	case ownBurst && closed.To == Withdrawn:
		b.Incident = 0
		return
	case ownBurst:
		f.cutBurst(b, incident.Loss)
	}
	for _, lost := range incident.Loss.Files {
		f.forgetPeaks(string(lost.Name))
	}
}

// settle notes that the owner has accepted what became of a name.
func (f *fold) settle(name string) {
	f.excuse(name)
	for _, incident := range f.openIncidents() {
		if incident.Outcome == "" && Within(name, string(incident.Loss.Root)) {
			incident.Settled[event.Text(name)] = true
			incident.UnmendedAt = 0
		}
	}
}

// Lines counts what all its files have lost.
func (l Loss) Lines() (n int) {
	for _, lost := range l.Files {
		n += lost.Lines
	}
	return n
}

// Rows counts what its databases have lost.
func (l Loss) Rows() (n int) {
	for _, lost := range l.Files {
		n += lost.Rows
	}
	return n
}

// Deleted counts those of its files that are gone.
func (l Loss) Deleted() (n int) {
	for _, lost := range l.Files {
		if lost.Deleted {
			n++
		}
	}
	return n
}
