package history

import (
	"context"

	"sidecar/chain/blob"
)

// Compact gives back the space of records that were shredded or replaced, from each pack that has
// some share of them, as far as there is room to copy the other records. It may run beside what [Store.Pack] may.
func (s *Store) Compact(ctx context.Context, turn Turn, least blob.Waste) error {
	// After a disk's fault, one round leaves waste of its own: earlier copies, and keys that only seemed to be zeroed.
	for range 2 {
		sparse, err := blob.SparsePacks(blobsDir(s.dir), least)
		if err != nil {
			return err
		}
		if len(sparse) == 0 {
			break
		}
		// The last comes first, or what is copied into it would be copied again.
		for _, pack := range sparse {
			if pack.Live > 0 && !s.hasRoom(pack.Live) {
				return nil
			}
			if err := s.evacuate(ctx, turn, pack.Pack); err != nil {
				return err
			}
		}
	}
	return turn(func() error { return s.note((*fold).noteCompacted) })
}

// noteCompacted ends the backlog only now, so that a run which was cut short before this is taken up again.
func (f *fold) noteCompacted() {
	if f.bucket(looseBucket).isEmpty() {
		f.progress().Backlog = Backlog{}
	}
}

// evacuate moves a pack's records to the last one, and removes it.
func (s *Store) evacuate(ctx context.Context, turn Turn, pack uint32) error {
	var end blob.Place
	err := turn(func() (err error) {
		end, err = s.blobs.Leave(pack)
		return err
	})
	if err != nil {
		return err
	}
	if err := s.copyOut(ctx, turn, pack); err != nil {
		return err
	}
	return turn(func() error {
		defer s.spares.Forget()
		err := s.note(func(f *fold) {
			f.bucket(packsBucket).delete(packKey(pack))
			if p := f.progress(); p.KeysEnd.Pack <= pack {
				p.KeysEnd = blob.Place{Pack: end.Pack}
			}
		})
		if err != nil {
			return err
		}
		return s.blobs.Remove(pack)
	})
}

func (s *Store) copyOut(ctx context.Context, turn Turn, pack uint32) error {
	dir := blobsDir(s.dir)
	live, err := blob.KeysOf(dir, pack)
	if err != nil {
		return err
	}
	copies, err := blob.CopiesOf(dir, pack, live)
	if err != nil {
		return err
	}
	packs := blob.OpenPacks(dir)
	defer packs.Close()
	w := rewriter{store: s, turn: turn}
	for _, stored := range live {
		if err := ctx.Err(); err != nil {
			return err
		}
		record, err := packs.Copy(stored.Digest, stored.Place)
		if err != nil {
			return err
		}
		r := replacement{digest: stored.Digest, records: []blob.Sealed{record}, old: []blob.Place{stored.Place}}
		if earlier, isCopied := copies[stored.Place]; isCopied {
			r.old = append(r.old, earlier)
		}
		if err := w.add(r); err != nil {
			return err
		}
	}
	return w.flush()
}
