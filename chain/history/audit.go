package history

import (
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"sidecar/chain/blob"
	"sidecar/chain/event"
)

// VersionsMissing is the alarm for stored versions that can no longer be read back.
type VersionsMissing struct {
	Count int          `json:"count"`
	Names []event.Text `json:"names"` // of the first few
}

func (VersionsMissing) kind() kind { return kind{event.AutomationFired, "versions_missing"} }

// Audit is what the packs were found to lack.
type Audit struct {
	Missing []File // a version for each content that cannot be read back, by name
	Fresh   []File // those of them that no writer has noted yet

	extents map[uint32]blob.Extent
	worn    []event.Digest
}

// Audit checks the packs against the receipts. That costs a stat for each pack,
// unless one has shrunk. A deep audit also authenticates every record.
func (r *Reader) Audit(deep bool) (audit Audit, err error) {
	// A read has the last word: a writer may have moved or shredded a version meanwhile, or its pack been put back.
	isLost := func(digest event.Digest) bool {
		_, err := r.Content(digest)
		return err != nil && !errors.Is(err, ErrShredded)
	}
	err = r.View(func(s *Snapshot) error {
		missing := s.bucket(missingBucket)
		isNoted := func(digest event.Digest) bool { return missing.get(digest[:]) != nil }
		if !deep && !s.auditIsDue(r.dir) {
			if !missing.isEmpty() {
				audit.Missing = s.storedWhere(func(digest event.Digest) bool { return isNoted(digest) && isLost(digest) })
			}
			return nil
		}
		stock, err := blob.TakeStock(blobsDir(r.dir), deep)
		audit.extents, audit.worn = stock.Extents, stock.Worn
		audit.Missing = s.storedWhere(func(digest event.Digest) bool { return (!stock.Sound[digest] || isNoted(digest)) && isLost(digest) })
		audit.Fresh = slices.DeleteFunc(slices.Clone(audit.Missing), func(f File) bool { return isNoted(f.Ref.Hash) })
		return err
	})
	return audit, err
}

// AuditIsDue reports whether the packs may lack something that the index does not know of.
func (r *Reader) AuditIsDue() (bool, error) {
	return Ask(r, func(s *Snapshot) bool { return s.auditIsDue(r.dir) })
}

func (s *Snapshot) auditIsDue(dir string) bool { return !s.progress().Audited || s.packsShrank(dir) }

func digestsOf(files []File) map[event.Digest]bool {
	digests := map[event.Digest]bool{}
	for _, file := range files {
		digests[file.Ref.Hash] = true
	}
	return digests
}

// storedWhere returns one version for each content that should be in the store, and that passes a test.
func (s *Snapshot) storedWhere(test func(event.Digest) bool) (files []File) {
	seen := map[event.Digest]bool{}
	for file := range s.AllStored() {
		if digest := file.Ref.Hash; !seen[digest] && file.Ref.Stored && !file.Deleted && test(digest) && s.Available(file) {
			seen[digest] = true
			files = append(files, file)
		}
	}
	slices.SortStableFunc(files, func(a, b File) int { return cmp.Compare(a.Ref.ID, b.Ref.ID) })
	return files
}

func packKey(pack uint32) []byte { return binary.BigEndian.AppendUint32(nil, pack) }

func (s *Snapshot) packsShrank(dir string) bool {
	for key := range s.bucket(packsBucket).seekPrefix("", "") {
		extent, _ := getJSON[blob.Extent](s.bucket(packsBucket), string(key))
		if !blob.ExtentOf(blobsDir(dir), binary.BigEndian.Uint32(key)).Covers(extent) {
			return true
		}
	}
	return false
}

// extendPacks notes how long the packs must be to hold some versions, which are in the order of their keys.
func (f *fold) extendPacks(added []blob.Stored) {
	for i, stored := range added {
		if pack := stored.Place.Pack; i == len(added)-1 || added[i+1].Place.Pack != pack {
			putJSON(f.bucket(packsBucket), string(packKey(pack)), stored.Extent())
		}
	}
}

// NoteAudit keeps an audit's result. It has the next scan store again whatever is missing and is on disk.
func (s *Store) NoteAudit(audit Audit) error {
	return s.note(func(f *fold) {
		f.progress().Audited = true
		f.noteExtents(audit.extents)
		f.bucket(missingBucket).deletePrefix("")
		for _, file := range audit.Missing {
			f.bucket(missingBucket).put(file.Ref.Hash[:], nil)
		}
		for _, digest := range audit.worn {
			f.loosen(digest) // packing makes a new twin
		}
		f.forgetStamps(digestsOf(audit.Missing))
	})
}

// noteExtents lowers what is expected of each pack to what it has.
func (f *fold) noteExtents(found map[uint32]blob.Extent) {
	packs, shrunk := f.bucket(packsBucket), map[string]blob.Extent{}
	for key := range packs.seekPrefix("", "") {
		expected, _ := getJSON[blob.Extent](packs, string(key))
		if extent := found[binary.BigEndian.Uint32(key)]; !extent.Covers(expected) {
			shrunk[string(key)] = blob.Extent{Pack: min(extent.Pack, expected.Pack), Keys: min(extent.Keys, expected.Keys)}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(shrunk)) {
		putJSON(packs, key, shrunk[key])
	}
}

// forgetStamps has the present files that hold some content read again.
func (f *fold) forgetStamps(digests map[event.Digest]bool) {
	if len(digests) == 0 {
		return
	}
	var holders []File
	for file := range f.Current().files("", "") {
		if digests[file.Ref.Hash] {
			holders = append(holders, file)
		}
	}
	for _, file := range holders {
		file.Stamp = 0
		f.files.put([]byte(file.Name()), packFile(file))
	}
}

// NewVersionsMissing names the first few.
func NewVersionsMissing(files []File) VersionsMissing {
	const few = 10
	alarm := VersionsMissing{Count: len(files)}
	for _, file := range files {
		if len(alarm.Names) < few && !slices.Contains(alarm.Names, file.Ref.ID) {
			alarm.Names = append(alarm.Names, file.Ref.ID)
		}
	}
	return alarm
}
