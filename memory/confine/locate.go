package confine

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"
)

// Location is where an absolute path leads now.
type Location struct {
	Path     string // with the links resolved, as far as it exists
	Existing string // Path if that is a directory, else its nearest ancestor that is
	Disk     string // the mount point that Existing is under
	ID       ID     // of Existing
	Owner    Owner  // likewise
}

// IsDir reports whether the path leads to a directory.
func (l Location) IsDir() bool { return l.Path == l.Existing }

// Locate resolves a root's own path, which may pass through links or not exist
// yet. It opens no file.
func Locate(path string) (Location, error) {
	var l Location
	for ancestor, rest := filepath.Clean(path), ""; l.Existing == ""; {
		resolved, err := filepath.EvalSymlinks(ancestor)
		var info Info
		if err == nil {
			info, err = statAt(unix.AT_FDCWD, resolved)
		}
		switch {
		case err == nil && info.Kind == Directory:
			l = Location{Path: filepath.Join(resolved, rest), Existing: resolved, ID: info.ID, Owner: info.Owner}
		case err != nil && !absent(err), ancestor == filepath.Dir(ancestor):
			return l, &os.PathError{Op: "resolve", Path: path, Err: err}
		}
		ancestor, rest = filepath.Dir(ancestor), filepath.Join(filepath.Base(ancestor), rest)
	}
	for l.Disk = l.Existing; l.Disk != filepath.Dir(l.Disk); l.Disk = filepath.Dir(l.Disk) {
		if mounted, _ := mountinfo.Mounted(l.Disk); mounted {
			break
		}
	}
	return l, nil
}

func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) }
