package history

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"sidecar/chain/event"
)

// Loss is the alarm for lost memory. It opens an incident or, as an Update,
// says anew what an open one has lost. A long list runs over several receipts.
type Loss struct {
	Incident  int        `json:"incident"`
	Root      event.Text `json:"root"`
	Since     time.Time  `json:"since"` // it happened between these two times
	Until     time.Time  `json:"until"`
	From      int64      `json:"from"` // its burst's first and last receipts lie between these two
	Through   int64      `json:"through"`
	Writers   []Writer   `json:"writers,omitempty"`
	Count     int        `json:"count"` // of files, over all its receipts
	Files     []LostFile `json:"files"`
	Continues bool       `json:"continues,omitempty"` // Files follow those of the previous receipt
	Update    bool       `json:"-"`
}

// LostFile is what one name lost.
type LostFile struct {
	Name    event.Text `json:"name"`
	Before  int64      `json:"before"`          // the seq of the version that had the text
	After   int64      `json:"after"`           // the seq of the version, or the deletion, that lost it
	Other   int64      `json:"other,omitempty"` // the seq of a second version, if the burst took other text from that
	Lines   int        `json:"lines"`
	Deleted bool       `json:"deleted,omitempty"`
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
	for id := range seekPrefix(s.bucket(openBucket), "", "") {
		incident, _ := s.Incident(int(bytesInt64(id)))
		open = append(open, incident)
	}
	return open
}

// NextIncident returns the id for a new incident.
func (s *Snapshot) NextIncident() int { return s.progress().LastIncident + 1 }

// Burst is a root's latest run of changes that came close together.
type Burst struct {
	ID          int64 // as in [Change.Burst]
	First, Last time.Time
	Since       time.Time // the earliest that its first change can have happened
	LastSeq     int64
	Writers     []Writer // a few of those who shortened or deleted a file or, until that happens, updated one
	Shrunk      bool
	Incident    int   // the one that it raised, or 0
	Judged      int64 // its LastSeq when it was last weighed, if that is worth remembering; no receipt holds this
}

// Burst returns a root's latest burst, unless an incident's closing has ended it.
func (s *Snapshot) Burst(root string) (Burst, bool) {
	return getJSON[Burst](s.bucket(burstsBucket), root)
}

// NoteJudged spares later runs from weighing a burst again, as it stands.
func (s *Store) NoteJudged(root string, lastSeq int64) error {
	return s.noteDamage(update(s.index.Load(), func(f *fold) error {
		if burst := f.burst(root); burst != nil {
			burst.Judged = lastSeq
		}
		return nil
	}))
}

// Touched returns the names that a root's burst has updated or deleted, each
// with the receipt just before it first did.
func (s *Snapshot) Touched(root string) map[string]int64 {
	touched := map[string]int64{}
	for name, seq := range seekPrefix(s.bucket(touchedBucket), root+"/", "") {
		touched[string(name)] = bytesInt64(seq)
	}
	return touched
}

// Day is how long a deletion counts towards a slow loss.
const Day = 24 * time.Hour

// Departed returns the names in a root that were deleted within a [Day] of a
// time and are still gone, less those that the owner has dealt with.
func (s *Snapshot) Departed(root string, now time.Time) (names []string) {
	for name, at := range seekPrefix(s.bucket(departedBucket), root+"/", "") {
		if now.Sub(time.UnixMilli(bytesInt64(at))) < Day {
			names = append(names, string(name))
		}
	}
	return names
}

func (f *fold) burst(root string) *Burst {
	if _, loaded := f.bursts[root]; !loaded {
		f.bursts[root] = nil
		if burst, ok := f.Burst(root); ok {
			f.bursts[root] = &burst
		}
	}
	return f.bursts[root]
}

