package blob

import (
	"errors"
	"io/fs"
	"os"
	"slices"

	"sidecar/chain/durable"
	"sidecar/chain/event"
)

// Usage returns the bytes that the packs and their keys take.
func Usage(dir string) (total int64, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			total += info.Size()
		}
	}
	return total, err
}

// Footprint returns the bytes that removing a record gives back.
func (s Stored) Footprint() int64 { return s.Size + slotSize }

// Shred zeroes the keys of all records of the content that is doomed. A crash leaves each key whole or zeroed.
//
// It also writes over every key that reads as zeroed. One whose zeroing was
// killed, or whose sync failed, may be so only in memory.
func (w *Writer) Shred(doomed func(event.Digest) bool) error {
	packs, err := listPacks(w.dir)
	if err != nil {
		return err
	}
	for _, pack := range packs {
		slots, err := slotsWhere(w.dir, pack, func(slot []byte) bool {
			k, whole := parseKey(slot)
			return isZeroed(slot) || whole && doomed(k.digest)
		})
		if err != nil {
			return err
		}
		if err := zeroSlots(keysPath(w.dir, pack), slots); err != nil {
			return err
		}
	}
	return nil
}

// isZeroed goes by the digest alone, so that a write that was cut short after that is done again.
func isZeroed(slot []byte) bool { return event.Digest(slot) == event.Digest{} }

// slotsWhere returns the numbers of a pack's slots that pass a test.
func slotsWhere(dir string, pack uint32, test func(slot []byte) bool) (slots []uint32, err error) {
	keys, err := os.ReadFile(keysPath(dir, pack))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for slot := range len(keys) / slotSize {
		if test(keys[slot*slotSize:][:slotSize]) {
			slots = append(slots, uint32(slot))
		}
	}
	return slots, err
}

// Retire zeroes the keys of records that others have replaced. It spares a place that holds no key to the content.
func (w *Writer) Retire(records map[event.Digest][]Place) error {
	packs := OpenPacks(w.dir)
	defer packs.Close()
	slots := map[uint32][]uint32{}
	for digest, places := range records {
		for _, at := range places {
			_, err := packs.key(digest, at)
			if err == nil {
				slots[at.Pack] = append(slots[at.Pack], at.Slot)
			} else if !errors.Is(err, ErrDamaged) {
				return err
			}
		}
	}
	for pack, inPack := range slots {
		if err := zeroSlots(keysPath(w.dir, pack), inPack); err != nil {
			return err
		}
	}
	return nil
}

// zeroSlots writes each run of slots at once, and syncs.
func zeroSlots(path string, slots []uint32) error {
	if len(slots) == 0 {
		return nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	slices.Sort(slots)
	for len(slots) > 0 {
		run := 1
		for run < len(slots) && slots[run] == slots[0]+uint32(run) {
			run++
		}
		if _, err := file.WriteAt(make([]byte, run*slotSize), int64(slots[0])*slotSize); err != nil {
			return err
		}
		slots = slots[run:]
	}
	return durable.Sync(file)
}
