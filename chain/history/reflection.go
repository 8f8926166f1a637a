package history

import (
	"slices"
	"time"

	"sidecar/chain/event"
)

// Reflected is a step in a session's rolling reflection: a cycle, or a change of state.
type Reflected struct {
	Session event.Text `json:"session"`
	Source  event.Text `json:"source"` // the session's real folder
	Run     ReflectRun `json:"run"`
	Cycle   *Cycle     `json:"cycle,omitempty"`
	Added   []Leaf     `json:"added,omitempty"` // the levels that the cycle brought into the window
}

// ReflectRun is the state of the bounded run that reflects on a session.
type ReflectRun struct {
	State      string     `json:"state"`
	Requested  int64      `json:"requested_duration_seconds"`
	Elapsed    int64      `json:"elapsed_monotonic_seconds"`
	Clock      string     `json:"clock_basis"`
	Completion string     `json:"completion_reason"`
	Reason     event.Text `json:"reason,omitempty"`    // why it is held
	OwnFiles   bool       `json:"own_files,omitempty"` // they are what is wrong, and are left as they were found
}

// Held is the [ReflectRun.State] of a session that has failed closed.
const Held = "HELD"

// Cycle is one look at a session's newest levels.
type Cycle struct {
	Number        int       `json:"number"` // from 1
	Prev          string    `json:"prev"`   // the previous cycle file's digest
	At            time.Time `json:"at"`
	Levels        int       `json:"levels"`
	Window        int       `json:"window"`
	Index         string    `json:"index_sha256"`
	Forward       string    `json:"forward"`
	Backward      string    `json:"backward"`
	SelfReduction string    `json:"self_reduction"`
	Commitments   string    `json:"commitments"`
}

// Leaf is a center and the hex digest of its bytes.
type Leaf struct {
	Center event.Text `json:"center"`
	Hash   string     `json:"sha256"`
}

// SessionReset says that a held session's files were set aside, and that its chain starts again.
type SessionReset struct {
	Actor   Actor      `json:"actor"`
	Session event.Text `json:"session"`
	From    event.Text `json:"from"` // why it was held
	To      event.Text `json:"to"`   // the evidence, relative to the state folder
}

func (r Reflected) kind() kind {
	switch {
	case r.Cycle != nil:
		return kind{event.AutomationFired, "rime_cycle"}
	case r.Run.State == Held:
		return kind{event.AutomationFired, "rime_held"}
	}
	return kind{event.AutomationFired, "rime_state"}
}

func (SessionReset) kind() kind { return kind{event.PolicyChanged, "reflection"} }

// Session is a reflection as its last receipt left it, and as the one before did.
type Session struct {
	Name, Source event.Text
	Now, Before  Reflection
}

// Reflection is all that a session's files are made from. Its zero value has no files.
type Reflection struct {
	Run    ReflectRun
	Cycle  Cycle // the last
	Window []Leaf
}

// After returns the session as a further receipt leaves it.
func (s Session) After(r Reflected) Session {
	s.Name, s.Source, s.Before, s.Now.Run = r.Session, r.Source, s.Now, r.Run
	if r.Cycle != nil {
		all := slices.Concat(s.Now.Window, r.Added)
		s.Now.Cycle, s.Now.Window = *r.Cycle, all[max(0, len(all)-r.Cycle.Window):]
	}
	return s
}

func (f *fold) applyReflected(r Reflected) {
	session, _ := f.Session(string(r.Session))
	putJSON(f.bucket(sessionsBucket), string(r.Session), session.After(r))
	if r.Cycle != nil {
		putJSON(f.bucket(cyclesBucket), string(versionKey(string(r.Session), int64(r.Cycle.Number))), r.Cycle)
	}
}

// Cycle returns one of the cycles of a session's present chain.
func (s *Snapshot) Cycle(session Session, number int) (Cycle, bool) {
	if number < 1 || number > session.Now.Cycle.Number { // any later one is of a chain that was set aside
		return Cycle{}, false
	}
	return getJSON[Cycle](s.bucket(cyclesBucket), string(versionKey(string(session.Name), int64(number))))
}

// Session returns the session that has a name.
func (s *Snapshot) Session(name string) (Session, bool) {
	return getJSON[Session](s.bucket(sessionsBucket), name)
}

// Sessions returns them all, by name.
func (s *Snapshot) Sessions() []Session { return allJSON[Session](s.bucket(sessionsBucket)) }
