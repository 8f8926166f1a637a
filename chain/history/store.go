package history

import (
	"cmp"
	"errors"
	"math"
	"os"
	"sync"
	"time"

	"sidecar/chain"
	"sidecar/chain/blob"
	"sidecar/chain/event"
)

// Store is the one writer of a history. Put and the methods of [Reader] may be
// called from many goroutines; the others from one at a time.
//
// After Put or Commit fails, nothing more can be written until [Store.Reopen].
type Store struct {
	Reader
	lock  *chain.Lock
	log   *chain.Log
	blobs *blob.Writer

	ago    time.Duration // see [Store.Backdate]
	spares *chain.Spares // nil unless [Store.KeepSpares] was called

	mu     sync.Mutex
	queued map[event.Digest]bool // added to the pack, and not yet in the index
	stored *sieve
}

// Open verifies the locked folder's chain, as [chain.Open] does, and brings its
// index up to date.
func Open(lock *chain.Lock) (*Store, error) {
	s := &Store{Reader: Reader{dir: lock.Dir()}, lock: lock}
	if err := s.Reopen(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Reopen starts again from what is on disk, as after a crash. Readers carry on.
func (s *Store) Reopen() error {
	err := s.reopen()
	if errors.Is(err, ErrIndexDamaged) {
		err = s.reopen() // which now starts the index afresh
	}
	return err
}

// KeepSpares has the store hold its files open, so that it can put back any that are deleted.
func (s *Store) KeepSpares() {
	s.spares = chain.NewSpares(s.lock, blobsDir(s.dir))
}

// Backdate has the receipts that follow say that they are so old. It is for making a sample.
func (s *Store) Backdate(ago time.Duration) { s.ago = ago }

// Check returns an error if the store's files are no longer those that it is writing to.
func (s *Store) Check() error {
	if s.Damaged() {
		return ErrIndexDamaged
	}
	if err := s.lock.Check(); err != nil {
		return err
	}
	return s.spares.Check()
}

// note changes the index alone, once that has all the keys.
func (s *Store) note(change func(*fold)) error {
	var indexed []blob.Stored
	err := update(s.index.Load(), func(f *fold) (err error) {
		indexed, err = f.indexKeys(s.dir, s.queueLength(), math.MaxInt)
		change(f)
		return err
	})
	s.dequeue(indexed)
	return s.noteDamage(err)
}

func (s *Store) reopen() (err error) {
	_ = s.closeFiles() // whatever they failed to write is what recovery looks for
	if err := s.spares.PutBack(); err != nil {
		return err
	}
	s.queued, s.stored = map[event.Digest]bool{}, sieveIfEmpty(blobsDir(s.dir))
	if err := s.lock.Check(); err != nil {
		return err
	}
	if s.log, err = chain.Open(s.lock); err != nil {
		return err
	}
	if s.blobs, err = blob.OpenWriter(blobsDir(s.dir)); err != nil {
		return err
	}
	s.spares.Forget()
	if err := s.openIndex(); err != nil {
		return err
	}
	return s.zeroDoomed()
}

func (s *Store) openIndex() error {
	size := s.log.End().Seq
	if db := s.index.Load(); db != nil && !s.suspect.Load() {
		if _, ok := indexedPrefix(db, s.dir, size); ok {
			return s.noteDamage(catchUp(db, s.dir, size, s.log.Checkpoint()))
		}
	}
	if s.index.Load() != nil {
		_ = os.Remove(indexPath(s.dir)) // opening reports whatever stands in the way
	}
	db, err := openWritersIndex(s.dir, size)
	if err != nil {
		return err
	}
	if err := catchUp(db, s.dir, size, s.log.Checkpoint()); err != nil {
		if errors.Is(err, ErrIndexDamaged) {
			_ = os.Remove(indexPath(s.dir))
		}
		return errors.Join(err, db.Close())
	}
	s.useIndex(db)
	return nil
}

// Put stores content with the next commit, unless it is stored already, sound and whole.
func (s *Store) Put(digest event.Digest, content []byte) error {
	s.mu.Lock()
	const backlog = 256 // versions that wait for one commit, as only a large scan has
	queued, effort := s.queued[digest], blob.Effort(len(s.queued) > backlog)
	mayBeStored := s.stored.mayHave(digest)
	s.mu.Unlock()
	if queued {
		return nil
	}
	if mayBeStored {
		if stored, err := s.hasWhole(digest); stored || err != nil {
			return err
		}
	}
	sealed, err := blob.Seal(digest, content, effort)
	if err != nil {
		return err
	}
	defer sealed.Release()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.queued[digest] {
		return nil
	}
	s.queued[digest] = true
	s.stored.add(digest)
	return s.blobs.Add(sealed)
}

func (s *Store) hasWhole(digest event.Digest) (stored bool, err error) {
	packs := blob.OpenPacks(blobsDir(s.dir))
	defer packs.Close()
	err = s.View(func(snapshot *Snapshot) error {
		if snapshot.destroyed(digest) != "" {
			return nil
		}
		_, err := packs.Read(digest, keyring{digest: snapshot.places(digest)}.find) // and so no base
		stored = err == nil
		if errors.Is(err, blob.ErrDamaged) {
			return nil
		}
		return err
	})
	return stored, err
}

// Queued reports whether some content waits for a commit.
func (s *Store) Queued() bool { return s.queueLength() > 0 }

func (s *Store) queueLength() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.queued)
}

