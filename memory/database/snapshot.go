package database

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"syscall"
	"time"

	"sidecar/memory/confine"
)

// ErrBusy is why a database could not be read as of any one moment.
var ErrBusy = errors.New("a database that is written without a pause in which to read it")

// The bytes on which SQLite's connections hold their locks.
const (
	reservedByte = 1<<30 + 1 // in the main file
	sharedBytes  = 510       // which follow it
	aliveByte    = 128       // in the log's index
)

// Snapshot is a database as of one commit, page for page. Its Info has its own size, and the stamp that [Stat] gives.
type Snapshot struct {
	confine.Content
	// Behind is set if a later commit is on disk, and not in force yet. No notification will say when it is.
	Behind bool
}

// Stat adds to what stat says of a file the journals beside it, and reports whether it has any.
func Stat(door *confine.Root, rel string, info confine.Info) (_ confine.Info, hasJournal bool) {
	for _, suffix := range []string{LogSuffix, RollbackSuffix} {
		journal, err := door.Stat(rel + suffix)
		if err == nil && journal.Kind == confine.Regular {
			info, hasJournal = info.With(journal), true
		}
	}
	return info, hasJournal
}

// Head returns enough of a file for [Is] and [IsJournal], or nil.
func Head(door *confine.Root, rel string) []byte {
	file, err := door.OpenFile(rel)
	if err != nil {
		return nil
	}
	defer file.Close()
	head, _ := headOf(file, len(magic))
	return head
}

// Read returns what a new connection to a database would see, with no lock and no write.
// One that is longer than keep is only fingerprinted. If writers get in the way, it tries again for as long as its patience lasts.
func Read(door *confine.Root, rel string, keep int64, patience time.Duration) (Snapshot, error) {
	r := &reader{door: door, rel: rel, keep: keep}
	deadline := time.Now().Add(patience)
	for {
		snapshot, err := r.attempt()
		if !errors.Is(err, ErrBusy) || time.Now().After(deadline) {
			return snapshot, err
		}
		time.Sleep(rand.N(time.Millisecond)) // so as not to keep step with the writer
	}
}

// reader keeps its buffers from one attempt to the next, which makes each one short.
type reader struct {
	door *confine.Root
	rel  string
	keep int64

	image, scratch []byte
}

func (r *reader) attempt() (Snapshot, error) {
	named, err := r.door.Stat(r.rel)
	if err != nil {
		return Snapshot{}, err
	}
	var s Snapshot
	s.Info, _ = Stat(r.door, r.rel, named) // before any read, so that a later write moves the stamp
	s.Fresh = s.Info.Fresh()

	log, header, err := r.openLog()
	if err != nil {
		return s, err
	}
	defer log.Close()
	main, err := r.door.OpenFile(r.rel)
	if err != nil {
		return s, err
	}
	defer main.Close()
	s.Inode = main.Inode()

	var o overlay
	switch {
	case main.Info.Size == 0: // beside an empty file, SQLite throws a journal away
		r.image = []byte{}
	case header != nil:
		o, s.Behind, err = r.readWithLog(main, log, header)
	case main.Info.Size <= r.keep:
		o, err = r.readWithoutLog(main)
	}
	if errors.Is(err, io.EOF) || err == nil && !r.isAt("", named) {
		err = ErrBusy
	}
	if err != nil {
		return s, err
	}
	s.Fresh = s.Fresh || s.Behind
	if size := sizeWith(main, o); size > r.keep {
		s.Info = s.Info.Sized(size)
		s.Hash, err = fingerprint(main, o)
		return s, err
	}
	s.Bytes = trimmed(r.image)
	s.Info, s.Hash = s.Info.Sized(int64(len(s.Bytes))), sha256.Sum256(s.Bytes)
	return s, nil
}

