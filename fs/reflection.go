package fs

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// reflectionFolder is a folder of reflection/, which shows the files that the
// recorder writes after each receipt. One that is still being written is left out.
type reflectionFolder struct{ path string }

func (f reflectionFolder) child(entry fs.DirEntry) (child, bool) {
	c := child{entry.Name(), node{fleeting: true}}
	if entry.IsDir() {
		c.node = folderNode(reflectionFolder{path.Join(f.path, c.name)})
	}
	return c, entry.IsDir() || entry.Type().IsRegular() && path.Ext(c.name) != ".next"
}

func (f reflectionFolder) list(v *view) (children []child, err error) {
	entries, err := os.ReadDir(filepath.Join(v.reflection, f.path))
	for _, entry := range entries {
		if c, shown := f.child(entry); shown {
			children = append(children, c)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return children, err
}

func (f reflectionFolder) lookup(v *view, name string) (node, error) {
	realPath := filepath.Join(v.reflection, f.path, name)
	info, err := os.Lstat(realPath)
	if err != nil {
		return node{}, fs.ErrNotExist
	}
	c, shown := f.child(fs.FileInfoToDirEntry(info))
	if !shown {
		return node{}, fs.ErrNotExist
	} else if info.IsDir() {
		return c.node, nil
	}
	content, err := os.ReadFile(realPath)
	n := textNode(string(content))
	n.fleeting = true
	return n, err
}

// Reflected makes a change to the files of reflection/ visible.
func (s *Server) Reflected() {
	s.refresh(func(r *refresh) {
		var sweep func(dir *inode)
		sweep = func(dir *inode) {
			r.listing(dir)
			for _, in := range r.children(dir) {
				if in.folder != nil {
					r.check(in)
					sweep(in)
				}
			}
		}
		if top := r.known(nil, reflectionDir); top != nil {
			sweep(top)
		}
	})
}
