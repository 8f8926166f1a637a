package history

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"sidecar/chain"
	"sidecar/chain/blob"
	"sidecar/chain/event"
)

// Pack stores some of the lineages that have changed as they should be, and reports whether more remain.
// It returns after a second or two, unless one lineage takes longer. [Store.Compact] then gives the space back.
//
// It may run beside commits, but not beside another Pack, a Compact, a Detach or a Destroy.
func (s *Store) Pack(ctx context.Context, turn Turn) (more bool, err error) {
	const mostNames, enough = 2048, 2 * time.Second
	began := time.Now()
	p, err := s.planPacking(turn, nil, func(snapshot *Snapshot) []string { return snapshot.looseNames(mostNames) })
	if err != nil {
		return false, err
	}
	defer p.packs.Close()
	p.mayWait = true
	var packed []string
	for _, name := range p.names {
		if err := p.pack(ctx, name); err != nil {
			return false, err
		}
		packed = append(packed, name)
		if time.Since(began) > enough {
			break
		}
	}
	if err := p.flush(); err != nil {
		return false, err
	}
	more = len(packed) < len(p.names) || len(packed) == mostNames
	return more, turn(func() error { return s.note(func(f *fold) { f.notePacked(packed, p.planned, more) }) })
}

// PackAlone packs and compacts all that waits, for a caller who is the store's only user.
func (s *Store) PackAlone(ctx context.Context) (err error) {
	for more := true; more && err == nil; {
		more, err = s.Pack(ctx, atOnce)
	}
	if err != nil && !errors.Is(err, ErrNoRoom) {
		return err
	}
	return s.Compact(ctx, atOnce, blob.MuchWaste)
}

// Detach stores anew, on other bases, the deltas that rest on content which is about
// to be shredded. Without it [Store.Destroy] would have to store them whole.
func (s *Store) Detach(ctx context.Context, turn Turn, doomed map[event.Digest]bool) error {
	p, err := s.planPacking(turn, doomed, func(snapshot *Snapshot) []string { return snapshot.claimants(doomed) })
	if err != nil {
		return err
	}
	defer p.packs.Close()
	for _, name := range p.names {
		if err := p.pack(ctx, name); err != nil {
			return err
		}
	}
	return p.flush()
}

// looseNames returns some of them. Each round of packing goes on from the last, so that busy names starve no others.
func (s *Snapshot) looseNames(most int) (names []string) {
	for name := range s.bucket(looseBucket).seekPrefix("", string(s.progress().PackedUpTo)) {
		names = append(names, string(name))
		if len(names) == most {
			break
		}
	}
	return names
}

func (s *Snapshot) claimants(contents map[event.Digest]bool) []string {
	names := map[string]bool{}
	for digest := range contents {
		if key, claimed := s.claimant(digest); claimed {
			names[versionName(key)] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// notePacked leaves loose the names that have changed since they were planned for.
func (f *fold) notePacked(names []string, planned chain.Position, more bool) {
	loose, p := f.bucket(looseBucket), f.progress()
	for _, name := range names {
		if since := loose.get([]byte(name)); since != nil && bytesInt64(since) <= planned.Seq {
			loose.delete([]byte(name))
		}
	}
	if more {
		p.PackedUpTo = event.Text(names[len(names)-1] + "\x00")
		return
	}
	p.PackedUpTo, p.Backlog.Bytes = "", 0
}

// packing is one round of it.
type packing struct {
	rewriter
	planned  chain.Position
	names    []string
	lineages map[string][]*member

	packs   *blob.Packs
	packer  blob.Packer
	last    *member // which was just read, and is often the next one's base
	content []byte
}

func (s *Store) planPacking(turn Turn, doomed map[event.Digest]bool, choose func(*Snapshot) []string) (*packing, error) {
	// A turn mends a store that has failed, whose index may lack a shred.
	if err := turn(func() error { return nil }); err != nil {
		return nil, err
	}
	p := &packing{lineages: map[string][]*member{}, packs: blob.OpenPacks(blobsDir(s.dir))}
	err := s.View(func(snapshot *Snapshot) error {
		p.planned, p.names = snapshot.End(), choose(snapshot)
		older := map[event.Digest]bool{}
		for _, name := range p.names {
			members := snapshot.lineage(name, doomed)
			p.lineages[name] = members
			for _, m := range members[:max(len(members)-1, 0)] {
				older[m.digest] = true
			}
		}
		whole := snapshot.mustBeWhole(older)
		for _, members := range p.lineages {
			arrange(members, whole)
		}
		return nil
	})
	p.rewriter = rewriter{store: s, turn: turn, named: s.NamedSince(p.planned)}
	return p, err
}

// pack goes from the latest back, so that each base is as it should be before anything rests on it.
func (p *packing) pack(ctx context.Context, name string) error {
	for _, m := range slices.Backward(p.lineages[name]) {
		if err := ctx.Err(); err != nil {
			return err
		}
		places, err := Ask(&p.store.Reader, func(s *Snapshot) []blob.Place { return s.places(m.digest) })
		if err != nil {
			return err
		}
		if p.isInPlace(m, places) {
			continue
		}
		r, err := p.encode(m)
		if errors.Is(err, blob.ErrDamaged) {
			continue // an audit tells of that, and what cannot be read stays as it is
		} else if err != nil {
			return err
		}
		r.old = places
		if err := p.add(r); err != nil {
			return err
		}
	}
	return nil
}

// isInPlace reports whether a member has just the records that it should.
func (p *packing) isInPlace(m *member, places []blob.Place) bool {
	wanted := blob.Form{Tight: true}
	if m.base != nil {
		wanted.Base = m.base.digest
	}
	for _, at := range places {
		form, err := p.packs.Form(m.digest, at)
		if err == nil && m.copies() > 1 {
			_, err = p.packs.Copy(m.digest, at) // a twin is of use only if it is sound
		}
		if err != nil || form != wanted {
			return false
		}
	}
	return len(places) == m.copies()
}

// encode makes a member's records. One whose base cannot be read is kept whole.
func (p *packing) encode(m *member) (replacement, error) {
	var base []byte
	var err error
	if m.base != nil {
		base, err = p.read(m.base)
	}
	if err != nil && !errors.Is(err, blob.ErrDamaged) {
		return replacement{}, err
	}
	r := replacement{digest: m.digest, isDelta: m.base != nil && err == nil}
	content, err := p.read(m)
	if err != nil {
		return r, err
	}
	var record blob.Sealed
	if r.isDelta {
		record, err = p.packer.Delta(m.digest, content, m.base.digest, base)
	} else {
		record, err = p.packer.Whole(m.digest, content)
	}
	r.records = []blob.Sealed{record}
	if err == nil && m.copies() > 1 {
		record, err = record.Twin()
		r.records = append(r.records, record)
	}
	return r, err
}

func (p *packing) read(m *member) ([]byte, error) {
	if m == p.last {
		return p.content, nil
	}
	content, err := p.store.readStored(p.packs, m.digest)
	if err == nil {
		p.last, p.content = m, content
	}
	return content, err
}
