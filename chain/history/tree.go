package history

import (
	"encoding/json"
	"iter"
	"strings"

	"sidecar/chain/event"
)

// Tree is a set of named files, read lazily from a [Snapshot]. A folder exists
// only in that it has files below it.
type Tree struct {
	// File returns the version that a name has in this tree.
	File func(name string) (File, bool)
	// files yields in name order those that have a prefix and are not before from.
	files func(prefix, from string) iter.Seq[File]
}

// Current returns the latest version of each file that is present.
func (s *Snapshot) Current() Tree {
	b := s.bucket(filesBucket)
	return Tree{
		File: func(name string) (File, bool) {
			if data := b.get([]byte(name)); data != nil {
				return unpackFile(name, data), true
			}
			return File{}, false
		},
		files: func(prefix, from string) iter.Seq[File] {
			return func(yield func(File) bool) {
				for name, data := range b.seekPrefix(prefix, from) {
					if !yield(unpackFile(string(name), data)) {
						return
					}
				}
			}
		},
	}
}

// At returns the files as they were just after a receipt. Reading it costs a
// look-up for each name that a folder has ever had, however many versions each has.
func (s *Snapshot) At(seq int64) Tree {
	return s.everyName(func(name string) (File, bool) {
		file, ok := s.Version(name, seq)
		return file, ok && !file.Deleted
	})
}

// Ever returns the last version of every name ever recorded, deletions included.
func (s *Snapshot) Ever() Tree {
	return s.everyName(func(name string) (File, bool) { return s.Version(name, s.End().Seq) })
}

// everyName returns the tree of what pick gives for the names ever recorded.
func (s *Snapshot) everyName(pick func(name string) (File, bool)) Tree {
	return Tree{File: pick, files: func(prefix, from string) iter.Seq[File] {
		return func(yield func(File) bool) {
			versions := s.bucket(versionsBucket)
			for key, _ := versions.seek([]byte(max(prefix, from))); key != nil; {
				name := versionName(key)
				if !strings.HasPrefix(name, prefix) {
					return
				}
				if file, ok := pick(name); ok && !yield(file) {
					return
				}
				key, _ = versions.seek([]byte(name + "\x01"))
			}
		}
	}}
}

// Approved returns the version of each pin that was approved last.
// It can be listed only below a root.
func (s *Snapshot) Approved() Tree {
	named := func(pin PinRecord, name string) (File, bool) {
		if current, _ := s.NameOf(string(pin.Path)); pin.Lapsed || current != name {
			return File{}, false // it belongs to another root, inside this one
		}
		file := pin.Latest().File
		file.Ref.ID = event.Text(name)
		return file, true
	}
	return Tree{
		File: func(name string) (File, bool) {
			if pin, ok := s.Pin(s.RealPath(name)); ok {
				return named(pin, name)
			}
			return File{}, false
		},
		files: func(prefix, from string) iter.Seq[File] {
			return func(yield func(File) bool) {
				root, rel := Split(prefix)
				_, fromRel := Split(from)
				base := strings.TrimSuffix(s.RealPath(root), "/") + "/"
				for realPath, data := range s.bucket(approvalsBucket).seekPrefix(base+rel, base+fromRel) {
					var pin PinRecord
					must(json.Unmarshal(data, &pin))
					if file, ok := named(pin, Join(root, string(realPath[len(base):]))); ok && !yield(file) {
						return
					}
				}
			}
		},
	}
}

// Map returns the tree of what convert gives for each file, under the same name.
func (t Tree) Map(convert func(File) (File, bool)) Tree {
	rename := func(file File) (File, bool) {
		converted, ok := convert(file)
		converted.Ref.ID = file.Ref.ID
		return converted, ok
	}
	return Tree{
		File: func(name string) (File, bool) {
			if file, ok := t.File(name); ok {
				return rename(file)
			}
			return File{}, false
		},
		files: func(prefix, from string) iter.Seq[File] {
			return func(yield func(File) bool) {
				for file := range t.files(prefix, from) {
					if file, ok := rename(file); ok && !yield(file) {
						return
					}
				}
			}
		},
	}
}

// Below yields, in name order, the files at any depth in a folder.
func (t Tree) Below(dir string) iter.Seq[File] { return t.files(dir+"/", "") }

// Within yields the file that has a name, and then those below that name.
func (t Tree) Within(name string) iter.Seq[File] {
	return func(yield func(File) bool) {
		if file, ok := t.File(name); !ok || yield(file) {
			t.Below(name)(yield)
		}
	}
}

// After is [Tree.Within] from just past some name. Within "" is every file.
func (t Tree) After(top, last string) iter.Seq[File] {
	switch {
	case top == "":
		return t.files("", last+"\x01")
	case last == "":
		return t.Within(top)
	}
	return t.files(top+"/", last+"\x01")
}

// IsDir reports whether any file lies below a name.
func (t Tree) IsDir(name string) bool {
	for range t.Below(name) {
		return true
	}
	return false
}

// Children returns the files that are directly in a folder, and the last
// elements of the folders in it. It does not read what is below those.
func (t Tree) Children(dir string) (files []File, dirs []string) { return t.AppendChildren(nil, dir) }

// AppendChildren is [Tree.Children] for a caller that knows how much room the files need.
func (t Tree) AppendChildren(files []File, dir string) (_ []File, dirs []string) {
	prefix := dir + "/"
	for from := prefix; from != ""; {
		next := ""
		for file := range t.files(prefix, from) {
			child, _, deeper := strings.Cut(file.Name()[len(prefix):], "/")
			if deeper {
				dirs, next = append(dirs, child), prefix+child+string(rune('/'+1))
				break
			}
			files = append(files, file)
		}
		from = next
	}
	return files, dirs
}
