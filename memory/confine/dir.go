package confine

import (
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// Dir is a folder below a root, open for listing.
type Dir struct {
	root *Root
	rel  string
	fd   int
}

// OpenDir opens a folder.
func (r *Root) OpenDir(rel string) (*Dir, error) {
	defer r.asReader()()
	fd, err := r.open(rel, unix.O_RDONLY|unix.O_DIRECTORY)
	if err != nil {
		return nil, refusal("open", rel, err)
	}
	return &Dir{r, rel, fd}, nil
}

// Close releases the folder.
func (d *Dir) Close() { _ = unix.Close(d.fd) }

// Names returns the names in the folder, sorted. Call it once.
func (d *Dir) Names() ([]string, error) {
	var names []string
	var buf [8 << 10]byte
	for {
		n, err := uninterrupted(func() (int, error) { return unix.ReadDirent(d.fd, buf[:]) })
		if err != nil {
			return nil, refusal("list", d.rel, err)
		}
		if n == 0 {
			slices.Sort(names)
			return slices.Compact(names), nil // a name that is renamed over can be listed twice
		}
		d.root.activity.Add(1)
		_, _, names = unix.ParseDirent(buf[:n], -1, names)
	}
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