// readWithLog needs no pause in the writes. A checkpoint writes only pages that the log has
// committed, so a log of the same generation that is read afterwards covers each page that was torn.
func (r *reader) readWithLog(main, log *confine.File, header logHeader) (o overlay, behind bool, err error) {
	isSameLog := func() bool {
		now, _ := readLogHeader(log)
		return bytes.Equal(now, header) && r.isAt(LogSuffix, log.Info)
	}
	if err := r.load(main, isSameLog); unlessEOF(err) != nil { // a checkpoint may have cut it
		return o, false, err
	}
	o, behind, err = header.committed(log, r.published(header))
	if err == nil {
		err = r.apply(main, o, isSameLog)
	}
	return o, behind, err
}

// published leaves out a commit that its writer has not announced, perhaps for having crashed.
// The index counts only while a connection lives. After that, SQLite recovers all that the log has.
func (r *reader) published(header logHeader) int64 {
	index, _ := r.openBeside(indexSuffix)
	defer index.Close()
	if index == nil || index.LockOn(aliveByte, 1) != confine.ReadLocked {
		return allFrames
	}
	return header.published(index)
}

// readWithoutLog picks the way that suits the moment.
func (r *reader) readWithoutLog(main *confine.File) (overlay, error) {
	journal, err := r.openBeside(RollbackSuffix)
	if err != nil {
		return overlay{}, err
	}
	defer journal.Close()
	if id := transactionIn(journal); id != nil {
		return r.readWithin(main, journal, id)
	}
	return overlay{}, r.readAtRest(main)
}

// readWithin reads within one transaction, which may have crashed. That saves each page in
// its rollback journal before it writes it, so the journal that is read afterwards covers each one that was torn.
func (r *reader) readWithin(main, journal *confine.File, id []byte) (o overlay, err error) {
	isSameTransaction := func() bool { return bytes.Equal(transactionIn(journal), id) && r.isAt(RollbackSuffix, journal.Info) }
	if !r.isUnchanged(main) { // since it was opened, which was before this transaction was seen
		return o, ErrBusy
	}
	if err := r.load(main, isSameTransaction); err != nil {
		return o, err
	}
	header, err := readRollbackHeader(journal)
	switch {
	case header != nil:
		o, err = undone(journal, header)
	case err == nil && main.LockOn(reservedByte, 1) != confine.WriteLocked: // its writer died before it wrote anything
		return o, r.readAtRest(main)
	}
	if err == nil {
		err = r.apply(main, o, isSameTransaction)
	}
	return o, err
}

// readAtRest reads the main file twice. If the readings agree, they are of the moment between them, when no write was under way.
func (r *reader) readAtRest(main *confine.File) error {
	if err := r.load(main, func() bool { return r.isUnchanged(main) }); err != nil {
		return err
	}
	log, begun, err := r.openLog()
	if err != nil {
		return err
	}
	defer log.Close()
	journal, err := r.openBeside(RollbackSuffix)
	if err != nil {
		return err
	}
	defer journal.Close()
	// A writer whose journal is in memory shows only by its lock.
	isUnjournaled := log == nil && journal == nil && main.LockOn(reservedByte+1, sharedBytes) == confine.WriteLocked
	if begun != nil || isUnjournaled || hasWritten(journal) {
		return ErrBusy
	}
	return r.compare(main)
}

// load reads the main file, and gives up as soon as that is in vain.
func (r *reader) load(main *confine.File, isWorthwhile func() bool) error {
	const chunk = 1 << 20
	size := int(min(main.Info.Size, r.keep))
	if cap(r.image) < size {
		r.image = make([]byte, 0, size+size/8) // with room for what is added meanwhile
	}
	r.image = r.image[:0]
	for done := 0; done < size; done = len(r.image) {
		if done > 0 && !isWorthwhile() {
			return ErrBusy
		}
		n, err := main.ReadAt(r.image[done:min(size, done+chunk)], int64(done))
		r.image = r.image[:done+n]
		if err != nil {
			return err
		}
	}
	return nil
}

