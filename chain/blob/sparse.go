package blob

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"sidecar/chain/durable"
)

// The space of records that have no key comes back when the other records of their pack are copied
// to the last one, and its files are removed. The caller copies, so that it can index as it goes.

// Sparse is a pack that is worth emptying.
type Sparse struct {
	Pack uint32
	Live int64 // the bytes to copy
}

// Waste is the share of a pack, with its key file, that must be dead for it to be worth emptying.
type Waste float64

// Copying a pack for less than a twentieth is seldom worth it.
const (
	MuchWaste Waste = 0.05
	AnyWaste  Waste = 0
)

// SparsePacks returns those that have some waste, the last first.
// It leaves out a damaged pack, which stays as evidence.
func SparsePacks(dir string, least Waste) (sparse []Sparse, err error) {
	packs, err := listNumbered(dir, ".pack")
	if err != nil {
		return nil, err
	}
	for _, pack := range slices.Backward(packs) {
		extent := ExtentOf(dir, pack)
		size := extent.Pack + extent.Keys
		live, err := KeysOf(dir, pack)
		if err != nil {
			return nil, err
		}
		dead := size
		for _, stored := range live {
			dead -= stored.Footprint()
		}
		if dead <= 0 || float64(dead) < float64(least)*float64(size) {
			continue
		}
		sound, err := isSound(dir, pack, live)
		if err != nil {
			return nil, err
		}
		if sound {
			sparse = append(sparse, Sparse{pack, size - dead})
		}
	}
	return sparse, nil
}

// isSound reports whether each slot of a pack is zeroed, or is the key of an unchanged record.
func isSound(dir string, pack uint32, live []Stored) (bool, error) {
	torn, err := slotsWhere(dir, pack, func(slot []byte) bool {
		_, whole := parseKey(slot)
		return !whole && !isZeroed(slot)
	})
	if err != nil || len(torn) > 0 {
		return false, err
	}
	sound := 0
	err = authenticate(packPath(dir, pack), live, func(Stored, Form) { sound++ })
	return sound == len(live), err
}

// CopiesOf returns where later packs have the very same records, by their places in this one.
// A crash in the middle of copying leaves some.
func CopiesOf(dir string, pack uint32, live []Stored) (map[Place]Place, error) {
	places := map[[keySize]byte]Place{}
	for _, stored := range live {
		places[stored.key.secret] = stored.Place
	}
	copies := map[Place]Place{}
	for later, err := range Keys(dir, Place{Pack: pack + 1}) {
		if err != nil {
			return nil, err
		}
		if at, isCopy := places[later.key.secret]; isCopy {
			copies[at] = later.Place
		}
	}
	return copies, nil
}

// Leave has the writer add no more to a pack. It returns the place of the next key.
func (w *Writer) Leave(pack uint32) (Place, error) {
	var err error
	if pack == w.next.Pack {
		err = w.sync(0)
	}
	return w.next, err
}

// Remove deletes a pack that the writer has left, unless some key to it remains.
// A crash leaves a pack with nothing in it.
func (w *Writer) Remove(pack uint32) error {
	live, err := KeysOf(w.dir, pack)
	if err != nil || len(live) > 0 {
		return err
	}
	zeroed, err := slotsWhere(w.dir, pack, isZeroed)
	if err != nil {
		return err
	}
	// Once more, as in Shred, or a version that is purged later might keep a key in free blocks.
	if err := zeroSlots(keysPath(w.dir, pack), zeroed); err != nil {
		return err
	}
	for _, path := range []string{keysPath(w.dir, pack), packPath(w.dir, pack)} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return durable.SyncDir(w.dir)
}
