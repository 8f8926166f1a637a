package history

import (
	"fmt"
	"time"

	bolt "go.etcd.io/bbolt"
	"golang.org/x/mod/sumdb/tlog"

	"sidecar/chain"
	"sidecar/chain/blob"
	"sidecar/chain/event"
)

const progressKey = "progress"

// progress is how far the index has got, and the facts that are single values.
type progress struct {
	Version       int
	Last          chain.Position // where the last folded line starts
	End           chain.Position
	Leaf          tlog.Hash // that line's hash
	At            time.Time // its time
	Checkpoint    string    // the signed head for End
	KeysEnd       blob.Place
	Mounts        []event.Text // of the latest run
	Moves         []Move       // of each adoption in turn
	Doubtful      bool         // the chain was restarted and the owner has approved nothing since
	Audited       bool         // the table of missing content was whole when the packs were as the index has them
	Retention     Retention
	Backlog       Backlog
	FirstVersions int        // that are to be packed, or have been
	PackedUpTo    event.Text // the name from which a round of packing goes on
	Hinted        int64      // the log's size when the hints were last noted

	LastIncident, LastSweep int
	Restoring               bool  // a restore has begun and not ended
	OwnersRestore           int64 // the id of the last restore that the owner asked for
}

// fold applies receipts to the index within one transaction.
type fold struct {
	*Snapshot
	files, versions, unstored bucket
	counts                    map[string]int64
	unmarked                  *moment // the last receipt, if the times lack it; a batch's receipts share one

	// Kept decoded, since each change may touch them, and stored with the transaction.
	bursts    map[string][]*Burst // by root
	incidents map[int]*Incident   // the open ones, once one is needed
}

// update runs apply on a fold and commits the result.
func update(db *bolt.DB, apply func(*fold) error) error {
	return guard(func() error {
		return db.Update(func(tx *bolt.Tx) error {
			s := &Snapshot{tx: tx}
			f := &fold{
				Snapshot: s, files: s.bucket(filesBucket), versions: s.bucket(versionsBucket), unstored: s.bucket(unstoredBucket),
				counts: map[string]int64{}, bursts: map[string][]*Burst{},
			}
			// Scans add names nearly in order, so fuller pages rarely split again.
			f.files.raw.FillPercent, f.versions.raw.FillPercent = 0.9, 0.9
			if err := apply(f); err != nil {
				return err
			}
			for root, change := range f.counts {
				f.bucket(countsBucket).put([]byte(root), int64Bytes(int64(f.Count(root))+change))
			}
			f.markTime()
			f.storeBursts()
			f.storeIncidents()
			putJSON(f.bucket(metaBucket), progressKey, f.progress())
			return nil
		})
	})
}

func (f *fold) apply(r Receipt) {
	p := f.progress()
	p.Last, p.End, p.Leaf, p.At = r.Line.Position, r.Line.End(), r.Line.Leaf(), r.At
	if at := max(r.At.UnixMilli(), 0); f.unmarked == nil || f.unmarked.at != at {
		f.markTime()
		f.unmarked = &moment{at: at}
	}
	f.unmarked.seq = r.Seq
	f.trackLine(r)
	f.trackNews(r)

	switch record := r.Record.(type) {
	case Change:
		f.trackBurst(record)
		f.trackLineage(record)
		f.trackEdit(record)
		f.applyChange(record.File)
		f.trackRestore(record)
	case Shred:
		f.applyShred(record, r.Seq)
	case Loss:
		f.applyLoss(record)
	case Glance:
		f.applyGlance(record)
	case IncidentClosed:
		f.closeIncident(record)
	case Crowding:
		p.Retention.Crowding = record
	case RestoreStarted, RestoreEnded, RestoreAbandoned:
		f.applyRestore(r)
	case SweepOpened, SweepClosed:
		f.applySweep(r)
	case Reflected:
		f.applyReflected(record)
	case SessionReset:
		f.bucket(sessionsBucket).delete([]byte(record.Session))
	case Context:
		f.applyContext(record, r)
	case Observation:
		f.applyObservation(record)
	case RootChange:
		f.applyRoot(record.To, r)
	case Approval:
		f.applyApproval(record, r)
	case Meant:
		f.applyMeant(record, r)
	case Consent:
		f.applyConsent(record)
	case Clone:
		putJSON(f.bucket(clonesBucket), string(record.Path), storedClone{record, r.Seq})
	case PinSetting:
		putJSON(f.bucket(settingsBucket), string(record.Path), record)
	case LinkApproval:
		putJSON(f.bucket(linksBucket), string(record.Path), record)
	case Obstacle:
		putJSON(f.bucket(obstaclesBucket), string(record.Name), storedObstacle{record, record.Refused})
	case Cleared:
		f.bucket(obstaclesBucket).delete([]byte(record.Name))
	case PinAlarm:
		f.applyPinAlarm(record, r)
	case Dismissal:
		f.applyDismissal(record)
	case Extensions:
		f.applyExtensions(record)
	case Adopted:
		f.applyAdopted(record)
	case RunStarted:
		p.Mounts = record.Mounts
	case Repaired:
		p.Doubtful = p.Doubtful || record.OldHead != nil
	}
}

