package chain

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"golang.org/x/mod/sumdb/tlog"

	"sidecar/chain/durable"
	"sidecar/chain/event"
)

// MaxBatch bounds the bytes appended under one signature, and so one line too.
// It is part of the format: a longer unsigned tail is not the work of a crash.
const MaxBatch = 1 << 20

// Entry is what a caller gives of a receipt. The log adds the envelope.
type Entry struct {
	ID      string // empty means a new one
	Type    event.Type
	Payload []byte    // compact JSON
	Causes  []string  // ids besides that of the previous receipt
	At      time.Time // zero means now

	// Vouched spares a payload from validation, which takes longer than all else here.
	// It is for a shape that no value can make invalid.
	Vouched bool
}

// Check returns the error for which [Log.Append] would refuse the entry.
func (e Entry) Check() error {
	trial := Log{host: strings.Repeat("0", 64), prevID: uuid.NewString(), lines: stretch{end: Position{Seq: 1 << 50}}}
	_, err := trial.format([]Entry{e})
	return err
}

// Receipt is an event and the line that holds it.
type Receipt struct {
	event.Event
	Line Line
	leaf tlog.Hash
}

// Log appends to a chain. It is not safe for concurrent use.
type Log struct {
	dir  string
	keys keyPair
	host string
	head *os.File

	segment     *os.File // the last one; nil while the log is empty
	segmentSize int64

	lines  stretch // all of them
	prevID string
	signed []byte // their checkpoint

	failure error
}

