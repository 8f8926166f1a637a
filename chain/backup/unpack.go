package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync/atomic"
	"time"

	"sidecar/chain"
	"sidecar/chain/blob"
	"sidecar/chain/event"
	"sidecar/chain/history"
)

// Unpacked is a copy as far as it could be read.
type Unpacked struct {
	Log      string     // a folder that holds its log, as a [chain.Mirror] does
	Head     chain.Head // of that
	At       time.Time  // when its last point was made
	Versions int        // that read back
	Lacking  int        // that its receipts call stored, and that do not
	Damage   error      // why it ends before the copy does; nil if it does not
}

// Unpack puts a copy's versions in a folder's blobs/, and its log in a folder beside that. It checks each checkpoint, and
// reads each version back. A point that is missing or changed ends it, at the one before. It counts the receipts in done.
func (s *Source) Unpack(ctx context.Context, c Copy, dir string, done *atomic.Int64) (u Unpacked, err error) {
	u.Log = filepath.Join(dir, "copied")
	w := unpacker{key: c.Key, done: done}
	w.log, err = chain.OpenMirror(u.Log, c.Key)
	if err != nil {
		return u, err
	}
	defer func() { err = errors.Join(err, w.log.Close()) }()
	w.blobs, err = blob.OpenWriter(filepath.Join(dir, "blobs"))
	if err != nil {
		return u, err
	}
	defer func() { err = errors.Join(err, w.blobs.Close()) }()

	run := longestRun(c.points)
	if len(run) <= c.points[len(c.points)-1].number {
		u.Damage = damaged("point %d of %s is missing", len(run), c.ID)
	}
	for _, p := range run {
		r, err := s.open(ctx, p)
		if errors.As(err, new(*DamageError)) {
			u.Damage = err
			break
		} else if err != nil {
			return u, err
		}
		if err := w.take(p, r); err != nil {
			return u, err
		}
		u.At = r.At
	}
	u.Head = w.log.Head()
	if u.Head.Size == 0 {
		return u, fmt.Errorf("%w, so none of it can be read", cmp.Or(u.Damage, damaged("it has no receipts")))
	}
	report, err := history.VerifyCopied(u.Log, dir, u.Head)
	u.Versions, u.Lacking = report.Verified, len(report.Damaged)
	return u, err
}

type unpacker struct {
	key   string
	log   *chain.Mirror
	blobs *blob.Writer
	done  *atomic.Int64
	lines []byte // that wait for their checkpoint
}

func (w *unpacker) take(p point, r *pointReader) error {
	defer r.zstd.Close()
	for {
		kind, data, err := r.next()
		if errors.Is(err, io.EOF) {
			return w.blobs.Sync()
		}
		if err == nil {
			err = w.takeItem(kind, data)
		}
		if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, chain.ErrDiverges) || errors.Is(err, chain.ErrBadExcerpt) {
			return damaged("%s was not written by the record that it claims: %v", p.name(), err)
		} else if err != nil {
			return err
		}
	}
}

func (w *unpacker) takeItem(kind byte, data []byte) error {
	switch kind {
	case itemReceipts:
		w.lines = data
		return nil
	case itemCheckpoint:
		head, err := chain.HeadSignedBy(w.key, data)
		if err != nil {
			return errors.Join(chain.ErrBadExcerpt, err)
		}
		w.done.Store(head.Size)
		return w.log.Append(chain.Excerpt{From: w.log.Head().Size, Lines: w.lines, Head: head})
	case itemWhole:
		return w.store(blob.Seal(event.Sum(data), data, blob.Thorough))
	case itemDelta:
		d, err := decodeDelta(data)
		if err != nil {
			return err
		}
		return w.store(blob.SealDelta(d.digest, d.size, d.base, d.steps))
	}
	return io.ErrUnexpectedEOF
}

func (w *unpacker) store(record blob.Sealed, err error) error {
	if err != nil {
		return err
	}
	defer record.Release()
	return w.blobs.Add(record)
}
