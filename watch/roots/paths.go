package roots

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"sidecar/chain/history"
	"sidecar/memory"
	"sidecar/memory/account"
	"sidecar/memory/confine"
	"sidecar/memory/discover"
	"sidecar/memory/host"
)

// A daemon that serves a user shows them all that it records. So it reads with
// that user's rights, except where root alone has decided what is to be read.

// These bound what a user who is served can have watched, and can have had. Work trees come and go by the day.
const (
	mostRoots     = 250
	mostEverRoots = 5000
)

// Open opens the root's door, with the rights that it is to be read with.
func (r *Root) Open() (*confine.Root, error) {
	open := confine.OpenAsUser
	named := !r.Discovered && (len(r.Only) == 0 || r.Kind == discover.ProjectKind || r.Name == history.OwnRoot)
	if named && !account.Controlled(string(r.Path)) && !account.Controlled(r.Files.Dir) {
		open = confine.Open
	}
	door, err := open(r.Files.Dir)
	if err == nil {
		door.Enter(history.Strings(r.Volumes))
	}
	return door, err
}

// Locate is [confine.Locate], but a link of a served user's leads only where they could follow it.
func Locate(path string) (confine.Location, error) {
	location, err := confine.Locate(path)
	if isPlain := location.IsDir() && location.Path == path; isPlain || !account.Controlled(path) {
		return location, err
	}
	defer account.Borrow()()
	return confine.Locate(path)
}

// checkOwned refuses a folder that a served user has led us to, unless it is theirs.
func checkOwned(dir string) error {
	if account.Foreign(dir) {
		return fmt.Errorf("%w %s: it does not belong to %s; to show it to them all the same, name it as a root", ErrBadRoot, dir, account.Served().Name)
	}
	return nil
}

// mayTakeIn reports whether a folder that nobody named may become a root.
func (d *Draft) mayTakeIn(dir string) bool {
	return checkOwned(dir) == nil && (account.Served() == nil || d.countWatched() < mostRoots && len(d.Roots) < mostEverRoots)
}

// ErrBadRoot marks a directory that cannot be a root.
var ErrBadRoot = errors.New("cannot watch")

// CheckRoot returns an [ErrBadRoot] if a path cannot be a root. Reserved paths
// are the state's and the mount's. A root need not exist yet.
func CheckRoot(path string, reserved []string) error {
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		return fmt.Errorf("%w %s: it is not a directory", ErrBadRoot, path)
	}
	return checkWatchable(path, reserved)
}

func checkWatchable(path string, reserved []string) error {
	for _, candidate := range []string{path, Resolved(path)} {
		for _, dir := range reserved {
			if history.Within(candidate, dir) || history.Within(candidate, Resolved(dir)) {
				return fmt.Errorf("%w %s: it lies in %s, which is sidecar's own state or mount", ErrBadRoot, path, dir)
			}
		}
		if memory.IsSecret(candidate, host.MovedHomes()) && memory.IsSecret(candidate, discover.NamedHomes()) {
			return fmt.Errorf("%w %s: credentials or transcripts are kept there, and sidecar never opens those", ErrBadRoot, path)
		}
	}
	return nil
}

// Resolved returns where a path leads, as far as that can be learnt.
func Resolved(path string) string {
	if location, err := Locate(path); err == nil {
		return location.Path
	}
	return path
}

// ResolvedFile returns the file that a path leads to, or the path.
func ResolvedFile(path string) string {
	final, _ := filepath.EvalSymlinks(path)
	return cmp.Or(final, path)
}

// LeadsToFile reports whether an agent would find a regular file at a path.
func LeadsToFile(path string) bool {
	defer account.Borrow()()
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func leadsToFolder(path string) bool {
	defer account.Borrow()()
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func overlap(a, b string) bool { return history.Within(a, b) || history.Within(b, a) }
