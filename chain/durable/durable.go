// Package durable writes files so that they survive a loss of power.
package durable

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// WriteFile creates or replaces a private file: write, sync, sync its folder.
// A crash can leave it short, so callers write where a partial file is unused.
func WriteFile(path string, data []byte) error {
	f, err := Create(path, os.O_TRUNC)
	if err != nil {
		return err
	}
	return errors.Join(WriteAt(f, data, 0), f.Close())
}

// Replace gives a file some content, unless it has that. A crash leaves the old or the new, and perhaps a file beside it.
func Replace(path string, data []byte) error {
	if found, err := os.ReadFile(path); err == nil && bytes.Equal(found, data) {
		return nil
	}
	if err := WriteFile(path+".next", data); err != nil {
		return err
	}
	return Rename(path+".next", path)
}

// WriteFiles is [WriteFile] for several files in one folder, by name and in no set order.
func WriteFiles(dir string, files map[string][]byte) error {
	for name, data := range files {
		if err := WriteFile(filepath.Join(dir, name), data); err != nil {
			return err
		}
	}
	return nil
}

// Create opens a private file for writing, making it if need be, and syncs its
// folder so that the name is durable before anything depends on it.
func Create(path string, flag int) (*os.File, error) {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|flag, 0o600)
	if err != nil {
		return nil, err
	}
	if err := SyncDir(filepath.Dir(path)); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// WriteAt writes and syncs. After an error the bytes may or may not be there.
func WriteAt(f *os.File, data []byte, offset int64) error {
	if _, err := f.WriteAt(data, offset); err != nil {
		return err
	}
	return Sync(f)
}

// MkdirAll makes a private folder and its missing parents, syncing each name.
// It syncs the last name that it finds too, since its maker may have been killed first.
func MkdirAll(path string) error {
	path = filepath.Clean(path)
	parent := filepath.Dir(path)
	info, err := os.Stat(path)
	if err == nil && info.IsDir() {
		err := SyncDir(parent)
		if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.EROFS) {
			return nil // we cannot have made it there
		}
		return err
	}
	if errors.Is(err, fs.ErrNotExist) && parent != path {
		if err := MkdirAll(parent); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	return SyncDir(parent)
}

// Rename renames, then syncs the new folder and the old. A crash leaves the
// old name or the new one.
func Rename(from, to string) error {
	if err := os.Rename(from, to); err != nil {
		return err
	}
	if err := SyncDir(filepath.Dir(to)); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(from))
}

// SyncDir makes the names in a folder durable.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// ErrDisturbed means that a file is no longer as its writer left it.
var ErrDisturbed = errors.New("was removed, replaced or cut short by another program")

// StillNamed fails if an open file has been removed or replaced, since what is
// written to it then is lost however well it is synced.
func StillNamed(f *os.File) error {
	held, err := f.Stat()
	if err != nil {
		return err
	}
	named, err := os.Stat(f.Name())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err != nil || !os.SameFile(held, named) {
		return fmt.Errorf("%s %w", f.Name(), ErrDisturbed)
	}
	return nil
}
