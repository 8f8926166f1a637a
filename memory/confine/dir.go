package confine

import (
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Dir is a folder below a root, open for listing.
type Dir struct {
	root *Root
	rel  string
	fd   int
	file *os.File // which owns fd
}

// OpenDir opens a folder.
func (r *Root) OpenDir(rel string) (*Dir, error) {
	defer r.asReader()()
	fd, err := r.open(rel, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, refusal("open", rel, err)
	}
	return &Dir{r, rel, fd, os.NewFile(uintptr(fd), rel)}, nil
}

// Close releases the folder.
func (d *Dir) Close() { _ = d.file.Close() }

// Listed is a name in a folder.
type Listed struct {
	Name    string
	Regular bool // as of the listing, which tells this without a stat
}

// List returns what is in the folder, sorted. Call it once.
func (d *Dir) List() ([]Listed, error) {
	defer d.root.asReader()()
	var listed []Listed
	for {
		entries, err := d.file.ReadDir(256)
		if errors.Is(err, io.EOF) {
			slices.SortFunc(listed, func(a, b Listed) int { return strings.Compare(a.Name, b.Name) })
			// A name that is renamed over can be listed twice.
			return slices.CompactFunc(listed, func(a, b Listed) bool { return a.Name == b.Name }), nil
		} else if err != nil {
			return nil, refusal("list", d.rel, cmp.Or(errors.Unwrap(err), err))
		}
		d.root.activity.Add(1)
		listed = slices.Grow(listed, len(entries))
		for _, entry := range entries {
			listed = append(listed, Listed{entry.Name(), entry.Type().IsRegular()})
		}
	}
}

// Names is [Dir.List], for the names alone.
func (d *Dir) Names() (names []string, err error) {
	listed, err := d.List()
	for _, entry := range listed {
		names = append(names, entry.Name)
	}
	return names, err
}

// Stat describes one of the folder's [Dir.Names], or with "." the folder itself.
func (d *Dir) Stat(name string) (Info, error) {
	if name == ".." || strings.Contains(name, "/") {
		return Info{}, refusal("stat", name, unix.EXDEV)
	}
	defer d.root.asReader()()
	d.root.activity.Add(1)
	info, err := statAt(d.fd, name)
	return info, refusal("stat", name, err)
}
