package history

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"sidecar/chain"
	"sidecar/chain/blob"
	"sidecar/chain/event"
)

// LostAndFound is the root under which a recovery names the stored content that has lost its receipt.
const LostAndFound = "lost+found"

var recoverer = Actor{Kind: "rule", ID: "recover"}

// carrier copies what is worth keeping from a damaged log to a new one.
type carrier struct {
	Recovery
	log   *chain.Log
	batch []Record

	contents *Contents
	sound    map[event.Digest]bool // each content that a carried receipt names, and whether it reads back
	shredded map[event.Digest]bool
	roots    map[event.Text]bool

	places []place                  // of the old receipts that were read, in order
	names  map[event.Text][]carried // each name's versions, in order
}

// place is where an old receipt would stand in the new log.
type place struct{ old, now int64 }

// carried is a version in the new log. One that was put together from its deletion has no old seq.
type carried struct {
	place
	hash    event.Digest
	deleted bool
}

func (c *carrier) nextSeq() int64 { return c.log.End().Seq + int64(len(c.batch)) }

func (c *carrier) add(record Record) { c.batch = append(c.batch, record) }

func (c *carrier) flush() error {
	entries, err := encodeAll(c.batch)
	if err != nil {
		return err
	}
	c.batch = c.batch[:0]
	_, err = c.log.Append(entries...)
	return err
}

func (c *carrier) carryOver(dir string, why chain.Report) error {
	const batchSize = 4096
	var lines, lastSeq, trusted int64
	head := why.Head
	err := chain.Salvage(dir, func(line []byte) error {
		altered := why.Verdict == chain.Altered && lines == why.Bad
		r, undecodable := Decode(chain.Line{Bytes: line})
		// Damage can change the number of lines, and a tail can claim any seq.
		unsigned := head.Checkpoint != nil && (r.Seq >= head.Size || lines >= head.Size && r.Seq <= lastSeq)
		lines++
		if undecodable != nil || unsigned {
			return nil //nolint:nilerr // what cannot be read stays behind, among the evidence
		}
		lastSeq = r.Seq
		c.places = append(c.places, place{r.Seq, c.nextSeq()})
		if altered && r.Seq == why.Bad {
			return c.salvage(dir, r)
		}
		trusted++
		if err := c.carry(r); err != nil || len(c.batch) < batchSize {
			return err
		}
		return c.flush()
	})
	if err != nil {
		return err
	}
	if head.Checkpoint != nil {
		lines = head.Size
	}
	c.Receipts = int(max(0, lines-trusted))
	c.carryExclusions(dir)
	if err := c.nameOrphans(dir); err != nil {
		return err
	}
	for _, sound := range c.sound {
		if sound {
			c.Carried++
		} else {
			c.Lost++
		}
	}
	return c.flush()
}

// salvage takes from the receipt that was altered only what can do no harm:
// an alarm, or a version that its own content vouches for, under a name that another receipt does.
func (c *carrier) salvage(dir string, r Receipt) error {
	switch record := r.Record.(type) {
	case Loss:
		c.carryLoss(record)
	case Change:
		root, _ := Split(record.Name())
		_, unreadable := c.contents.read(record.Ref.Hash)
		if c.roots[event.Text(root)] && !record.Deleted && !record.IsLink() && unreadable == nil && countMentions(dir, record.Ref.ID) > 1 {
			record.Mode, record.Folders, record.Ref.Stored = 0o600, nil, true
			return c.carryChange(record)
		}
	}
	return nil
}

// countMentions counts the lines of a damaged log that have a name.
func countMentions(dir string, name event.Text) (n int) {
	quoted, _ := event.Marshal(name) // text always marshals
	_ = chain.Salvage(dir, func(line []byte) error {
		if bytes.Contains(line, quoted) {
			n++
		}
		return nil
	})
	return n
}

// carry adds the record that stands for an old one in the new chain, if any does.
func (c *carrier) carry(r Receipt) error {
	switch record := r.Record.(type) {
	case Change:
		return c.carryChange(record)
	case Loss:
		c.carryLoss(record)
	case Context:
		sound, err := c.check(record.Ref.Hash)
		if sound {
			c.add(record)
		}
		return err
	case IncidentClosed, Reflected, SessionReset: // a session's own files are the check on it
		c.add(record)
	case Shred:
		c.shredded[record.Ref.Hash] = true
		if !c.sound[record.Ref.Hash] {
			delete(c.sound, record.Ref.Hash) // it was meant to be
		}
		c.add(record)
	case RootChange:
		record.Actor, record.To.Scanned = recoverer, true
		if filepath.IsAbs(string(record.To.Path)) {
			c.roots[record.To.Name] = true
			c.add(record)
		}
	case Approval:
		record.Actor, record.Basis = recoverer, Lapsed
		if record.Path != "" {
			c.add(record)
		}
	case PinSetting:
		// An unpinning would silence a pin, so it is no more trusted than an approval.
		record.Actor = recoverer
		if record.To && record.Path != "" {
			c.add(record)
		}
	}
	return nil
}

