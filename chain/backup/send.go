package backup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"filippo.io/age"

	"sidecar/chain"
	"sidecar/chain/blob"
	"sidecar/chain/event"
	"sidecar/chain/history"
)

const (
	pointSize    = 24 << 20 // of receipts and content, past which a point ends
	objectCost   = 32 << 10 // what an object counts for, besides its bytes
	deepestDelta = 63
	shortestBase = 1 << 10
)

// sender makes the points of one round.
type sender struct {
	*round
	recipient age.Recipient
	contents  *history.Contents
	ledger    *ledger
	packer    blob.Packer
}

// part is some receipts of a point, and the content that they name.
type part struct {
	chain.Excerpt
	versions []version
}

// send adds points until the copy has the whole log.
func (r *round) send(ctx context.Context) (err error) {
	own, size := &r.Copy, r.log.Head().Size
	own.Lacking = slices.DeleteFunc(own.Lacking, func(digest event.Digest) bool { return r.shreds.gone[digest] })
	if own.End.Seq == size && len(own.Lacking) == 0 {
		return nil
	}
	s := &sender{round: r, ledger: readLedger(r.State, own.Sent)}
	s.recipient, err = parseRecipient(r.Recipient)
	if err != nil {
		return err
	}
	s.contents, err = history.OpenContents(r.State)
	if err != nil {
		return err
	}
	first := own.End.Seq
	r.Total.Store(size - first)
	for late := s.readable(own.Lacking); own.End.Seq < size || len(late) > 0; late = nil {
		r.Done.Store(own.End.Seq - first)
		if err := s.sendPoint(ctx, late); err != nil {
			return err
		}
	}
	own.FirstCost = cmp.Or(own.FirstCost, own.Cost)
	return nil
}

// readable returns the content, of some that was lacking, that has been stored again.
func (s *sender) readable(lacking []event.Digest) (versions []version) {
	for _, digest := range lacking {
		if _, err := s.contents.Read(digest); err == nil {
			versions = append(versions, version{digest: digest})
		}
	}
	return versions
}

// sendPoint stores one, and notes that:
//
//  1. note its name as pending: a crash leaves an object that the next round knows for its own, and removes
//  2. store it, and add to the ledger: entries past the noted count are not believed
//  3. note the copy's new end
func (s *sender) sendPoint(ctx context.Context, late []version) error {
	own := &s.Copy
	next := *own
	parts, err := s.gather(&next)
	if err != nil {
		return err
	}
	encrypted, err := s.encode(ctx, append(parts, part{versions: late}), &next)
	if err != nil {
		return err
	}
	p := point{copy: own.ID, number: own.Points, previous: own.Last, sum: sumOf(encrypted)}
	own.Pending = append(slices.Clone(own.Pending), p.name())
	if err := s.save(s.State); err != nil {
		return err
	}
	if err := s.store.put(ctx, p.name(), encrypted); err != nil {
		return err
	}
	next.Sent, err = s.ledger.save()
	if err != nil {
		return err
	}
	next.Points, next.Last = own.Points+1, p.sum
	next.Cost += int64(len(encrypted)) + objectCost
	s.Sent += int64(len(encrypted))
	*own = next
	return s.save(s.State)
}

// gather takes the receipts of one point, and moves a copy's end past them.
func (s *sender) gather(next *ownCopy) (parts []part, err error) {
	for size := int64(0); size < pointSize && next.End.Seq < s.log.Head().Size; {
		var p part
		p.Excerpt, next.End, err = s.log.Excerpt(next.End)
		if err != nil {
			return nil, err
		}
		next.Root = p.Head.Root
		size += int64(len(p.Lines))
		for line := range bytes.Lines(p.Lines) {
			if v, stored := versionIn(line); stored && !s.shreds.gone[v.digest] && !s.ledger.has[v.digest] {
				p.versions = append(p.versions, v)
				size += v.size
			} else if origin, adopted := originIn(line); adopted {
				next.Adopted = origin
			}
		}
		parts = append(parts, p)
	}
	return parts, nil
}

func (s *sender) encode(ctx context.Context, parts []part, next *ownCopy) ([]byte, error) {
	header := Header{Format: format, Key: s.log.Key(), Machine: s.Machine, Receipts: next.End.Seq, At: time.Now().UTC(), Adopted: next.Adopted}
	w, err := newPointWriter(s.recipient, header)
	if err != nil {
		return nil, err
	}
	lacking := map[event.Digest]bool{}
	for _, p := range parts {
		if len(p.Lines) > 0 {
			w.add(itemReceipts, p.Lines)
			w.add(itemCheckpoint, p.Head.Checkpoint)
		}
		for _, v := range p.versions {
			err := s.addVersion(ctx, w, v)
			if errors.Is(err, fs.ErrNotExist) || errors.Is(err, blob.ErrDamaged) {
				lacking[v.digest] = true
			} else if err != nil {
				_, _ = w.finish()
				return nil, err
			}
		}
	}
	for _, digest := range next.Lacking {
		lacking[digest] = true
	}
	next.Lacking = nil
	for digest := range lacking {
		if !s.ledger.has[digest] {
			next.Lacking = append(next.Lacking, digest)
		}
	}
	return w.finish()
}

// addVersion adds content as a delta on the last that was sent for its name, where that pays.
func (s *sender) addVersion(ctx context.Context, w *pointWriter, v version) error {
	if s.ledger.has[v.digest] || ctx.Err() != nil {
		return ctx.Err()
	}
	content, err := s.contents.Read(v.digest)
	if err != nil {
		return err
	}
	name := hashName(v.name)
	base, known := s.ledger.latest[name]
	var steps []byte
	if known && v.name != "" && base.depth < deepestDelta && len(content) >= shortestBase {
		steps = s.diff(content, base.digest)
	}
	if steps == nil || len(steps) > len(content)/3 {
		w.add(itemWhole, content)
		s.ledger.add(name, sent{digest: v.digest})
		return nil
	}
	w.add(itemDelta, delta{v.digest, base.digest, len(content), steps}.encode())
	s.ledger.add(name, sent{v.digest, base.depth + 1})
	return nil
}

// diff returns nil if the base is no longer to be had.
func (s *sender) diff(content []byte, base event.Digest) []byte {
	earlier, err := s.contents.Read(base)
	if err != nil {
		return nil
	}
	steps, _ := s.packer.Diff(content, earlier)
	return steps
}
