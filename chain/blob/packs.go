package blob

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"

	"sidecar/chain/event"
)

// ErrNoKey means that no record of some content is known.
var ErrNoKey = fmt.Errorf("%w: its key is missing", ErrDamaged)

// Finder returns the places of a content's records, oldest first.
type Finder func(event.Digest) []Place

// Packs reads records. It keeps the files open, and so would not notice one being
// replaced: use it for one job, from one goroutine, and close it.
type Packs struct {
	dir   string
	files map[string]*os.File

	recent *recent
}

// OpenPacks returns a reader of the packs in a folder.
func OpenPacks(dir string) *Packs { return &Packs{dir: dir, files: map[string]*os.File{}} }

// Close closes the files. The reader opens them again if it is used.
func (p *Packs) Close() {
	for _, file := range p.files {
		_ = file.Close()
	}
	clear(p.files)
}

// Read returns the content that has a digest, having checked it. It tries each record of that content
// and of its bases, the latest first. However long the way, it holds one base and one record at a time.
func (p *Packs) Read(digest event.Digest, find Finder) ([]byte, error) {
	content, err := p.rebuild(digest, find, map[event.Digest]bool{})
	if err == nil && event.Sum(content) != digest {
		return nil, fmt.Errorf("%w: what is stored has another digest", ErrDamaged)
	}
	return content, err
}

// rebuild asks for no content twice, which bounds the search among damaged records.
func (p *Packs) rebuild(digest event.Digest, find Finder, asked map[event.Digest]bool) ([]byte, error) {
	if content, found := p.recent.get(digest); found {
		return content, nil
	}
	asked[digest] = true
	var damage []error
	for _, at := range slices.Backward(find(digest)) {
		content, err := p.rebuildFrom(digest, at, find, asked)
		if err == nil {
			p.recent.add(digest, content)
		}
		if !errors.Is(err, ErrDamaged) {
			return content, err
		}
		damage = append(damage, err)
	}
	if len(damage) == 0 {
		return nil, ErrNoKey
	}
	return nil, damage[0]
}

func (p *Packs) rebuildFrom(digest event.Digest, at Place, find Finder, asked map[event.Digest]bool) ([]byte, error) {
	const short = 64 << 10 // a longer delta is read again, rather than held while its base is rebuilt
	record, err := p.open(digest, at)
	if err != nil {
		return nil, err
	}
	var base []byte
	if form := formOf(record.header); !form.IsWhole() {
		if asked[form.Base] {
			return nil, fmt.Errorf("%w: its base cannot be read", ErrDamaged)
		}
		if len(record.body) > short {
			record = opened{}
		}
		base, err = p.rebuild(form.Base, find, asked)
	}
	if err == nil && record.header == nil {
		record, err = p.open(digest, at)
	}
	if err != nil {
		return nil, err
	}
	content, err := record.decode(base)
	if err != nil {
		return nil, p.changed(at)
	}
	return content, nil
}

func (p *Packs) open(digest event.Digest, at Place) (opened, error) {
	sealed, err := p.sealed(digest, at)
	if err != nil {
		return opened{}, err
	}
	record, err := open(sealed.record, sealed.key)
	if err != nil {
		return opened{}, p.changed(at)
	}
	return record, nil
}

func (p *Packs) changed(at Place) error {
	return fmt.Errorf("%w: its bytes in %s were changed", ErrDamaged, packPath(p.dir, at.Pack))
}

// Form returns how the record at a place holds some content. It reads the header alone, and so vouches for nothing.
func (p *Packs) Form(digest event.Digest, at Place) (Form, error) {
	k, err := p.key(digest, at)
	if err != nil {
		return Form{}, err
	}
	return p.formOf(at.Pack, k)
}

func (p *Packs) formOf(pack uint32, k key) (Form, error) {
	header, err := p.readAt(packPath(p.dir, pack), k.offset, min(k.length, deltaHeaderSize))
	if err != nil {
		return Form{}, err
	}
	return formOf(header), nil
}

// Copy returns the record at a place, having authenticated it.
func (p *Packs) Copy(digest event.Digest, at Place) (Sealed, error) {
	sealed, err := p.sealed(digest, at)
	if err != nil {
		return Sealed{}, err
	}
	if _, err := open(slices.Clone(sealed.record), sealed.key); err != nil {
		return Sealed{}, p.changed(at)
	}
	return sealed, nil
}

func (p *Packs) sealed(digest event.Digest, at Place) (Sealed, error) {
	k, err := p.key(digest, at)
	if err != nil {
		return Sealed{}, err
	}
	record, err := p.readAt(packPath(p.dir, at.Pack), k.offset, k.length)
	return Sealed{digest: digest, key: k.secret, record: record}, err
}

func (p *Packs) key(digest event.Digest, at Place) (key, error) {
	slot, err := p.readAt(keysPath(p.dir, at.Pack), int64(at.Slot)*slotSize, slotSize)
	if err != nil {
		return key{}, err
	}
	k, ok := parseKey(slot)
	if !ok || k.digest != digest || k.secret == [keySize]byte{} {
		return key{}, fmt.Errorf("%w: its key is gone from %s", ErrDamaged, keysPath(p.dir, at.Pack))
	}
	return k, nil
}

func (p *Packs) readAt(path string, offset int64, length int) ([]byte, error) {
	file, err := p.file(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: %s is missing", ErrDamaged, path)
	} else if err != nil {
		return nil, err
	}
	data := make([]byte, length)
	_, err = file.ReadAt(data, offset)
	if errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%w: %s was cut short", ErrDamaged, path)
	}
	return data, err
}

func (p *Packs) file(path string) (*os.File, error) {
	const mostOpen = 16
	if file := p.files[path]; file != nil {
		return file, nil
	}
	if len(p.files) == mostOpen {
		p.Close()
	}
	// The flag means nothing to a regular file. Without it package os sets and clears it, in four more system calls.
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err == nil {
		p.files[path] = file
	}
	return file, err
}