func (c *carrier) carryChange(change Change) error {
	if change.Ref.Stored {
		sound, err := c.check(change.Ref.Hash)
		if err != nil {
			return err
		}
		if !sound {
			change.Ref.Stored, change.Withheld = false, Unstored
		}
	}
	change.Carried, change.Restore = true, 0
	change.Burst, change.Awaiting = c.renumber(change.Burst), c.renumber(change.Awaiting)
	// A deletion repeats the last version, and so makes up for that one's receipt.
	versions := c.names[change.Ref.ID]
	if change.Deleted && (len(versions) == 0 || versions[len(versions)-1].hash != change.Ref.Hash) {
		last := Change{File: change.File, Created: len(versions) == 0, Carried: true}
		last.Deleted, last.Seq = false, 0
		c.addVersion(last)
	}
	c.addVersion(change)
	return nil
}

func (c *carrier) addVersion(change Change) {
	version := carried{place{change.Seq, c.nextSeq()}, change.Ref.Hash, change.Deleted}
	c.names[change.Ref.ID] = append(c.names[change.Ref.ID], version)
	c.add(change)
}

// renumber returns the new log's size at the moment when the old one had some size.
func (c *carrier) renumber(size int64) int64 {
	if size == 0 {
		return 0
	}
	i, _ := slices.BinarySearchFunc(c.places, size, func(p place, size int64) int { return cmp.Compare(p.old, size) })
	if i == len(c.places) {
		return c.nextSeq()
	}
	return c.places[i].now
}

// versionOf returns the new seq of a name's version, or 0 if it was not carried.
func (c *carrier) versionOf(name event.Text, old int64) int64 {
	versions := c.names[name]
	for i, version := range versions {
		if version.old == old && old != 0 {
			return version.now
		}
		if version.old > old && version.deleted && i > 0 && versions[i-1].old == 0 {
			return versions[i-1].now
		}
	}
	return 0
}

func (c *carrier) carryLoss(loss Loss) {
	loss.From, loss.Through = c.renumber(loss.From), c.renumber(loss.Through+1)-1
	var files []LostFile
	for _, lost := range loss.Files {
		var sources []int64
		for _, old := range lost.Sources() {
			if seq := c.versionOf(lost.Name, old); seq != 0 {
				sources = append(sources, seq)
			}
		}
		if len(sources) == 0 {
			loss.Count--
			continue
		}
		lost.SetSources(cmp.Or(c.versionOf(lost.Name, lost.Before), sources[0]), sources)
		lost.After = c.versionOf(lost.Name, lost.After)
		files = append(files, lost)
	}
	loss.Files = files
	if len(files) > 0 {
		c.add(loss)
	}
}

// check reports whether some content reads back.
func (c *carrier) check(digest event.Digest) (bool, error) {
	if sound, checked := c.sound[digest]; checked {
		return sound, nil
	}
	_, err := c.contents.read(digest)
	if err != nil && !errors.Is(err, blob.ErrDamaged) {
		return false, err
	}
	if err == nil || !c.shredded[digest] {
		c.sound[digest] = err == nil
	}
	return err == nil, nil
}

// nameOrphans keeps within reach the content that verifies and that no carried receipt names.
func (c *carrier) nameOrphans(dir string) error {
	byHash := func(a, b event.Digest) int { return slices.Compare(a[:], b[:]) }
	for _, digest := range slices.SortedFunc(maps.Keys(c.contents.keys), byHash) {
		if _, named := c.sound[digest]; named || c.shredded[digest] {
			continue
		}
		content, err := c.contents.read(digest)
		if err != nil && !errors.Is(err, blob.ErrDamaged) {
			return err
		}
		c.sound[digest] = err == nil
		if err != nil {
			continue
		}
		if !c.roots[LostAndFound] {
			c.roots[LostAndFound] = true
			c.add(RootChange{Actor: recoverer, To: Root{Name: LostAndFound, Path: event.Text(blobsDir(dir)), Scanned: true, Forgotten: true}})
		}
		name := Join(LostAndFound, hex.EncodeToString(digest[:6]))
		c.add(Change{File: File{Ref: FileRef(name, digest, true), Size: int64(len(content)), Mode: 0o600, ModTime: time.Now().UTC()}, Created: true})
		c.Unnamed++
	}
	return nil
}
