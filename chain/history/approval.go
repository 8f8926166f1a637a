package history

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"sidecar/chain/event"
)

// Approved is a version of a pin that was approved.
type Approved struct {
	File
	Whole bool `json:"whole"` // the pin is the whole file, not its blocks
}

// Approval moves a pin. Approvals belong to the real path, not to the name.
type Approval struct {
	Actor  Actor         `json:"actor"`
	Name   event.Text    `json:"name"`
	Path   event.Text    `json:"path"`
	From   *event.Digest `json:"from"`
	To     *Approved     `json:"to"`               // nil approves the pin's removal
	Also   bool          `json:"also,omitempty"`   // earlier versions stay approved
	Absent bool          `json:"absent,omitempty"` // with Also: so does the file's absence, as on a branch that lacks it
	Basis  Basis         `json:"basis"`
	Origin
}

// Origin is the commit in which a version came.
type Origin struct {
	Commit string     `json:"commit,omitempty"`
	Author event.Text `json:"author,omitempty"`
}

// Basis is the ground of an approval.
type Basis string

// The grounds of an approval.
const (
	ByOwner       Basis = "owner"
	ByConsent     Basis = "consent"      // the owner said Yes to this edit, in an agent's window
	ByUpstream    Basis = "upstream"     // it came in a commit that was made elsewhere
	ByReading     Basis = "read"         // it came from upstream, and the owner has now seen it
	ByGit         Basis = "git"          // git has brought back what was approved, or is older than the record
	ByFirstRecord Basis = "first-record" // present when its directory was first recorded
	ByMove        Basis = "moved"        // approved before its root was moved
	ByDeparture   Basis = "departed"     // it has gone with the whole of a project that was renamed, or that nobody named
	BySameBlocks  Basis = "same-blocks"  // its blocks are those already approved, so a purge can take the older file
	ByNoImport    Basis = "no-import"    // no approved pin imports it any more
	ByNoPin       Basis = "no-pin"       // it belongs to a skill, and was a pin only in an earlier release
	Lapsed        Basis = "lapsed"       // approved in a chain that was set aside: no approval now
)

// IsOwners reports whether the owner has seen the very change.
func (b Basis) IsOwners() bool { return b == ByOwner || b == ByConsent }

// PinRecord is what is approved for one real path.
type PinRecord struct {
	Path        event.Text
	Versions    []Approved // the latest is last
	MayBeAbsent bool
	Lapsed      bool // they were approved before the chain was restarted, and count no more
}

// Latest returns the version that was approved last.
func (p PinRecord) Latest() Approved { return p.Versions[len(p.Versions)-1] }

// Pin returns what is approved for a real path.
func (s *Snapshot) Pin(realPath string) (PinRecord, bool) {
	return getJSON[PinRecord](s.bucket(approvalsBucket), realPath)
}

// Pins returns all that is approved.
func (s *Snapshot) Pins() []PinRecord { return allJSON[PinRecord](s.bucket(approvalsBucket)) }

// PinsBelow returns what is approved at any depth in a real folder.
func (s *Snapshot) PinsBelow(realDir string) []PinRecord {
	return prefixedJSON[PinRecord](s.bucket(approvalsBucket), strings.TrimSuffix(realDir, "/")+"/")
}

// Ruling is what was last decided about one version of a pin, or about its absence.
type Ruling struct {
	Path  event.Text
	Hash  event.Digest // zero for its absence
	Basis Basis        // empty if it raised an alarm, and was never approved
	Origin
	Seq int64
	At  time.Time
}

// Rulings returns those on all the files that have some base name, the latest first.
func (s *Snapshot) Rulings(base string) []Ruling {
	rulings := prefixedJSON[Ruling](s.bucket(rulingsBucket), base+"/")
	slices.SortFunc(rulings, func(a, b Ruling) int { return cmp.Compare(b.Seq, a.Seq) })
	return rulings
}

// rule notes a ruling. An alarm takes no approval back, and git's return to a version leaves it the owner's.
func (f *fold) rule(ruling Ruling) {
	key := path.Base(string(ruling.Path)) + "/" + string(ruling.Hash[:]) + string(ruling.Path)
	if earlier, _ := getJSON[Ruling](f.bucket(rulingsBucket), key); earlier.Basis != "" && ruling.Basis == "" || earlier.Basis.IsOwners() && ruling.Basis == ByGit {
		return
	}
	putJSON(f.bucket(rulingsBucket), key, ruling)
}