// apply lays a journal over what was loaded, and then makes sure that it is still the journal that it was.
func (r *reader) apply(main *confine.File, o overlay, isSame func() bool) error {
	if sizeWith(main, o) > r.keep {
		return nil
	}
	image, err := o.applyTo(r.image)
	if err != nil {
		return err
	}
	r.image = image
	if !isSame() {
		return ErrBusy
	}
	return nil
}

// compare returns [ErrBusy] unless the main file is still what was loaded.
func (r *reader) compare(main *confine.File) error {
	if r.scratch == nil {
		r.scratch = make([]byte, 128<<10)
	}
	for offset := 0; offset < len(r.image); offset += len(r.scratch) {
		loaded := r.image[offset:min(offset+len(r.scratch), len(r.image))]
		again := r.scratch[:len(loaded)]
		if _, err := main.ReadAt(again, int64(offset)); err != nil {
			return err
		}
		if !bytes.Equal(again, loaded) {
			return ErrBusy
		}
	}
	if !r.isUnchanged(main) {
		return ErrBusy
	}
	return nil
}

func (r *reader) isUnchanged(main *confine.File) bool {
	now, err := r.door.Stat(r.rel)
	return err == nil && now.Stamp() == main.Info.Stamp()
}

// transactionIn returns the random number with which a transaction has begun a rollback journal, or nil. The journal may be nil.
func transactionIn(journal *confine.File) []byte {
	if journal == nil {
		return nil
	}
	h, _ := headOf(journal, rollbackHeaderSize)
	if h == nil || !isPageSize(number(h, 24)) {
		return nil
	}
	return h[12:]
}

// hasWritten reports whether a rollback journal's transaction may have touched the database. The journal may be nil.
func hasWritten(journal *confine.File) bool {
	if journal == nil {
		return false
	}
	header, err := readRollbackHeader(journal)
	return header != nil || err != nil
}

// openBeside returns nil where there is no such file. SQLite follows no link to one either.
func (r *reader) openBeside(suffix string) (*confine.File, error) {
	file, err := r.door.OpenFile(r.rel + suffix)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, confine.ErrNotRegular) || errors.Is(err, confine.ErrLink) || errors.Is(err, syscall.ENAMETOOLONG) {
		return nil, nil
	}
	return file, err
}

func (r *reader) openLog() (*confine.File, logHeader, error) {
	log, err := r.openBeside(LogSuffix)
	if log == nil {
		return nil, nil, err
	}
	header, err := readLogHeader(log)
	if err != nil {
		log.Close()
		return nil, nil, err
	}
	return log, header, nil
}

// isAt reports whether a name still leads to the same file.
func (r *reader) isAt(suffix string, file confine.Info) bool {
	now, err := r.door.Stat(r.rel + suffix)
	return err == nil && now.ID == file.ID
}

func sizeWith(main *confine.File, o overlay) int64 {
	if o.journal != nil {
		return o.size
	}
	return main.Info.Size
}

// fingerprint hashes a database that is too long to keep: its main file, and then its log's checksum if that has commits.
func fingerprint(main *confine.File, o overlay) (sum [sha256.Size]byte, err error) {
	digest := sha256.New()
	_, err = io.CopyBuffer(digest, io.NewSectionReader(main, 0, main.Info.Size), make([]byte, 1<<20))
	if o.sum != (logSum{}) {
		_, _ = fmt.Fprint(digest, o.sum)
	}
	digest.Sum(sum[:0])
	return sum, err
}

// trimmed takes off the zeros that SQLite sets aside when it grows a file in chunks, and which a log does not have.
func trimmed(image []byte) []byte {
	if len(image) < HeaderSize || !Is(image) {
		return image
	}
	pageSize := int64(binary.BigEndian.Uint16(image[16:]))
	if pageSize == 1 {
		pageSize = 1 << 16
	}
	size := pageSize * number(image, 28)
	if size < HeaderSize || size >= int64(len(image)) || len(bytes.TrimLeft(image[size:], "\x00")) > 0 {
		return image
	}
	return image[:size]
}
