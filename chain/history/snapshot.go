package history

import (
	"fmt"
	"iter"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"sidecar/chain"
	"sidecar/chain/event"
)

// Snapshot is the fold as of one commit. It lasts for one call of
// [Reader.View] and belongs to one goroutine; what it returns may be kept.
type Snapshot struct {
	tx    *bolt.Tx
	cache *rootCache // nil outside a reader

	// Decoded on first use.
	roots     []Root
	meta      *progress
	lastCause struct {
		text string
		Cause
	}
}

func (s *Snapshot) bucket(name string) bucket {
	raw := s.tx.Bucket([]byte(name))
	if raw == nil {
		panic(fmt.Errorf("%w: it has no table of %s", ErrIndexDamaged, name))
	}
	return bucket{raw}
}

func (s *Snapshot) progress() *progress {
	if s.meta == nil {
		p, _ := getJSON[progress](s.bucket(metaBucket), progressKey)
		s.meta = &p
	}
	return s.meta
}

// End returns the position after the last receipt. Its Seq is their number.
func (s *Snapshot) End() chain.Position { return s.progress().End }

// Checkpoint returns the signed head that covers the receipts.
func (s *Snapshot) Checkpoint() string { return s.progress().Checkpoint }

// LastReceiptAt returns the time of the last receipt.
func (s *Snapshot) LastReceiptAt() time.Time { return s.progress().At }

// Mounts returns the mount points of the latest run.
func (s *Snapshot) Mounts() []event.Text { return s.progress().Mounts }

// Doubtful reports whether the chain was restarted and the owner has approved
// nothing since. It cannot then be known which directories are really new.
func (s *Snapshot) Doubtful() bool { return s.progress().Doubtful }

// Count returns the number of files that a root has now.
func (s *Snapshot) Count(root string) int {
	if n := s.bucket(countsBucket).get([]byte(root)); n != nil {
		return int(bytesInt64(n))
	}
	return 0
}

// Unstored returns the present files whose content is not stored: links, and
// files that were only fingerprinted.
func (s *Snapshot) Unstored() []File {
	var files []File
	for name := range s.bucket(unstoredBucket).seekPrefix("", "") {
		file, _ := s.Current().File(string(name))
		files = append(files, file)
	}
	return files
}

// Versions yields every version of a name, oldest first, deletions included.
func (s *Snapshot) Versions(name string) iter.Seq[File] { return s.versionsIn(versionsBucket, name) }

// FirstVersion returns a name's oldest, or the zero value.
func (s *Snapshot) FirstVersion(name string) File {
	for first := range s.Versions(name) {
		return first
	}
	return File{}
}

func (s *Snapshot) versionsIn(bucket, name string) iter.Seq[File] {
	return func(yield func(File) bool) {
		for _, data := range s.bucket(bucket).seekPrefix(name+"\x00", "") {
			if !yield(unpackFile(name, data)) {
				return
			}
		}
	}
}

// VersionsSince returns a name's version as of a receipt, if it had one, and all the later ones.
func (s *Snapshot) VersionsSince(name string, seq int64) (versions []File) {
	if file, ok := s.Version(name, seq); ok {
		versions = append(versions, file)
	}
	for _, data := range s.bucket(versionsBucket).seekPrefix(name+"\x00", string(versionKey(name, seq+1))) {
		versions = append(versions, unpackFile(name, data))
	}
	return versions
}

// Version returns a name's latest version as of a receipt. It may be a deletion.
func (s *Snapshot) Version(name string, seq int64) (File, bool) {
	key, data := s.bucket(versionsBucket).seekBefore(versionKey(name, max(seq, -1)+1))
	if key == nil || versionName(key) != name {
		return File{}, false
	}
	return unpackFile(name, data), true
}

// Previous returns the latest version before file's that held something else.
func (s *Snapshot) Previous(file File) (File, bool) {
	for seq := file.Seq; ; {
		earlier, ok := s.Version(file.Name(), seq-1)
		if !ok || !earlier.Deleted && (file.Deleted || !earlier.SameContent(file)) {
			return earlier, ok
		}
		seq = earlier.Seq
	}
}

// Shredded returns the cause for which a version was destroyed, or "". One that
// was purged stays so, even when its bytes are stored again for a later version.
func (s *Snapshot) Shredded(file File) string {
	purge := s.bucket(purgedBucket).get(file.Ref.Hash[:])
	if purge != nil && file.Seq != 0 && file.Seq < bytesInt64(purge) { // an approved version has no seq
		return Purged
	}
	return s.destroyed(file.Ref.Hash)
}

// destroyed returns the cause for which the store no longer has some content, or "".
func (s *Snapshot) destroyed(digest event.Digest) string {
	return string(s.bucket(shreddedBucket).get(digest[:]))
}

// Available reports whether a version's content can be read back.
func (s *Snapshot) Available(file File) bool { return file.Ref.Stored && s.Shredded(file) == "" }

// Days returns the dates, in a zone, on which receipts were written.
func (s *Snapshot) Days(zone *time.Location) (days []string) {
	times := s.bucket(timesBucket)
	for at, _ := times.seek(nil); at != nil; {
		t := time.UnixMilli(bytesInt64(at)).In(zone)
		days = append(days, t.Format(time.DateOnly))
		// Where the clocks skip midnight, the next day's start may be given as before t.
		tomorrow := time.Date(t.Year(), t.Month(), t.Day()+1, 0, 0, 0, 0, zone)
		at, _ = times.seek(int64Bytes(max(tomorrow.UnixMilli(), t.UnixMilli()+1)))
	}
	return slices.Compact(days)
}

// PinSettings returns, by real path, the files that were pinned or unpinned by name.
func (s *Snapshot) PinSettings() map[string]bool {
	settings := map[string]bool{}
	for _, setting := range allJSON[PinSetting](s.bucket(settingsBucket)) {
		settings[string(setting.Path)] = setting.To
	}
	return settings
}

// LinkApproved reports whether the owner approved this link's target or, for a
// regular file, its hard links.
func (s *Snapshot) LinkApproved(file File) bool {
	approval, ok := getJSON[LinkApproval](s.bucket(linksBucket), s.RealPath(file.Name()))
	return ok && approval.To == file.Link
}

type storedObstacle struct {
	Obstacle  Obstacle
	IsRefusal bool
}

// Obstacles returns those that stand, by name.
func (s *Snapshot) Obstacles() []Obstacle {
	var obstacles []Obstacle
	for _, stored := range allJSON[storedObstacle](s.bucket(obstaclesBucket)) {
		stored.Obstacle.Refused = stored.IsRefusal
		obstacles = append(obstacles, stored.Obstacle)
	}
	return obstacles
}

// PinAlarms returns those that stand, by name.
func (s *Snapshot) PinAlarms() []PinAlarm { return allJSON[PinAlarm](s.bucket(alarmsBucket)) }