// A long first record indexes its keys only this many at a time, since digests are
// random and so each time rewrites that whole table. Until then readers find them in the key files.
const mostUnindexed = 32 << 10

// Commit makes durable the content put so far, then the records, and then shows
// them to readers. It also notes new sightings, by name, of files that did not change.
func (s *Store) Commit(records []Record, sightings map[string]Sighting) ([]Receipt, error) {
	if s.Damaged() {
		return nil, ErrIndexDamaged // the records may rest on a wrong answer
	}
	defer s.spares.Add()
	synced := make(chan error, 1)
	go func() { synced <- s.blobs.Sync() }()
	entries, err := encodeAll(records)
	syncErr := <-synced
	if err := cmp.Or(syncErr, err); err != nil {
		return nil, err
	}
	for i := 0; s.ago != 0 && i < len(entries); i++ {
		entries[i].At = time.Now().Add(-s.ago)
	}
	appended, err := s.log.Append(entries...)
	if err != nil {
		return nil, err
	}
	receipts := make([]Receipt, len(records))
	var indexed []blob.Stored
	err = update(s.index.Load(), func(f *fold) (err error) {
		keysWait := f.leavesUnpacked(records) && s.queueLength() < mostUnindexed
		for i, record := range records {
			receipts[i] = newReceipt(appended[i].Event, appended[i].Line, record)
			if c, ok := record.(Change); ok && c.Ref.Stored && !c.Deleted {
				receipts[i].Revives = f.destroyed(c.Ref.Hash) != ""
			}
			f.apply(receipts[i])
		}
		for name, sighting := range sightings {
			if file, ok := f.Current().File(name); ok {
				file.Sighting = sighting
				f.files.put([]byte(name), packFile(file))
			}
		}
		f.progress().Checkpoint = string(s.log.Checkpoint())
		if !keysWait {
			indexed, err = f.indexKeys(s.dir, s.queueLength(), math.MaxInt)
		}
		return err
	})
	if err != nil {
		return nil, s.noteDamage(err)
	}
	s.dequeue(indexed)
	return receipts, nil
}

func (s *Store) dequeue(indexed []blob.Stored) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, stored := range indexed {
		delete(s.queued, stored.Digest)
	}
}

func (s *Store) closeFiles() (err error) {
	if s.log != nil {
		err = s.log.Close()
	}
	if s.blobs != nil {
		err = errors.Join(err, s.blobs.Close())
	}
	s.log, s.blobs = nil, nil
	return err
}

// Close closes the store. The lock stays held.
func (s *Store) Close() error {
	err := errors.Join(s.closeFiles(), s.spares.PutBack())
	s.spares.Close()
	if s.index.Load() == nil {
		return err
	}
	err = errors.Join(err, s.Reader.Close())
	switch {
	case s.lock.Check() != nil: // the folder may be another writer's by now
	case s.suspect.Load():
		_ = os.Remove(indexPath(s.dir)) // the next writer rebuilds it
	default:
		seal(s.dir)
	}
	return err
}
