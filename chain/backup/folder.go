package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"sidecar/chain/durable"
)

// folder is a destination on some disk.
type folder string

// draftName is what an object is called until it is whole. A copy has one writer, so one name serves.
const draftName = ".sidecar-draft"

func (f folder) path(name string) string { return filepath.Join(string(f), name) }

func (f folder) prepare(context.Context) error { return durable.MkdirAll(string(f)) }

func (f folder) put(_ context.Context, name string, data []byte) error {
	// The disk may have gone since the last point of a long round.
	if _, err := os.Stat(f.path(markName)); err != nil && name != markName {
		return fmt.Errorf("%s %w", f, ErrNoMark)
	}
	dir := f.path(path.Dir(name))
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := durable.SyncDir(string(f)); err != nil {
		return err
	}
	draft := filepath.Join(dir, draftName)
	if err := durable.WriteFile(draft, data); err != nil {
		_ = os.Remove(draft) // to give a full disk its space back
		return err
	}
	return durable.Rename(draft, f.path(name))
}

func (f folder) get(_ context.Context, name string) ([]byte, error) { return os.ReadFile(f.path(name)) }

func (f folder) list(ctx context.Context, dir string) (found []object, err error) {
	entries, err := os.ReadDir(f.path(dir))
	if errors.Is(err, fs.ErrNotExist) && dir != "" {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if dir == "" && isCopyID(entry.Name()) {
			inside, err := f.list(ctx, entry.Name())
			if err != nil {
				return nil, err
			}
			found = append(found, inside...)
		} else if info, err := entry.Info(); err == nil {
			found = append(found, object{path.Join(dir, entry.Name()), info.Size()})
		}
	}
	return found, nil
}

func (f folder) remove(ctx context.Context, name string) error {
	if err := os.Remove(f.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return f.settle(ctx, path.Dir(name))
}

func (f folder) settle(_ context.Context, dir string) error {
	err := os.Remove(f.path(dir)) // which it is only once it is empty
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		dir = ""
	}
	return durable.SyncDir(f.path(dir))
}