type moment struct{ at, seq int64 }

// markTime keeps times in the log's order. When the clock has been set back,
// the later receipt is believed.
func (f *fold) markTime() {
	if f.unmarked == nil {
		return
	}
	times, at := f.bucket(timesBucket), f.unmarked.at
	for {
		later, _ := times.seek(int64Bytes(at + 1))
		if later == nil {
			break
		}
		times.delete(later)
	}
	times.put(int64Bytes(at), int64Bytes(f.unmarked.seq))
}

func (f *fold) applyRoot(root Root, r Receipt) {
	putJSON(f.bucket(rootsBucket), string(root.Name), root)
	if root.Scanned && root.Dir != "" {
		putJSON(f.bucket(scannedBucket), fmt.Sprint(root.Dir, "\x00", root.Only), root)
	}
	if turns, _ := getJSON[[]int64](f.bucket(spansBucket), string(root.Name)); root.Forgotten == (len(turns)%2 == 1) {
		putJSON(f.bucket(spansBucket), string(root.Name), append(turns, r.Seq))
	}
	if root.Scanned && f.WatchedSince(string(root.Name)).IsZero() {
		putJSON(f.bucket(sinceBucket), string(root.Name), r.At)
	}
	f.roots = nil
}

func (f *fold) applyChange(file File) {
	name := []byte(file.Name())
	root, _ := Split(file.Name())
	if f.files.get(name) != nil {
		f.counts[root]--
		f.unstored.delete(name)
	}
	if file.Deleted {
		f.files.delete(name)
	} else {
		f.counts[root]++
		f.files.put(name, packFile(file))
		if !file.Ref.Stored {
			f.unstored.put(name, []byte{})
		} else {
			f.revive(file.Ref.Hash)
		}
	}
	file.Sighting = Sighting{}
	f.versions.put(versionKey(file.Name(), file.Seq), packFile(file))
}

// revive notes that some content, if it was shredded, has been stored anew.
func (f *fold) revive(digest event.Digest) {
	if f.destroyed(digest) != "" {
		f.bucket(shreddedBucket).delete(digest[:])
		f.bucket(doomedBucket).delete(digest[:])
	}
}

// catchUp folds all the keys into the index, and the log up to the size that a checkpoint signs.
func catchUp(db *bolt.DB, dir string, size int64, checkpoint []byte) error {
	const batch = 1 << 13 // bounds a transaction, and so the memory that this needs
	for more := true; more; {
		err := update(db, func(f *fold) error {
			for r, err := range Receipts(dir, f.End(), min(size, f.End().Seq+batch)) {
				if err != nil {
					return err
				}
				f.apply(r)
			}
			found, err := f.indexKeys(dir, 0, batch)
			f.progress().Checkpoint = string(checkpoint)
			more = f.End().Seq < size || len(found) == batch
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