// Unread is a pin whose approved version came from upstream, and that the owner has not looked at.
type Unread struct {
	Approval
	Read *Approved // the version before those from upstream; nil if there was none
}

// Unread returns them all, by path.
func (s *Snapshot) Unread() []Unread { return allJSON[Unread](s.bucket(unreadBucket)) }

// UnreadAfter returns what is unread of a pin once an approval from upstream is recorded.
func (s *Snapshot) UnreadAfter(a Approval) Unread {
	if earlier, unread := getJSON[Unread](s.bucket(unreadBucket), string(a.Path)); unread {
		return Unread{a, earlier.Read}
	}
	if pin, approved := s.Pin(string(a.Path)); approved {
		return Unread{a, new(pin.Latest())}
	}
	return Unread{Approval: a}
}

// Consent says that the owner was asked about an edit to a pin, and that the edit was then made.
type Consent struct {
	Caller
	Path event.Text   `json:"path"`
	From event.Digest `json:"from,omitzero"` // zero if there was no such file
	To   event.Digest `json:"to"`
}

func (Consent) kind() kind { return kind{event.AutomationFired, "consent"} }

// Consents returns those for a real path that no approval has followed.
func (s *Snapshot) Consents(realPath string) []Consent {
	consents, _ := getJSON[[]Consent](s.bucket(consentsBucket), realPath)
	return consents
}

func (f *fold) applyConsent(c Consent) {
	const most = 32
	earlier := f.Consents(string(c.Path))
	putJSON(f.bucket(consentsBucket), string(c.Path), append(earlier[max(0, len(earlier)-most):], c))
}

func (f *fold) applyApproval(a Approval, r Receipt) {
	realPath, ruling := string(a.Path), Ruling{Path: a.Path, Basis: a.Basis, Origin: a.Origin, Seq: r.Seq, At: r.At}
	if a.To != nil {
		ruling.Hash = a.To.Ref.Hash
	}
	if a.Basis != Lapsed {
		f.rule(ruling)
	}
	if a.Basis == ByUpstream {
		putJSON(f.bucket(unreadBucket), realPath, f.UnreadAfter(a))
	} else {
		f.bucket(unreadBucket).delete([]byte(realPath))
	}
	// An edit that was made after this version was seen may have its consent already.
	later := f.Consents(realPath)
	f.bucket(consentsBucket).delete([]byte(realPath))
	if i := slices.IndexFunc(later, func(c Consent) bool { return c.From == ruling.Hash }); i >= 0 && a.Basis == ByConsent {
		putJSON(f.bucket(consentsBucket), realPath, later[i:])
	}
	f.trackApproval(a)
	f.movePin(a)
	if a.Basis == ByOwner {
		f.progress().Doubtful = false
		f.bucket(triesBucket).delete([]byte(a.Name))
	}
	// The owner has seen all that became of the file, unless only its blocks are pins.
	if _, exists := f.Current().File(string(a.Name)); a.Basis.IsOwners() && (!exists || a.To != nil && a.To.Whole) {
		f.settle(string(a.Name))
	}
}

func (f *fold) movePin(a Approval) {
	pin := PinRecord{Path: a.Path, Lapsed: a.Basis == Lapsed, MayBeAbsent: a.Absent}
	if earlier, ok := f.Pin(string(a.Path)); ok && a.Also && earlier.Lapsed == pin.Lapsed {
		pin.Versions = earlier.Versions
		pin.MayBeAbsent = a.Absent || earlier.MayBeAbsent
	}
	if a.To != nil {
		pin.Versions = append(pin.Versions, *a.To)
	}
	if len(pin.Versions) == 0 {
		f.bucket(approvalsBucket).delete([]byte(a.Path))
	} else {
		putJSON(f.bucket(approvalsBucket), string(a.Path), pin)
	}
}

func (f *fold) applyPinAlarm(alarm PinAlarm, r Receipt) {
	if alarm.Standing == "" {
		f.bucket(alarmsBucket).delete([]byte(alarm.Name))
		return
	}
	putJSON(f.bucket(alarmsBucket), string(alarm.Name), alarm)
	if file, exists := f.Current().File(string(alarm.Name)); exists {
		f.rule(Ruling{Path: event.Text(f.RealPath(file.Name())), Hash: file.Ref.Hash, Seq: r.Seq, At: r.At})
	}
}
