package history

import (
	"slices"
	"time"

	"sidecar/chain/event"
)

// A name's lineage is the contents that it has claimed, in the order in which it had them. A name claims
// some content when it changes to or from it, unless another has. So each content is in one lineage at
// most, and never moves in it; and deltas, whose bases come later in the same lineage, cannot form a ring.

// Backlog is what has been recorded since all was last packed.
type Backlog struct {
	Bytes int64     // of the versions, as they were on disk
	Last  time.Time // zero if there is nothing to pack, and no space to give back
}

// Backlog returns what waits for [Store.Pack].
func (s *Snapshot) Backlog() Backlog { return s.progress().Backlog }

// trackLineage comes before the change is applied.
func (f *fold) trackLineage(c Change) {
	if c.Initial {
		f.trackFirstVersion(c.File)
	}
	if c.Initial || c.Deleted {
		return
	}
	previous, known := f.Version(c.Name(), c.Seq)
	if known && previous.Ref == c.Ref {
		return
	}
	if known {
		f.claim(previous)
	}
	f.claim(c.File)
	if c.Ref.Stored {
		f.progress().Backlog.Bytes += c.Size
	}
}

// A first scan is spared the cost of packing. Its first few files are packed
// along with some later change, and the others only once they change themselves.
const firstFew = 2048

// leavesUnpacked reports whether some records are all first versions, and come after the first few.
func (f *fold) leavesUnpacked(records []Record) bool {
	isOther := func(r Record) bool {
		c, isChange := r.(Change)
		return !isChange || !c.Initial
	}
	return len(records) > 0 && f.progress().FirstVersions == firstFew && !slices.ContainsFunc(records, isOther)
}

func (f *fold) trackFirstVersion(file File) {
	p := f.progress()
	if p.FirstVersions < firstFew {
		p.FirstVersions++
		backlog := p.Backlog
		f.claim(file)
		p.Backlog = backlog
	}
}

// claim also has the content's lineage packed again, whichever name's that is.
func (f *fold) claim(file File) {
	if !file.Ref.Stored {
		return
	}
	if _, claimed := f.claimant(file.Ref.Hash); !claimed {
		f.bucket(claimsBucket).put(slices.Clone(file.Ref.Hash[:]), versionKey(file.Name(), file.Seq))
	}
	f.loosen(file.Ref.Hash)
}

// claimant returns the key of the version that claimed some content.
func (s *Snapshot) claimant(digest event.Digest) (key []byte, claimed bool) {
	key = s.bucket(claimsBucket).get(digest[:])
	return key, key != nil
}

// loosen notes that the lineage of some content may not be stored as it should be.
func (f *fold) loosen(digest event.Digest) {
	if key, claimed := f.claimant(digest); claimed {
		f.bucket(looseBucket).put([]byte(versionName(key)), int64Bytes(f.End().Seq))
		f.progress().Backlog.Last = f.LastReceiptAt()
	}
}

// trackApproval comes before the pin is moved. What was approved need not stay whole, and what now is must be.
func (f *fold) trackApproval(a Approval) {
	pin, _ := f.Pin(string(a.Path))
	for _, approved := range pin.Versions {
		f.loosen(approved.Ref.Hash)
	}
	if now, _ := f.Current().File(string(a.Name)); a.To != nil && !now.SameContent(a.To.File) {
		f.loosen(a.To.Ref.Hash)
	}
}

// member is one content of a lineage, and how it should be stored.
type member struct {
	digest   event.Digest
	position int     // among all of its name's versions, which are never renumbered
	base     *member // nil if it should be whole
	borne    int     // how many others cannot be read without it
}

// lineage returns a name's, oldest first, less what is shredded or is about to be.
func (s *Snapshot) lineage(name string, doomed map[event.Digest]bool) (members []*member) {
	position := 0
	for file := range s.Versions(name) {
		digest := file.Ref.Hash
		claimant, _ := s.claimant(digest)
		if slices.Equal(claimant, versionKey(name, file.Seq)) && s.destroyed(digest) == "" && !doomed[digest] {
			members = append(members, &member{digest: digest, position: position})
		}
		position++
	}
	return members
}

const (
	// Versions go in blocks of 16, blocks in blocks of 16, and those again. Within a block each
	// rests on the next, and the last stands for the block. So a read takes 46 deltas at most.
	blockBits   = 4
	blockLevels = 3

	// A content that bears this many others is stored twice, so that one damaged record costs no more.
	mostBorne = 64
)

// arrange gives each member its base. The last stays whole, as do those that must.
// One more version changes the bases of four members at most.
func arrange(members []*member, mustBeWhole map[event.Digest]bool) {
	rest := members
	for level := 1; level <= blockLevels; level++ {
		var lasts []*member
		for i, m := range rest {
			if i+1 < len(rest) && m.position>>(level*blockBits) == rest[i+1].position>>(level*blockBits) {
				m.base = rest[i+1]
			} else {
				lasts = append(lasts, m)
			}
		}
		rest = lasts
	}
	for _, m := range rest[:max(len(rest)-1, 0)] {
		m.base = rest[len(rest)-1]
	}
	for _, m := range members {
		if mustBeWhole[m.digest] {
			m.base = nil
		} else if m.base != nil {
			m.base.borne += 1 + m.borne
		}
	}
}

// copies returns how many records the member should have.
func (m *member) copies() int {
	if m.borne >= mostBorne {
		return 2
	}
	return 1
}

// mustBeWhole returns which of some contents are the latest of any name, or are approved.
func (s *Snapshot) mustBeWhole(contents map[event.Digest]bool) map[event.Digest]bool {
	whole := map[event.Digest]bool{}
	if len(contents) == 0 {
		return whole
	}
	for latest := range s.Ever().files("", "") {
		if contents[latest.Ref.Hash] {
			whole[latest.Ref.Hash] = true
		}
	}
	for _, pin := range s.Pins() {
		for _, approved := range pin.Versions {
			whole[approved.Ref.Hash] = true
		}
	}
	return whole
}
