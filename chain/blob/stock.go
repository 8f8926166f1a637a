package blob

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"

	"sidecar/chain/event"
)

// Extent is the length of a pack, and of its key file.
type Extent struct{ Pack, Keys int64 }

// Covers reports whether both files are at least as long as another extent says.
func (e Extent) Covers(other Extent) bool { return e.Pack >= other.Pack && e.Keys >= other.Keys }

// Extent returns how long a version's files must be to hold it.
func (s Stored) Extent() Extent {
	return Extent{Pack: s.key.offset + s.Size, Keys: int64(s.Place.Next().Slot) * slotSize}
}

// ExtentOf returns how long a pack's files are. One that is missing is empty.
func ExtentOf(dir string, pack uint32) Extent {
	return Extent{Pack: sizeOf(packPath(dir, pack)), Keys: sizeOf(keysPath(dir, pack))}
}

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// Stock is what the packs hold.
type Stock struct {
	Sound   map[event.Digest]bool // the content that can be had from them
	Worn    []event.Digest        // content of which some record is damaged, though another may serve
	Extents map[uint32]Extent

	deltas map[event.Digest][]event.Digest // the sound ones, by base
}

// TakeStock reads every key and header. If deep, it also authenticates every record,
// which finds any changed byte without the cost of decompressing it.
func TakeStock(dir string, deep bool) (Stock, error) {
	stock := Stock{Sound: map[event.Digest]bool{}, Extents: map[uint32]Extent{}, deltas: map[event.Digest][]event.Digest{}}
	packs, err := listPacks(dir)
	for i := 0; i < len(packs) && err == nil; i++ {
		err = stock.addPack(dir, packs[i], deep)
	}
	for base := range stock.deltas {
		if stock.Sound[base] {
			stock.addDeltasOf(base)
		}
	}
	return stock, err
}

func (s *Stock) addDeltasOf(base event.Digest) {
	for _, digest := range s.deltas[base] {
		if !s.Sound[digest] {
			s.Sound[digest] = true
			s.addDeltasOf(digest)
		}
	}
}

func (s *Stock) addPack(dir string, pack uint32, deep bool) error {
	all, err := KeysOf(dir, pack)
	if err != nil {
		return err
	}
	s.Extents[pack] = ExtentOf(dir, pack) // after the keys, each of which is written after its record
	sound := make([]bool, s.Extents[pack].Keys/slotSize)
	add := func(stored Stored, form Form) {
		if !s.Extents[pack].Covers(stored.Extent()) {
			return
		}
		sound[stored.Place.Slot] = true
		if form.IsWhole() {
			s.Sound[stored.Digest] = true
		} else {
			s.deltas[form.Base] = append(s.deltas[form.Base], stored.Digest)
		}
	}
	if deep {
		err = authenticate(packPath(dir, pack), all, add)
	} else {
		err = readForms(dir, all, add)
	}
	for _, stored := range all {
		if slot := int(stored.Place.Slot); slot >= len(sound) || !sound[slot] {
			s.Worn = append(s.Worn, stored.Digest)
		}
	}
	return err
}

// Deltas returns the content that has a record on each base. It reads every key and header.
func Deltas(dir string) (map[event.Digest][]event.Digest, error) {
	stock, err := TakeStock(dir, false)
	return stock.deltas, err
}

// readForms tells of each record that has a header.
func readForms(dir string, all []Stored, found func(Stored, Form)) error {
	packs := OpenPacks(dir)
	defer packs.Close()
	for _, stored := range all {
		form, err := packs.formOf(stored.Place.Pack, stored.key)
		if err == nil {
			found(stored, form)
		} else if !errors.Is(err, ErrDamaged) {
			return err
		}
	}
	return nil
}

// authenticate reads a pack from start to end, and tells of each record that is unchanged.
func authenticate(path string, all []Stored, sound func(Stored, Form)) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	records := bufio.NewReaderSize(file, bufferSize)
	var record []byte
	var offset int64
	for _, stored := range all {
		if stored.key.offset < offset { // the pack was once cut short, and then appended to
			offset = 0
			records.Reset(io.NewSectionReader(file, 0, math.MaxInt64))
		}
		record = slices.Grow(record[:0], stored.key.length)[:stored.key.length]
		skipped, _ := records.Discard(int(stored.key.offset - offset))
		read, err := io.ReadFull(records, record)
		offset += int64(skipped + read)
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return err
		}
		if err == nil {
			_, err = open(record, stored.key.secret)
		}
		if err == nil {
			sound(stored, formOf(record))
		}
	}
	return nil
}