func (f *fold) trackBurst(c Change) {
	name := []byte(c.Name())
	if c.Created {
		must(f.bucket(departedBucket).Delete(name))
	}
	if c.Excluded {
		must(f.bucket(touchedBucket).Delete(name))
	}
	if c.Burst == 0 {
		return
	}
	root, _ := Split(c.Name())
	b := f.burst(root)
	if b == nil || b.ID != c.Burst {
		f.endBurst(root, c.At)
		b = &Burst{ID: c.Burst, First: c.At, Since: c.At}
		f.bursts[root] = b
	}
	if b.Last, b.LastSeq = c.At, c.Seq; !c.Since.IsZero() && c.Since.Before(b.Since) {
		b.Since = c.Since
	}
	if c.Created {
		return
	}
	was, _ := f.Current().File(c.Name())
	if !c.Deleted && was.SameContent(c.File) && was.Ref == c.Ref {
		return // a new mode loses nothing
	}
	if f.bucket(touchedBucket).Get(name) == nil {
		must(f.bucket(touchedBucket).Put(name, int64Bytes(c.Seq-1)))
	}
	if c.Deleted {
		must(f.bucket(departedBucket).Put(name, int64Bytes(c.At.UnixMilli())))
	}
	shrinks := c.Deleted || c.Size < was.Size
	if shrinks && !b.Shrunk {
		b.Shrunk, b.Writers = true, nil
	}
	const mostWriters = 4
	if c.Writer != nil && shrinks == b.Shrunk && len(b.Writers) < mostWriters &&
		!slices.ContainsFunc(b.Writers, func(w Writer) bool { return w.Program == c.Writer.Program }) {
		b.Writers = append(b.Writers, *c.Writer)
	}
}

// endBurst forgets a root's burst, and the deletions that are more than a day older than now.
func (f *fold) endBurst(root string, now time.Time) {
	f.bursts[root] = nil
	for name := range f.Touched(root) {
		must(f.bucket(touchedBucket).Delete([]byte(name)))
	}
	var expired [][]byte
	for name, at := range seekPrefix(f.bucket(departedBucket), root+"/", "") {
		if now.Sub(time.UnixMilli(bytesInt64(at))) >= Day {
			expired = append(expired, slices.Clone(name))
		}
	}
	for _, name := range expired {
		must(f.bucket(departedBucket).Delete(name))
	}
}

func (f *fold) storeBursts() {
	for root, burst := range f.bursts {
		if burst == nil {
			must(f.bucket(burstsBucket).Delete([]byte(root)))
		} else {
			putJSON(f.bucket(burstsBucket), root, burst)
		}
	}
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
			must(f.bucket(openBucket).Put(key, []byte{}))
		} else {
			must(f.bucket(openBucket).Delete(key))
		}
	}
}

func (f *fold) applyLoss(loss Loss) {
	if earlier := f.openIncidents()[loss.Incident]; earlier != nil && loss.Continues {
		earlier.Loss.Files = append(earlier.Loss.Files, loss.Files...)
		return
	}
	loss.Files = slices.Clone(loss.Files)
	f.incidents[loss.Incident] = &Incident{Loss: loss, Settled: map[event.Text]bool{}}
	f.progress().LastIncident = max(f.progress().LastIncident, loss.Incident)
	if b := f.burst(string(loss.Root)); b != nil {
		b.Incident = loss.Incident
	}
}

func (f *fold) closeIncident(closed IncidentClosed, at time.Time) {
	incident := f.openIncidents()[closed.Incident]
	if incident == nil {
		return
	}
	incident.Outcome = closed.To
	b := f.burst(string(closed.Root))
	switch ownBurst := b != nil && b.Incident == closed.Incident; {
	case ownBurst && closed.To == Withdrawn:
		b.Incident = 0
		return
	case ownBurst:
		f.endBurst(string(closed.Root), at)
	}
	for _, lost := range incident.Loss.Files {
		must(f.bucket(departedBucket).Delete([]byte(lost.Name)))
	}
}

// excuse keeps what has happened to a name so far out of any loss that is yet to be found.
func (f *fold) excuse(name string) {
	must(f.bucket(touchedBucket).Delete([]byte(name)))
	must(f.bucket(departedBucket).Delete([]byte(name)))
}

// settle notes that the owner has accepted what became of a name.
func (f *fold) settle(name string) {
	f.excuse(name)
	for _, incident := range f.openIncidents() {
		if incident.Outcome == "" && Within(name, string(incident.Loss.Root)) {
			incident.Settled[event.Text(name)] = true
		}
	}
}