// Open verifies the locked folder's chain, starting one if there is none, and
// repairs what a crash left. It returns a [*HoldError] for any other damage.
func Open(lock *Lock) (*Log, error) {
	err := checkState(lock.dir)
	switch {
	case errors.Is(err, ErrUnfinished):
		err = moveIn(lock.dir)
	case errors.Is(err, errGone):
		err = missing(lock.dir).Err()
	case errors.Is(err, ErrNoRecord):
		var keys keyPair
		keys, err = newKeyPair()
		if err == nil {
			err = replaceChain(lock.dir, keys, "", func(*Log) error { return nil })
		}
	}
	if err != nil {
		return nil, err
	}
	_ = os.RemoveAll(filepath.Join(lock.dir, stagingDir)) // an adoption that was cut short may have left all its versions
	l, err := openLog(lock.dir)
	if err != nil {
		return nil, err
	}
	if err := upgrade(lock.dir); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

func openLog(dir string) (*Log, error) {
	a, err := auditWritable(dir, nil)
	if err != nil {
		return nil, err
	}
	if err := a.Err(); err != nil {
		return nil, err
	}
	l := &Log{dir: dir, host: a.Head.Host, lines: a.lines, signed: a.Head.Checkpoint}
	if l.keys, err = loadKeyPair(dir); err != nil {
		return nil, err
	}
	if a.lines.end.Seq > 0 {
		last, err := event.Parse(a.last.Bytes)
		if err != nil {
			return nil, fmt.Errorf("receipt %d: %w", a.last.Seq, err)
		}
		l.prevID = last.ID
	}
	if l.head, err = os.OpenFile(filepath.Join(dir, headFile), os.O_RDWR, 0); err != nil {
		return nil, err
	}
	if err := l.repair(a); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return l, nil
}

// auditWritable is the lock holder's audit, which also needs the signing key.
func auditWritable(dir string, checkpoint []byte) (*audit, error) {
	a, err := auditLog(dir, checkpoint)
	if err != nil || a.Verdict.ForbidsWriting() {
		return a, err
	}
	a.Report = CheckSigner(dir, a.Report)
	return a, nil
}

// CheckSigner turns a report into a hold if the signing key is gone, since no new head could be signed.
func CheckSigner(dir string, report Report) Report {
	if _, err := loadKeyPair(dir); errors.Is(err, errBadKey) && !IsMirror(dir) {
		report.Verdict, report.Detail = HeadDamaged, err.Error()+", so no new head can be signed"
	}
	return report
}

// Checkpoint returns the signed head, as a C2SP checkpoint.
func (l *Log) Checkpoint() []byte { return l.signed }

// End returns the position after the last receipt.
func (l *Log) End() Position { return l.lines.end }

// Append commits entries, in as few batches as [MaxBatch] allows, and returns
// once all are durable and signed. After an error some may have been committed;
// the Log is then of no more use, and [Open] finds out how far it got.
func (l *Log) Append(entries ...Entry) ([]Receipt, error) {
	if l.failure != nil {
		return nil, l.failure
	}
	receipts, err := l.format(entries)
	if err != nil {
		return nil, err
	}
	var batch []byte
	for rest := receipts; len(rest) > 0 && l.failure == nil; {
		batch = slices.Grow(batch[:0], min(MaxBatch, len(rest)*len(rest[0].Line.Bytes)*5/4))
		firstSeq := rest[0].Seq
		for len(rest) > 0 && len(batch)+len(rest[0].Line.Bytes) < MaxBatch {
			batch = append(append(batch, rest[0].Line.Bytes...), '\n')
			l.lines.add(rest[0].Line, rest[0].leaf)
			l.prevID = rest[0].ID
			rest = rest[1:]
		}
		var slot []byte
		slot, l.failure = l.keys.signSlot(Head{Host: l.host, Size: l.lines.end.Seq, Root: l.lines.root()})
		if l.failure == nil {
			l.failure = l.commit(batch, firstSeq, slot)
		}
	}
	if l.failure != nil {
		return nil, l.failure
	}
	return receipts, nil
}

// format makes the lines. It changes nothing, so a bad entry uses up no seq.
func (l *Log) format(entries []Entry) ([]Receipt, error) {
	receipts := make([]Receipt, len(entries))
	next, prev, prevID, now := l.lines.end, l.lines.leaf, l.prevID, time.Now()
	for i, entry := range entries {
		e := event.Event{ID: entry.ID, Host: l.host, Seq: next.Seq, Type: entry.Type, Payload: entry.Payload}
		if e.ID == "" {
			e.ID = uuid.NewString()
		}
		if prevID != "" {
			e.Causes = []string{prevID}
		}
		for _, cause := range entry.Causes {
			if cause != prevID {
				e.Causes = append(e.Causes, cause)
			}
		}
		e.At = entry.At
		if e.At.IsZero() {
			e.At = now
		}
		e.At = time.UnixMilli(e.At.UnixMilli())
		line := Line{next, formatLine(e, prev)}
		if len(line.Bytes) >= MaxBatch || bytes.IndexByte(line.Bytes, '\n') >= 0 {
			return nil, fmt.Errorf("a %s receipt of %d bytes does not fit on one line", e.Type, len(line.Bytes))
		}
		if !entry.Vouched {
			if err := event.Validate(line.Bytes); err != nil {
				return nil, fmt.Errorf("invalid %s receipt: %w", e.Type, err)
			}
		}
		next, prev, prevID = line.End(), line.Leaf(), e.ID
		receipts[i] = Receipt{Event: e, Line: line, leaf: prev}
	}
	return receipts, nil
}

// commit makes one batch durable, with the slot that signs it:
//
//  1. write the lines and sync: a crash leaves an uncommitted tail
//  2. write slot A and sync: a crash may tear A, and B still signs the old lines
//  3. write slot B and sync: a crash may tear B, and A signs the new lines
func (l *Log) commit(lines []byte, firstSeq int64, slot []byte) error {
	if err := l.checkUndisturbed(); err != nil {
		return err
	}
	if l.segment == nil || l.segmentSize >= segmentSize {
		if err := l.useSegment(Segment{Path: segmentPath(l.dir, firstSeq)}, os.O_EXCL); err != nil {
			return err
		}
	}
	if err := durable.WriteAt(l.segment, lines, l.segmentSize); err != nil {
		return err
	}
	l.segmentSize += int64(len(lines))
	if err := durable.WriteAt(l.head, slot, 0); err != nil {
		return err
	}
	l.signed = unpackSlot(slot)
	return durable.WriteAt(l.head, slot, slotSize)
}

// checkUndisturbed keeps the log from acknowledging writes to files that were
// removed or replaced under it, and from writing over someone else's bytes.
func (l *Log) checkUndisturbed() error {
	if err := durable.StillNamed(l.head); err != nil || l.segment == nil {
		return err
	}
	if size, err := l.segment.Seek(0, io.SeekEnd); err != nil || size != l.segmentSize {
		return fmt.Errorf("%s was changed by another program", l.segment.Name())
	}
	return durable.StillNamed(l.segment)
}

func (l *Log) useSegment(segment Segment, flag int) error {
	file, err := durable.Create(segment.Path, flag)
	if err != nil {
		return err
	}
	if l.segment != nil {
		_ = l.segment.Close() // every write to it was synced
	}
	l.segment, l.segmentSize = file, segment.Size
	return nil
}

// Close closes the files. The lock stays held.
func (l *Log) Close() error {
	err := l.head.Close()
	if l.segment != nil {
		err = errors.Join(err, l.segment.Close())
	}
	return err
}
